import { readFiling } from '../../adapters/storage/filings.js';
import { UserError } from '../../domain/errors.js';
import type { DraftTicket } from '../../domain/filing/draft.js';
import type { Filing } from '../../domain/filing/state.js';
import type { TicketType, TrackerKind } from '../../domain/ticket/ticket.js';
import type { ClientContext } from '../context.js';
import { callOperation } from '../rpc/client.js';
import { createRequestId } from '../rpc/request-id.js';
import { followFiling } from '../watch/follow-filing.js';
import type { Drafter } from './drafter.js';
import {
  createDraftRedactor,
  type Draft,
  discardDraft,
  formatDraftText,
  getDraftTextPath,
  listSavedDrafts,
  parseDraftText,
  readSavedDraftText,
  saveDraft,
} from './drafts.js';

/** Finds a saved draft with the same `prose`, so that a command repeated after a failure creates no duplicates. */
export function findSavedDraft(context: ClientContext, tracker: TrackerKind, prose: string): Draft | undefined {
  const savedProse = createDraftRedactor(context)(prose);
  return listSavedDrafts(context, tracker).find((draft) => [prose, savedProse].includes(draft.prose));
}

/** Returns `tickets` with `type`. Throws if that would change a ticket that the tracker has or is about to get. */
function withType(context: ClientContext, draft: Draft, tickets: DraftTicket[], type: TicketType): DraftTicket[] {
  const filing = readFiling(context.workspace, draft.key);
  const filedCount = filing?.status === 'failed' ? filing.created.length : (filing?.tickets.length ?? 0);
  const filedTicket = filing?.tickets.slice(0, filedCount).find((ticket) => ticket.type !== type);
  if (filedTicket)
    throw new UserError(
      'bad_input',
      `"${filedTicket.title}" is already filed or being filed as ${filedTicket.type}, so it cannot become ${type} here. Push again without a type, and change it in the tracker.`,
    );
  return tickets.map((ticket) => ({ ...ticket, type }));
}

/** Gives `type` to the draft's saved tickets and to its later redrafts. Text that does not parse is left for the user to fix. */
export function saveDraftType(context: ClientContext, draft: Draft, type: TicketType): void {
  const parsed = parseDraftText(readSavedDraftText(context, draft) ?? '');
  const tickets = 'tickets' in parsed ? parsed.tickets : [];
  const hasOtherType = tickets.some((ticket) => ticket.type !== type);
  const text = hasOtherType ? formatDraftText(withType(context, draft, tickets, type)) : undefined;
  draft.type = type;
  saveDraft(context, draft, text);
}

export async function parseAndValidateDraft(
  drafter: Drafter,
  text: string,
): Promise<{ tickets: DraftTicket[] } | { error: string }> {
  const parsed = parseDraftText(text);
  const error = 'tickets' in parsed && (await drafter.validateTickets(parsed.tickets));
  return error ? { error } : parsed;
}

/** Returns the draft's saved tickets, or else has the agent draft them without questions. `type` overrides theirs. */
export async function draftWithoutQuestions(
  context: ClientContext,
  drafter: Drafter,
  draft: Draft,
  { type, shouldSave, onActivity }: { type: TicketType | null; shouldSave: boolean; onActivity(text: string): void },
): Promise<DraftTicket[]> {
  const savedText = readSavedDraftText(context, draft);
  const parsed = savedText === null ? null : await parseAndValidateDraft(drafter, savedText);
  if (parsed && 'error' in parsed)
    throw new UserError('bad_draft', `${getDraftTextPath(context, draft)}: ${parsed.error}`);
  if (parsed) {
    if (type && shouldSave) saveDraftType(context, draft, type);
    return type ? withType(context, draft, parsed.tickets, type) : parsed.tickets;
  }
  draft.type = type ?? draft.type;
  const { tickets } = await drafter.draftTickets(draft, null, { mayAsk: false, onActivity }).catch((error: unknown) => {
    // The request is valid, and can be repeated tomorrow. Piped text would otherwise be lost.
    if (shouldSave && error instanceof UserError && error.code === 'day_cap') saveDraft(context, draft);
    throw error;
  });
  if (shouldSave) saveDraft(context, draft, formatDraftText(tickets));
  return tickets;
}

/** Files `tickets`, and deletes the draft once they all exist. */
export async function submitDraft(context: ClientContext, draft: Draft, tickets: DraftTicket[]): Promise<Filing> {
  context.signal?.throwIfAborted();
  const requestId = createRequestId();
  saveDraft(context, { ...draft, submitted: true });
  const { key, attachments } = draft;
  const { cursor } = await callOperation(context, 'submitFiling', { key, tickets, attachments, requestId });
  const filing = await followFiling(context, draft.key, cursor);
  if (filing.status === 'failed') {
    const createdIds = filing.created.map(({ id }) => id).join(', ');
    throw new UserError(
      'refused',
      `${filing.failure}${createdIds && ` ${createdIds} had been filed, and will not be filed again.`}`,
    );
  }
  // An interrupted command is likely to be repeated, and only the draft then prevents duplicates.
  context.signal?.throwIfAborted();
  if (filing.status === 'filed') discardDraft(context, draft);
  return filing;
}
