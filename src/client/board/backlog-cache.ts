import { resolve } from 'node:path';
import { readRunView } from '../../adapters/storage/runs.js';
import { buildSelectionRules } from '../../config/config.js';
import { type Card, createReleasedCard, createTicketCard } from '../../domain/board/card.js';
import { attachBlockerWork, type BlockerWork } from '../../domain/dispatch/blocker-work.js';
import { getAwaitedBlockers, type SelectionRules, selectTickets } from '../../domain/dispatch/selection.js';
import type { RunView } from '../../domain/run/view.js';
import { type Backlog, isFinished, type TrackerKind } from '../../domain/ticket/ticket.js';
import type { ClientContext } from '../context.js';
import { toFailure } from '../failure.js';
import { findBlockerWork } from '../runs/blocker-work.js';
import { openSession } from '../session.js';

/** The most recent backlog response from the tracker. */
export interface CachedBacklog {
  fetchedAt: number;
  backlog: Backlog;
  blockerWork: ReadonlyMap<string, BlockerWork>;
  tracker: TrackerKind | null;
  rules: SelectionRules;
  /** The tickets directory of the local tracker, or null for other trackers. */
  ticketsDirectory: string | null;
  pollIntervalMs: number;
  error: string | null;
}

export const EMPTY_BACKLOG: CachedBacklog = {
  fetchedAt: 0,
  backlog: { tickets: [], problems: [] },
  blockerWork: new Map(),
  tracker: null,
  rules: { label: null, ownerLabel: '', stack: false },
  ticketsDirectory: null,
  pollIntervalMs: 60_000,
  error: null,
};

/** Fetches the backlog. On failure, returns the `previous` backlog with `error` set. */
export async function fetchBacklog(context: ClientContext, previous: CachedBacklog): Promise<CachedBacklog> {
  let listing = previous;
  try {
    const session = openSession(context);
    const { config, trackerKind } = session;
    const { stack, pollSeconds, ticketsDir } = config.settings;
    listing = {
      ...previous,
      tracker: trackerKind,
      rules: buildSelectionRules(config, { any: false, stack }),
      ticketsDirectory: trackerKind === 'local' ? resolve(context.workspace.root, ticketsDir) : null,
      pollIntervalMs: pollSeconds * 1000,
    };
    const backlog = await (await session.openTracker()).listBacklog();
    const blockerIds = new Set(backlog.tickets.flatMap(({ blockedBy }) => blockedBy.map(({ id }) => id)));
    const blockerRuns = [...blockerIds].flatMap((id) => readRunView(context.workspace, id) ?? []);
    const blockerWork = await findBlockerWork(
      session,
      backlog.tickets,
      new Map(blockerRuns.map((run) => [run.ticket, run])),
    );
    return { ...listing, backlog, blockerWork, fetchedAt: Date.now(), error: null };
  } catch (error) {
    return { ...listing, fetchedAt: Date.now(), error: toFailure(error).error };
  }
}

/** Creates cards for open tickets with no run or a cancelled run. If `picking` is true, ready tickets are queued. */
export function createUnstartedCards(
  { backlog, rules, blockerWork }: CachedBacklog,
  views: Map<string, RunView>,
  picking: boolean,
): Card[] {
  const runs = attachBlockerWork(views, blockerWork);
  const reasons = new Map(selectTickets(backlog, rules, runs).waiting.map(({ ticket, reason }) => [ticket, reason]));
  return backlog.tickets.flatMap((ticket) => {
    const view = views.get(ticket.id);
    if (isFinished(ticket.state) || (view && view.status !== 'cancelled')) return [];
    const blockerIds = getAwaitedBlockers(ticket, runs, rules.stack).map(({ id }) => id);
    if (view) return createReleasedCard(ticket, view, blockerIds);
    // A hint for the command line follows a semicolon, and ends with its parenthesis or with the text.
    const waitsFor = reasons.get(ticket.id)?.replace(/;[^)]*/g, '') ?? null;
    const unstartedColumn = picking && !reasons.has(ticket.id) ? 'queued' : 'todo';
    const column = ticket.state === 'in_review' ? 'review' : unstartedColumn;
    return createTicketCard(ticket, { column, waitsFor, after: blockerIds, flag: null });
  });
}
