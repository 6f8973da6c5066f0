import { rejectInput } from '../decision/validate-answer.js';
import { formatKilobytes, MAX_STATE_BYTES, measureJsonBytes } from '../payload-size.js';
import { MAX_DESCRIPTION_LENGTH } from '../run/state.js';
import type { CommandRejection } from '../versioned-state.js';
import {
  formatMilestoneBody,
  getTicketFilePath,
  PLAN_FILE,
  type Plan,
  type PlanTicket,
  type PlanValidationError,
} from './plan.js';
import type { PlanState } from './state.js';

export const MAX_QUESTION_LENGTH = 1000;
/** The fields of fixed size that a plan's state has for one ticket, one milestone and one decision. */
const OVERHEAD_BYTES = { ticket: 450, milestone: 800, decision: 500 };
/** With `MAX_STATE_BYTES` for the outline, this leaves room in a payload for reports, errors and notes. */
const MAX_ANSWERS_BYTES = 200_000;
/** A shorter answer, such as an option, is accepted above `MAX_ANSWERS_BYTES`. */
const SHORT_ANSWER_LENGTH = 30;

function estimateStateBytes({ title, description, dependsOn, files, needsPerson }: PlanTicket): number {
  const question = `${title}${description}`.slice(0, MAX_QUESTION_LENGTH);
  // The question is in both the ticket and its decision.
  const decisionBytes = needsPerson ? OVERHEAD_BYTES.decision + 2 * measureJsonBytes(question) : 0;
  return OVERHEAD_BYTES.ticket + measureJsonBytes([dependsOn, files]) + decisionBytes;
}

/** Reports a plan whose state, or the state of one of whose runs, would not fit in a payload. */
export function findSizeErrors({ title, milestones, tickets }: Plan): PlanValidationError[] {
  const errors = [
    ...tickets.map(({ id, description }) => ({ file: getTicketFilePath(id), field: 'description', text: description })),
    ...milestones.map((milestone) => ({ file: PLAN_FILE, field: 'milestones', text: formatMilestoneBody(milestone) })),
  ]
    .filter(({ text }) => text.length > MAX_DESCRIPTION_LENGTH)
    .map(({ text, ...location }) => ({
      ...location,
      message: `its text has ${text.length} characters, and the limit is ${MAX_DESCRIPTION_LENGTH}. Shorten or split it.`,
    }));
  const baseSize = measureJsonBytes(title) + milestones.length * OVERHEAD_BYTES.milestone;
  const size = tickets.reduce((sum, ticket) => sum + estimateStateBytes(ticket), baseSize);
  if (size <= MAX_STATE_BYTES) return errors;
  const message = `the plan's state would take ${formatKilobytes(size)}, and the limit is ${formatKilobytes(MAX_STATE_BYTES)}. List directories instead of files, or split the plan.`;
  return [...errors, { file: 'tickets/', field: 'files', message }];
}

export function validateAnswerSize({ slug, tickets }: PlanState, text: string): CommandRejection | null {
  const size = measureJsonBytes([text, ...tickets.flatMap(({ answer }) => answer ?? [])]);
  if (size <= MAX_ANSWERS_BYTES || text.length <= SHORT_ANSWER_LENGTH) return null;
  return rejectInput(
    `With this text, the answers of ${slug} would take ${formatKilobytes(size)}, and the limit is ${formatKilobytes(MAX_ANSWERS_BYTES)}. Put it in the ticket's file instead.`,
  );
}
