export type DecisionKind =
  | 'blocker'
  | 'question'
  | 'budget'
  | 'rounds'
  | 'gate'
  | 'plan'
  | 'declined'
  | 'proposal'
  | 'owner-task'
  | 'sign-in'
  | 'pause'
  | 'trust'
  | 'outage'
  | 'takeover';

export const CHOICE_ACTIONS = [
  'answer',
  'retry',
  'cancel',
  'approve',
  'draft',
  'raise',
  'delegate',
  'done',
  'drop',
  'create',
  'ignore',
  'keep',
  'undo',
] as const;
export type ChoiceAction = (typeof CHOICE_ACTIONS)[number];

/** An option of a decision. A click or a flag sends its `id`. */
export interface Choice {
  id: string;
  label: string;
  action: ChoiceAction;
  recommended: boolean;
}

/** A request for user input. Everything that waits for the user is represented as a decision. */
export interface Decision {
  /** Format: `<ticket id>:<number>`. */
  id: string;
  ticket: string;
  kind: DecisionKind;
  question: string;
  options: string[];
  recommended: string | null;
  /** Set in views only. `getChoices` derives it. */
  choices?: Choice[];
  /** The id of the blocked task, or null if the decision blocks the whole run. */
  task: string | null;
  askedAt: string;
  /** The time at which `recommended` is applied automatically. */
  deadline: string | null;
}

export const RETRY = 'retry';
export const CANCEL = 'cancel';
export const TRY_AGAIN = 'try again';
export const OPEN_AS_DRAFT = 'open as a draft';
export const APPROVE = 'approve';
export const CLOSE_AS_DONE = 'close as done';
export const PLAN_ANYWAY = 'plan anyway';

export const normalizeAnswer = (text: string): string =>
  text
    .toLowerCase()
    .replace(/[.!]+$/, '')
    .split(/[\s_-]+/)
    .filter((word) => word && word !== 'a')
    .join(' ');

export function parseAmount(text: string): number | null {
  const amount = /^(?:raise to )?\$?(\d+(?:\.\d+)?)$/i.exec(text.trim())?.[1];
  return amount ? Number(amount) : null;
}

export function parseDecisionTicketId(id: string): string {
  return id.split(':')[0] ?? id;
}

/** The open decisions other than the review request. */
export function selectQuestions({ decisions }: { decisions: Decision[] }): Decision[] {
  return decisions.filter(({ kind }) => kind !== 'gate');
}

/**
 * Returns the candidates for an answer that gives no decision id. A run can halt while its `gate` decision is open, so
 * all other kinds take precedence.
 */
export function selectBlockingDecisions(decisions: Decision[]): Decision[] {
  const blocking = selectQuestions({ decisions });
  return blocking.length > 0 ? blocking : decisions;
}
