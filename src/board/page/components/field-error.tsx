import { CircleAlert } from 'lucide-preact';
import type { VNode } from 'preact';
import type { Form } from '../state/use-form.js';
import { InlineText } from './primitives.js';

interface FieldErrorProps {
  form: Pick<Form<unknown>, 'error' | 'getFieldProps'>;
  /** Defaults to the form's first field. */
  field?: string;
}

/** Renders the error of `field`, if it has one. Must not be inside the field's label, whose text is its name. */
export function FieldError({ form, field }: FieldErrorProps): VNode | null {
  const id = form.getFieldProps(field)['aria-describedby'];
  if (!id || !form.error) return null;
  return (
    <div id={id} class="field-error" role="alert">
      <CircleAlert size={16} aria-hidden="true" />
      <span>
        <InlineText text={form.error.message} />
      </span>
    </div>
  );
}
