import type { WithdrawnWork } from '../../../domain/dispatch/blocker-work.js';
import { getMemberTicketStatus } from '../../../domain/plan/item-status.js';
import type { PlanState } from '../../../domain/plan/state.js';
import { isShipped } from '../../../domain/run/selectors.js';
import type { Ticket } from '../../../domain/ticket/ticket.js';
import { readPlanStates } from '../plans.js';
import { readSnapshot } from '../runs.js';
import type { Workspace } from '../workspace.js';
import { readMirrorRecord } from './mirror.js';

/** Returns the tracker ids of the tickets that forman cancels because `plan` or their milestone ended without them. */
function listWithdrawnTickets(workspace: Workspace, plan: PlanState): string[] {
  // A restarted goal is split into new tickets, which replace these.
  const goalRun = plan.goal && readSnapshot(workspace, plan.goal.ticket);
  if (goalRun && isShipped(goalRun) && goalRun.key !== plan.key) return [];
  const mirror = readMirrorRecord(workspace, plan.slug);
  return plan.tickets.flatMap((ticket) => {
    const [mirrored, status] = [mirror?.tickets[ticket.id], getMemberTicketStatus(plan, ticket)];
    // The tracker and its cached listing lag behind a restart of the plan.
    const isReopening = status !== 'dropped' && (mirrored?.event === 'withdrawn' || mirrored?.event === 'reopened');
    return mirrored && (status === 'cancelled' || isReopening) ? [mirrored.id] : [];
  });
}

/**
 * Finds the blockers of `tickets` that were cancelled with their goal or plan. Unlike a ticket that a person cancels or
 * drops, such a blocker still blocks, because no one has decided that its dependants can do without its work.
 */
export function findWithdrawnBlockers(workspace: Workspace, tickets: Ticket[]): Map<string, WithdrawnWork> {
  const blockers = tickets.flatMap(({ blockedBy }) => blockedBy);
  const cancelledIds = new Set(blockers.filter(({ state }) => state === 'cancelled').map(({ id }) => id));
  const workById = new Map<string, WithdrawnWork>();
  for (const plan of cancelledIds.size > 0 ? readPlanStates(workspace) : [])
    for (const id of listWithdrawnTickets(workspace, plan))
      if (cancelledIds.has(id))
        workById.set(id, { kind: 'withdrawn', slug: plan.slug, goal: plan.goal?.ticket ?? null });
  return workById;
}
