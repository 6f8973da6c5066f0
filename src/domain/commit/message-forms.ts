import { addRequirements, type MessageRejection } from './hook-output.js';
import {
  type CommitDescription,
  DEFAULT_FORM,
  formatCommitMessage,
  type MessageForm,
  SUBJECT_STYLES,
} from './message.js';
import { finalizeMessage } from './task-trailer.js';

export const MAX_MESSAGE_ATTEMPTS = 20;

const STANDARD_FORMS = [false, true].flatMap((isSubjectOnly) =>
  SUBJECT_STYLES.map((style): MessageForm => ({ ...DEFAULT_FORM, style, isSubjectOnly })),
);

export type MessageAttempt = Pick<MessageRejection, 'message' | 'form'>;

/**
 * Returns the first message that is not among `rejections`, in one of `preferredForms` or else a standard form, adjusted
 * to the requirements that the hooks have stated. Returns null if none is left.
 */
export function selectNextMessage(
  description: CommitDescription,
  preferredForms: MessageForm[],
  rejections: MessageRejection[],
): MessageAttempt | null {
  if (rejections.length >= MAX_MESSAGE_ATTEMPTS) return null;
  for (const baseForm of [...preferredForms, ...STANDARD_FORMS]) {
    const form = { ...baseForm, ...rejections.reduce(addRequirements, baseForm) };
    const message = formatCommitMessage(description, form);
    if (!rejections.some((rejection) => rejection.message === message && rejection.form.hasSignOff === form.hasSignOff))
      return { message, form };
  }
  return null;
}

/** Returns the first form for which `checkForm` returns no output, after a push was refused with `refusalOutput`. */
export async function findAcceptedForm(
  description: CommitDescription,
  refusalOutput: string,
  checkForm: (form: MessageForm) => Promise<string | null>,
): Promise<MessageForm | null> {
  const message = formatCommitMessage(description, DEFAULT_FORM);
  const rejections: MessageRejection[] = [{ message, form: DEFAULT_FORM, output: refusalOutput }];
  for (;;) {
    const attempt = selectNextMessage(description, [], rejections);
    if (!attempt) return null;
    const output = await checkForm(attempt.form);
    if (output === null) return attempt.form;
    rejections.push({ ...attempt, output });
  }
}

export function listStandardMessages(description: CommitDescription): string[] {
  return STANDARD_FORMS.map((form) => formatCommitMessage(description, form));
}

/** Returns the form to use unless a commit hook rejects it. */
export function selectDefaultForm(preferredForms: MessageForm[]): MessageForm {
  return preferredForms.find(({ isRequiredByPush }) => isRequiredByPush) ?? DEFAULT_FORM;
}

export function formatMessageWithoutHooks(description: CommitDescription, preferredForms: MessageForm[]): string {
  const message = formatCommitMessage(description, selectDefaultForm(preferredForms));
  return finalizeMessage(message, description.task, description.signOff);
}
