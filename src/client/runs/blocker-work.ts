import { locateBacklogBlockerWork } from '../../adapters/git/locate-blocker-work.js';
import type { BlockerWork } from '../../domain/dispatch/blocker-work.js';
import type { KnownRun } from '../../domain/run/create.js';
import type { Ticket } from '../../domain/ticket/ticket.js';
import { loadBranches } from '../load-branches.js';
import type { ClientSession } from '../session.js';

/** Returns where the work is of those blockers of `tickets` that are marked done, or were cancelled with their plan. */
export function findBlockerWork(
  session: ClientSession,
  tickets: Ticket[],
  runs: ReadonlyMap<string, KnownRun>,
): Promise<Map<string, BlockerWork>> {
  const source = { ...session, settings: session.config.settings, loadBranches: () => loadBranches(session) };
  return locateBacklogBlockerWork(source, tickets, runs);
}
