import type { Diagnosis } from '../../domain/diagnosis.js';
import type { Backlog, Ticket, TicketRef, TrackerKind } from '../../domain/ticket/ticket.js';
import type { NewTicket, TrackerWrite } from '../../domain/ticket/tracker-write.js';
import type { AttachmentFile, AttachmentSource } from '../attachments/source.js';

export interface TicketComment {
  id: string;
  /** The key of the commented ticket. */
  ticket: string;
  body: string;
  /** ISO 8601. */
  createdAt: string;
}

/** A ticket with the description whose links are to be read. */
export type LinkingTicket = TicketRef & Pick<Ticket, 'description'>;

export interface CreatedTicket extends TicketRef {
  url: string | null;
  /** Fields that could not be set, such as a project that does not exist. The ticket is still created. */
  warnings: string[];
}

/** Called for a ticket that exists but cannot be read. The ticket is omitted from the result. */
export type UnreadableTicketHandler = (key: string, error: Error) => void;

/** The default handler. It throws, so that no caller mistakes an unreadable ticket for a deleted one. */
export const throwOnUnreadable: UnreadableTicketHandler = (_, error) => {
  throw error;
};

/**
 * Every method throws `ServiceError` when a service fails, and `UserError` when a local file or setting is invalid. No
 * method retries; the caller does. Writes take an `idempotencyKey`: repeating it has no further effect, even from
 * another process or after a lost response.
 */
export interface Tracker {
  readonly kind: TrackerKind;
  /** Lists open tickets, with one request per page. Blockers include their state, regardless of assignee. */
  listBacklog(): Promise<Backlog>;
  /** Fetches an open or closed ticket by case-insensitive `id`. Returns null if it does not exist. */
  get(id: string): Promise<Ticket | null>;
  /** Fetches the current state of `tickets` in batches. Deleted tickets are omitted. */
  lookup(tickets: TicketRef[], onUnreadable?: UnreadableTicketHandler): Promise<Ticket[]>;
  /** Fetches, in batches, the user's comments on `tickets` created after `since` (ISO 8601), oldest first. */
  listOwnerComments(
    tickets: TicketRef[],
    since: string,
    onUnreadable?: UnreadableTicketHandler,
  ): Promise<TicketComment[]>;
  /** Lists the files of `ticket`, most relevant first. A link to any other host than the tracker's is not one. */
  listAttachments(ticket: LinkingTicket): Promise<AttachmentSource[]>;
  /** Resolves to a warning if `write` cannot be applied, for example because the team has no review state. */
  write(ticket: TicketRef, write: TrackerWrite, idempotencyKey: string): Promise<string | null>;
  create(ticket: NewTicket, idempotencyKey: string): Promise<CreatedTicket>;
  relate(blocker: TicketRef, blocked: TicketRef, idempotencyKey: string): Promise<void>;
  /** Does nothing if `blocker` does not block `blocked`, or if either ticket was deleted. */
  unrelate(blocker: TicketRef, blocked: TicketRef): Promise<void>;
  /** Only on trackers whose descriptions link to files. Stores `file`, and resolves to the target of such a link. */
  uploadFile?(file: AttachmentFile): Promise<string>;
  /** Only on trackers whose tickets have an attachment field. Does nothing if `ticket` already has `file`. */
  attachFile?(ticket: TicketRef, file: AttachmentFile): Promise<void>;
  /** Only on trackers with projects. Resolves to the name that `create` takes as `project`. */
  createProject?(name: string, description: string, idempotencyKey: string): Promise<string>;
  /** Only on trackers where forman can replace a ticket's title and description. */
  edit?(ticket: TicketRef, text: Pick<Ticket, 'title' | 'description'>): Promise<void>;
  /** Only on trackers whose code host integration can move a ticket out of review. True if it undid such a move. */
  restoreReviewState?(ticket: TicketRef): Promise<boolean>;
  /** Reports the authenticated account and the states in use. Failures are returned, not thrown. */
  diagnose(): Promise<Diagnosis[]>;
}
