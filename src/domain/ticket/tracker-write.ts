import type { StagedAttachment } from '../attachment/attachment.js';
import { isFinished, type Priority, type TicketRef, type TicketState, type TicketType } from './ticket.js';

/**
 * Run lifecycle events. Each tracker maps an event to one of its states, or ignores it if none applies.
 *
 * - `shipped`: a person merged the work into the base.
 * - `finished`: the run is done, and no such merge was observed.
 * - `released`: the run was cancelled, so the ticket returns to its unstarted state. A closed ticket would unblock its
 *   dependants and could not be pulled again.
 * - `withdrawn`: the ticket itself is cancelled.
 * - `reopened`: a ticket that forman withdrew is needed again, so it returns to its unstarted state.
 */
export const TICKET_EVENTS = [
  'started',
  'review',
  'blocked',
  'failed',
  'shipped',
  'finished',
  'released',
  'withdrawn',
  'reopened',
] as const;
export type TicketEvent = (typeof TICKET_EVENTS)[number];

/** A finished ticket ignores every event, except that `reopened` applies to a cancelled ticket and to no other. */
export function isEventApplicable(event: TicketEvent, state: TicketState): boolean {
  return event === 'reopened' ? state === 'cancelled' : !isFinished(state);
}

/** A ticket update that is queued in the outbox. */
export type TrackerWrite =
  | { kind: 'comment'; body: string }
  | { kind: 'move'; event: TicketEvent }
  | { kind: 'link'; url: string; title: string };

/** A ticket to create. Its dependencies are recorded separately, after every ticket of the push exists. */
export interface NewTicket {
  title: string;
  /** Markdown. */
  description: string;
  priority: Priority;
  /** Includes the provenance label, and the type's label unless that is `standard`. */
  labels: string[];
  type: TicketType;
  /** Points. The tracker rounds them to its own scale. */
  estimate: number | null;
  project: string | null;
  /** The ticket that it follows up, for trackers that link the two. */
  relatedTo?: TicketRef;
  /** The goal that it is part of, for trackers that nest tickets. */
  parent?: TicketRef;
  /** The filing uploads them. `Tracker.create` ignores this field. */
  attachments?: StagedAttachment[];
}

/** Extracts the run key from an `idempotencyKey` of the form `<run key>.<number>`. */
export function parseRunKey(idempotencyKey: string): string {
  return idempotencyKey.replace(/\.\d+$/, '');
}
