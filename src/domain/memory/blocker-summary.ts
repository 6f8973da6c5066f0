import { getRunOutcome } from '../run/selectors.js';
import type { ParentBranch, Run } from '../run/state.js';
import { toSingleLine } from '../text.js';
import { isFinished, isTicketId, type Ticket, type TicketBlocker } from '../ticket/ticket.js';

const MAX_SUMMARIZED_BLOCKERS = 10;
/** The blockers of one ticket share this many characters of summaries. */
const MAX_TOTAL_SUMMARY_LENGTH = 6000;
const MAX_SUMMARY_LENGTH = 2000;
const MIN_TASK_SUMMARY_LENGTH = 150;

export interface BlockerSummary {
  id: string;
  /** Null if it has no run here and the tracker did not return it. */
  title: string | null;
  /** `done`: it was closed, and no merge of a run was observed. */
  state: 'merged' | 'stacked' | 'done' | 'cancelled' | 'open';
  summaries: string[];
  files: string[];
  /** `files` may have only the first of them. */
  fileCount: number;
}

export interface BlockerSource extends Pick<TicketBlocker, 'id' | 'state'> {
  title: string | null;
  run: Run | null;
  /** `run` was marked done, and the base contains the commit that it published. */
  isMergedByHand?: boolean;
}

/** Over the limit, open blockers are kept first, because the ticket may be stacked on them. */
export function selectSummarizedBlockers(ticket: Ticket): Pick<TicketBlocker, 'id' | 'state'>[] {
  return ticket.blockedBy
    .filter(({ id }) => id !== ticket.id && isTicketId(id))
    .sort((a, b) => Number(isFinished(a.state)) - Number(isFinished(b.state)))
    .slice(0, MAX_SUMMARIZED_BLOCKERS)
    .map(({ id, state }) => ({ id, state }));
}

function getBlockerState(
  { id, state, run, isMergedByHand }: BlockerSource,
  parents: ParentBranch[],
): BlockerSummary['state'] {
  const outcome = run && getRunOutcome(run);
  if (outcome?.merged || isMergedByHand) return 'merged';
  if (parents.some(({ ticket }) => ticket === id)) return 'stacked';
  if (state === 'done' || state === 'cancelled') return state;
  return outcome?.status ?? 'open';
}

/** Returns the agents' summaries within `maxLength` characters in all. A goal has only its reviewer's. */
function summarizeTasks({ tasks, reviews }: Run, maxLength: number): string[] {
  const logs = tasks
    .filter(({ role, commit }) => role !== 'resolve' && commit !== null)
    .map(({ goal, log }) => log ?? goal)
    .slice(0, Math.floor(maxLength / MIN_TASK_SUMMARY_LENGTH));
  const texts = logs.length > 0 ? logs : [reviews.at(-1)?.summary ?? ''].filter(Boolean);
  // What a short summary leaves of its share goes to the longer ones.
  let remainingLength = maxLength;
  let share = maxLength;
  for (const [index, length] of texts
    .map(({ length }) => length)
    .sort((a, b) => a - b)
    .entries()) {
    share = Math.floor(remainingLength / (texts.length - index));
    if (length > share) break;
    remainingLength -= length;
  }
  return texts.map((text) => toSingleLine(text, share));
}

export function summarizeBlockers(blockers: BlockerSource[], parents: ParentBranch[]): BlockerSummary[] {
  const maxLength = Math.min(MAX_SUMMARY_LENGTH, Math.floor(MAX_TOTAL_SUMMARY_LENGTH / blockers.length));
  return blockers.map((blocker) => {
    // If the ticket is done although its run was cancelled, a person did it, and not as the run's agents describe.
    const run = blocker.run && getRunOutcome(blocker.run)?.status !== 'cancelled' ? blocker.run : null;
    const title = blocker.run?.ticket.title ?? blocker.title;
    return {
      id: blocker.id,
      title: title && toSingleLine(title),
      state: getBlockerState(blocker, parents),
      summaries: run ? summarizeTasks(run, maxLength) : [],
      files: run?.inspection?.files.map(({ path }) => path) ?? [],
      fileCount: run?.inspection?.fileCount ?? 0,
    };
  });
}
