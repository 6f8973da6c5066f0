import { readModelHealth } from '../../adapters/storage/model-health.js';
import { readDispatcherState } from '../../adapters/storage/runs.js';
import { type BlockingOutage, findBlockingOutage } from '../../domain/dispatch/model-health.js';
import type { DispatcherState } from '../../domain/dispatch/state.js';
import { isWorking, type RunView } from '../../domain/run/view.js';
import type { DaySpending } from '../../domain/spending/view.js';
import type { ClientContext } from '../context.js';

export interface PickingStatus {
  on: boolean;
  paused: DispatcherState['pause'];
  faults: string[];
}

/** Returns the model outage that one of `tickets` waits for, or null. */
export function findModelOutage({ workspace }: ClientContext, tickets: RunView[]): BlockingOutage | null {
  const workingTickets = tickets.filter(isWorking).map(({ ticket }) => ticket);
  return findBlockingOutage(readModelHealth(workspace), workingTickets);
}

export function isPickingOn({ workspace }: ClientContext): boolean {
  const dispatcher = readDispatcherState(workspace);
  return Boolean(dispatcher?.watch || dispatcher?.drain);
}

/** The day cap and an outage apply to the next pick at once, but the dispatcher records them only after that pick. */
export function getPickingStatus(
  context: ClientContext,
  tickets: RunView[],
  spending: DaySpending | null,
): PickingStatus {
  const dispatcher = readDispatcherState(context.workspace);
  const faults = dispatcher?.pollErrors ?? [];
  if (!dispatcher?.watch && !dispatcher?.drain) return { on: false, paused: null, faults };
  const outage = findModelOutage(context, tickets);
  const isRecordOutdated = spending !== null && dispatcher.pause?.cause === 'day_cap';
  const paused: PickingStatus['paused'] =
    (outage && { since: new Date(outage.since).toISOString(), reason: outage.reason }) ??
    (spending?.paused && { since: spending.paused.since, reason: spending.paused.reason, cause: 'day_cap' }) ??
    (isRecordOutdated ? null : dispatcher.pause);
  return { on: true, paused, faults };
}
