import { rejectInput } from '../decision/validate-answer.js';
import { formatKilobytes, measureJsonBytes } from '../payload-size.js';
import type { CommandRejection } from '../versioned-state.js';
import type { Run } from './state.js';

/** Compaction never shortens a person's text, so it must leave room for the rest of the state. */
const MAX_USER_INPUT_BYTES = 700_000;
/** A shorter text, such as an option, is accepted above `MAX_USER_INPUT_BYTES`. */
const SHORT_TEXT_LENGTH = 300;

export const SIZE_LIMIT_REMEDY = 'Review what its branch has, and file the remaining work as a new ticket.';

/** Rejects a note, an answer or feedback that `run` has no room for. */
export function validateInputSize(run: Run, text: string): CommandRejection | null {
  if (text.length <= SHORT_TEXT_LENGTH) return null;
  const taskInputs = run.tasks.map(({ guidance, requested, notes }) => [guidance, requested ? notes : '']);
  const size = measureJsonBytes([
    run.ticket,
    run.guidance,
    run.planApproval?.revisionRequests,
    run.feedback ?? [],
    taskInputs,
    text,
  ]);
  if (size <= MAX_USER_INPUT_BYTES) return null;
  return rejectInput(
    `With this text, the description, notes, answers and feedback of ${run.ticket.id} would take ${formatKilobytes(size)}, and the limit is ${formatKilobytes(MAX_USER_INPUT_BYTES)}. ${SIZE_LIMIT_REMEDY}`,
  );
}
