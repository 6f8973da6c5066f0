import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { getErrorMessage } from '../../../domain/errors.js';
import { pendingRequests, runRequest, showToast } from './commands.js';
import { type Draft, hasDraft, useDraft } from './drafts.js';
import { RequestError, sendWrite } from './http.js';
import { useStore } from './store.js';

interface FieldProps {
  id: string;
  'aria-invalid': true | undefined;
  'aria-describedby': string | undefined;
}

/** A function also describes what an earlier version of the form did, if its response was lost. */
type SuccessMessage<Result> = string | ((result: Result) => string);

/** A draft with the state of its submission. */
export interface Form<T> extends Draft<T> {
  busy: boolean;
  error: { field: string; message: string } | null;
  /** Returns the attributes that link the control of `field` to its `FieldError`. */
  getFieldProps(field?: string): FieldProps;
  /** Shows `message` beside `field`, and moves the focus there. */
  showError(message: string, field?: string): void;
  /** Posts `body` idempotently. Clears the draft and returns the response, or else shows the error and returns null. */
  submit<Result = object>(path: string, body: object, successMessage?: SuccessMessage<Result>): Promise<Result | null>;
}

/** `fields` are the controls' names in the request body. The first also shows errors that name no field. */
export function useForm<T>(draftKey: string, emptyValue: T, fields: [string, ...string[]] = ['text']): Form<T> {
  const [draft, formId, [defaultField]] = [useDraft(draftKey, emptyValue), useId(), fields];
  const [lastError, setError] = useState<(Form<T>['error'] & { draftKey: string }) | null>(null);
  const error = lastError?.draftKey === draftKey ? lastError : null;
  const getControlId = (field: string): string => `${formId}-${field}`;
  const renderedKey = useRef<string | null>(null);
  useLayoutEffect(() => {
    renderedKey.current = draftKey;
    return () => {
      renderedKey.current = null;
    };
  }, [draftKey]);
  useLayoutEffect(() => {
    if (error) document.getElementById(getControlId(error.field))?.focus();
  }, [error]);

  function showError(message: string, field = defaultField): void {
    if (renderedKey.current === draftKey) setError({ field, message, draftKey });
    else showToast(message, 'bad');
  }

  async function submit<Result>(
    path: string,
    body: object,
    successMessage?: SuccessMessage<Result>,
  ): Promise<Result | null> {
    const describeResult = typeof successMessage === 'function' ? successMessage : undefined;
    let result: Result | null = null;
    setError(null);
    await runRequest(draftKey, async () => {
      try {
        result = await sendWrite<Result>('POST', path, body, draftKey);
        draft.clear();
        if (successMessage) showToast(typeof successMessage === 'string' ? successMessage : successMessage(result));
        if (hasDraft(draftKey))
          showError('This was sent without the edit that you made meanwhile, which is still here.');
      } catch (failure) {
        const segments = (failure instanceof RequestError && failure.field?.split('.')) || [];
        const earlierResult = failure instanceof RequestError && failure.earlierResult;
        const outcome = earlierResult && describeResult?.(earlierResult as Result);
        showError(
          [outcome, getErrorMessage(failure)].filter(Boolean).join(' '),
          fields.find((field) => segments.includes(field)),
        );
      }
    });
    return result;
  }

  return {
    ...draft,
    set(value) {
      setError(null);
      draft.set(value);
    },
    busy: useStore(pendingRequests).includes(draftKey),
    error,
    getFieldProps: (field = defaultField) => ({
      id: getControlId(field),
      'aria-invalid': error?.field === field || undefined,
      'aria-describedby': error?.field === field ? `${getControlId(field)}-error` : undefined,
    }),
    showError,
    submit,
  };
}
