import type { PendingWrite } from '../run/state.js';
import type { TicketRef, TrackerKind } from '../ticket/ticket.js';
import { getPlanOutcome } from './selectors.js';
import type { PlanState } from './state.js';

interface GoalTicketWrite {
  event: 'shipped' | 'withdrawn';
  input: { tracker: TrackerKind; ticket: TicketRef; writes: PendingWrite[] };
}

/** Returns the writes with which a goal's workflow ended before the patch `worker-syncs-tracker`, for its replay. */
export function listGoalTicketWrites(plan: PlanState): GoalTicketWrite[] {
  const { goal, key, tickets, milestones } = plan;
  const isDone = getPlanOutcome(plan) === 'done';
  if (!goal || (isDone && !milestones.every(({ merged }) => merged))) return [];
  return tickets.flatMap(({ id, link, stage }): GoalTicketWrite[] => {
    const event = isDone && stage === 'done' ? 'shipped' : 'withdrawn';
    const writes: PendingWrite[] = [{ once: `${key}.${id}.end`, write: { kind: 'move', event } }];
    return link ? [{ event, input: { tracker: goal.tracker, ticket: link, writes } }] : [];
  });
}
