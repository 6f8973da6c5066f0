import { getRunDirectory, readDispatcherState, readRunView } from '../../adapters/storage/runs.js';
import type { DispatcherState } from '../../domain/dispatch/state.js';
import { isSettled, type RunView } from '../../domain/run/view.js';
import type { StateCursor } from '../../domain/versioned-state.js';
import type { ClientContext } from '../context.js';
import { followState } from './follow-state.js';

/** How often settled runs are reread. A recheck can change the verdict of a run in review. */
const SETTLED_READ_INTERVAL_MS = 2000;

export interface DrainProgress {
  tickets: RunView[];
  /** Includes the cost of the child tickets of any goals in `tickets`. */
  costUsd: number;
  waiting: DispatcherState['waiting'];
  pause: DispatcherState['pause'];
}

/**
 * Follows the dispatcher, from `cursor` until the drain has ended and its runs have settled. If `onProgress` is
 * null, returns as soon as the dispatcher's file has reached `cursor`. Also returns once every active run `needsPerson`.
 */
export async function followDispatcher(
  context: ClientContext,
  { cursor, shared }: { cursor: StateCursor | null; shared: boolean },
  onProgress: ((progress: DrainProgress) => void) | null,
  needsPerson: (view: RunView) => boolean = () => false,
): Promise<DrainProgress> {
  const { workspace } = context;
  /** A cache, so that most iterations read only the active runs. */
  const views = new Map<string, RunView>();
  let ticketIds: string[] = [];
  let settledReadTime = Date.now();
  const getActiveIds = (): string[] =>
    ticketIds.filter((id) => {
      const view = views.get(id);
      return !view || !isSettled(view);
    });
  const readViews = (ids: string[]): void => {
    for (const view of ids.map((id) => readRunView(workspace, id))) if (view) views.set(view.ticket, view);
  };
  const toProgress = ({ waiting, pause }: DispatcherState): DrainProgress => {
    const tickets = ticketIds.flatMap((id) => views.get(id) ?? []);
    const costUsd = tickets.reduce((sum, { cost_usd }) => sum + cost_usd, 0);
    return { tickets, costUsd, waiting: waiting.filter(({ ticket }) => !views.has(ticket)), pause };
  };

  const finalState = await followState(context, {
    cursor,
    readState: () => readDispatcherState(workspace),
    getCursor: (state) => state,
    isDone(state) {
      if (!onProgress) return true;
      const isDrainOver = (): boolean => !state.drain && getActiveIds().length === 0;
      ticketIds = state.drainedTickets;
      readViews(getActiveIds());
      if (isDrainOver() || Date.now() - settledReadTime > SETTLED_READ_INTERVAL_MS) {
        readViews(ticketIds);
        settledReadTime = Date.now();
      }
      onProgress(toProgress(state));
      const activeViews = getActiveIds().map((id) => views.get(id));
      return isDrainOver() || (activeViews.length > 0 && activeViews.every((view) => view && needsPerson(view)));
    },
    getDirectories: () => [workspace.records, ...getActiveIds().map((id) => getRunDirectory(workspace, id))],
    getTicketIds: getActiveIds,
    isRemote: shared,
  });
  return toProgress(finalState);
}
