import { type BacklogListing, fetchBacklogListing } from '../../adapters/storage/backlog-listing.js';
import { readDaySpending } from '../../adapters/storage/spending.js';
import { buildDispatchLimits, buildSelectionRules } from '../../config/config.js';
import { attachBlockerWork } from '../../domain/dispatch/blocker-work.js';
import { describeReachedLimit, measureWorkload } from '../../domain/dispatch/limits.js';
import { type Selection, selectTickets } from '../../domain/dispatch/selection.js';
import type { KnownRun } from '../../domain/run/create.js';
import type { TrackerKind } from '../../domain/ticket/ticket.js';
import { getExternalTarget } from '../../engine/target.js';
import { listKnownRuns } from '../../engine/workflows/known-runs.js';
import type { ClientSession } from '../session.js';
import { refreshSpending } from '../spending/shared-spending.js';
import { findBlockerWork } from './blocker-work.js';

export interface SelectionFlags {
  any?: boolean;
  stack?: boolean;
}

export async function listSessionRuns(session: ClientSession): Promise<Map<string, KnownRun>> {
  return listKnownRuns(session.workspace, getExternalTarget(session.config.ambient) && (await session.connect()));
}

export const isStackingEnabled = ({ config }: ClientSession, options: SelectionFlags): boolean =>
  options.stack ?? config.settings.stack;

/** Returns the tickets that would be picked now. `ready` is empty if a picking limit has been reached. */
export async function selectReadyTickets(
  session: ClientSession,
  options: SelectionFlags,
  listing?: BacklogListing,
): Promise<Selection & { problems: string[]; runs: Map<string, KnownRun> }> {
  const { config, workspace } = session;
  const { backlog, unordered } = listing ?? (await fetchBacklogListing(workspace, await session.openTracker()));
  const [runs] = await Promise.all([listSessionRuns(session), refreshSpending(session)]);
  const { ready, waiting } = selectTickets(
    backlog,
    {
      ...buildSelectionRules(config, { any: options.any ?? false, stack: isStackingEnabled(session, options) }),
      unordered: new Set(unordered),
    },
    attachBlockerWork(runs, await findBlockerWork(session, backlog.tickets, runs)),
  );
  const dayCapReason = readDaySpending(workspace, config.settings.budget).paused?.reason ?? null;
  const workload = measureWorkload([...runs.values()], dayCapReason);
  const limitReason = describeReachedLimit(workload, buildDispatchLimits(config.settings));
  const deferred = limitReason ? ready.splice(0).map(({ id }) => ({ ticket: id, reason: limitReason })) : [];
  return { ready, waiting: [...deferred, ...waiting], problems: backlog.problems, runs };
}

export interface NextTickets {
  ready: string[];
  waiting: Selection['waiting'];
  titles: Record<string, string>;
  problems: string[];
  tracker: TrackerKind;
}

export async function listNextTickets(session: ClientSession, options: SelectionFlags): Promise<NextTickets> {
  const { ready, waiting, problems } = await selectReadyTickets(session, options);
  const titles = Object.fromEntries(ready.map(({ id, title }) => [id, title]));
  return { ready: ready.map(({ id }) => id), waiting, titles, problems, tracker: session.trackerKind };
}
