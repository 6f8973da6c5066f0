import { findRunView } from '../../adapters/storage/find-run-view.js';
import { formatMissingRunHint } from '../../adapters/storage/plans.js';
import { readSnapshot } from '../../adapters/storage/runs.js';
import { UserError } from '../../domain/errors.js';
import type { RunDiff } from '../../domain/review/diff.js';
import type { ReviewEntry } from '../../domain/review/queue.js';
import type { Run } from '../../domain/run/state.js';
import type { ClientContext } from '../context.js';
import { readRunDiff } from './diff.js';
import { loadReviewQueue } from './queue.js';

export interface TicketReview {
  ticket: string;
  /** Null unless the run is in review. */
  entry: ReviewEntry | null;
  diff: RunDiff | null;
}

/** Reads the run of ticket `id`, ignoring case. Throws if it has none. */
export function readRun({ workspace }: ClientContext, id: string): Run {
  const run = readSnapshot(workspace, findRunView(workspace, id.trim())?.ticket ?? id);
  if (!run) throw new UserError('no_run', `${id} has no run here. ${formatMissingRunHint(workspace, id)}`);
  return run;
}

export async function loadTicketReview(context: ClientContext, id: string): Promise<TicketReview> {
  const { entries } = await loadReviewQueue(context);
  const run = readRun(context, id);
  const ticket = run.ticket.id;
  return {
    ticket,
    entry: entries.find((entry) => entry.ticket === ticket) ?? null,
    diff: await readRunDiff(context, run),
  };
}
