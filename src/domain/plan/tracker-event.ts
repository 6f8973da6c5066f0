import type { TicketEvent } from '../ticket/tracker-write.js';
import { findMilestone, getTicketStatus } from './item-status.js';
import type { PlanTicket } from './plan.js';
import type { PlanState } from './state.js';

/**
 * The tracker state that matches the status of `ticket` in the plan's view, or null if it has not started. A ticket is in
 * review from its merge into its milestone until that is merged or approved.
 */
export function getTrackerEvent(state: PlanState | null, ticket: PlanTicket): TicketEvent | null {
  const member = state?.tickets.find(({ id }) => id === ticket.id);
  const status = getTicketStatus(state, ticket, member);
  if (status === 'cancelled' || status === 'dropped') return 'withdrawn';
  if (status === 'done') {
    const milestone = state && member && findMilestone(state, member.milestone);
    if (ticket.status === 'done' || milestone?.merged) return 'shipped';
    return milestone?.stage === 'done' ? 'finished' : 'review';
  }
  if (!member?.key) return member?.cancelled ? 'released' : null;
  // A ticket that its plan has paused is not blocked, since it needs no action of its own.
  return member.stage === 'halted' ? 'blocked' : 'started';
}

export const isClosingEvent = (event: string | null): boolean =>
  event === 'shipped' || event === 'finished' || event === 'withdrawn';

/**
 * The event that forman sends without being asked, or null if there is none: when `ticket` ends or its run is cancelled,
 * and when it starts again after that. `sentEvent` is the last event that its tracker ticket received.
 */
export function getOutcomeEvent(
  state: PlanState | null,
  ticket: PlanTicket,
  sentEvent: string | null,
): TicketEvent | null {
  const event = getTrackerEvent(state, ticket);
  if (event === sentEvent) return null;
  if (isClosingEvent(event) || event === 'released' || sentEvent === 'released') return event;
  return sentEvent === 'withdrawn' ? 'reopened' : null;
}
