import { isDeepStrictEqual } from 'node:util';
import { readFiling } from '../../adapters/storage/filings.js';
import { findRunView } from '../../adapters/storage/find-run-view.js';
import { readMergedMemberRuns } from '../../adapters/storage/member-runs.js';
import { readRunViews, readSnapshot } from '../../adapters/storage/runs.js';
import { distributeAttachments, type StagedAttachment } from '../../domain/attachment/attachment.js';
import type { AnswerInput } from '../../domain/decision/resolve-answer.js';
import { validateAnswerInput } from '../../domain/decision/validate-answer.js';
import { UserError } from '../../domain/errors.js';
import {
  type DraftTicket,
  getReferencedTicketIds,
  type OrderingEdge,
  resolveOrdering,
} from '../../domain/filing/draft.js';
import { createFollowUpFiling } from '../../domain/filing/follow-up.js';
import { applyStandardLabels, createFiling, type Filing, getFilingWorkflowId } from '../../domain/filing/state.js';
import { redactJson } from '../../domain/secrets.js';
import type { Ticket } from '../../domain/ticket/ticket.js';
import type { StateCursor } from '../../domain/versioned-state.js';
import { ignoreWorkflowNotFound } from '../../engine/workflows/lookup.js';
import { startFiling } from '../../engine/workflows/start-filing.js';
import { answerFilingUpdate, retryFilingUpdate } from '../../workflows/messages.js';
import { sendUpdate, throwIfRejected } from '../send-update.js';
import type { ClientSession } from '../session.js';

/** Resolves the references in `tickets` against the `open` tickets, and fetches any other referenced ticket. */
export async function resolveDraftReferences(
  session: ClientSession,
  tickets: DraftTicket[],
  open: Ticket[],
): Promise<{ ordering: OrderingEdge[] } | { error: string }> {
  const openIds = new Set(open.map(({ id }) => id.toLowerCase()));
  const otherIds = getReferencedTicketIds(tickets).filter((id) => !openIds.has(id.toLowerCase()));
  const tracker = await session.openTracker();
  const found = await Promise.all(otherIds.map((id) => tracker.get(id)));
  return resolveOrdering(tickets, [...open, ...found.filter((ticket) => ticket !== null)]);
}

export interface SubmitFilingInput {
  /** Idempotency key: repeated requests with one key create the tickets once. */
  key: string;
  tickets: DraftTicket[];
  attachments?: StagedAttachment[];
  requestId: string;
}

/** Throws if `next` changes a ticket that the `previous` attempt has filed or is still filing. */
function assertFiledTicketsUnchanged(previous: Filing | null, next: Filing): void {
  const immutableTickets =
    previous?.tickets.slice(0, previous.status === 'failed' ? previous.created.length : undefined) ?? [];
  const changed = immutableTickets.find(
    (ticket) => !next.tickets.some((candidate) => isDeepStrictEqual(candidate, ticket)),
  );
  const added = previous?.status === 'filing' && next.tickets.length > immutableTickets.length;
  if (!changed && !added) return;
  const subject = changed ? `"${changed.title}" is` : 'Its earlier text is';
  throw new UserError(
    'bad_draft',
    `The draft was edited after you said to create it. ${subject} already filed or being filed, so undo that edit and make it in the tracker.`,
  );
}

/** Sets `filing.revision` above the stored revision, so that a follower ignores the state of a previous attempt. */
function withNextRevision({ workspace }: ClientSession, filing: Filing): Filing {
  return { ...filing, revision: (readFiling(workspace, filing.key)?.revision ?? 0) + 1 };
}

/** Validates `tickets`, then starts or resumes the filing workflow for `key`. */
export async function submitFiling(
  session: ClientSession,
  { key, tickets, attachments = [], requestId }: SubmitFilingInput,
): Promise<{ cursor: StateCursor }> {
  const open =
    getReferencedTicketIds(tickets).length > 0 ? (await (await session.openTracker()).listBacklog()).tickets : [];
  const result = await resolveDraftReferences(session, tickets, open);
  if ('error' in result) throw new UserError('bad_draft', `${result.error} Nothing was filed.`);
  const labelledTickets = redactJson(tickets, session.redact).map((ticket) =>
    applyStandardLabels(ticket, session.config.label),
  );
  const filing = createFiling({
    key,
    tracker: session.trackerKind,
    tickets: distributeAttachments(labelledTickets, attachments),
    ordering: result.ordering,
  });
  assertFiledTicketsUnchanged(readFiling(session.workspace, key), filing);
  const { temporal, identity } = await session.connect();
  const workflowId = getFilingWorkflowId(identity.repo, key);
  // The workflow may close between the start and the Update, in which case the start is retried.
  for (;;) {
    const attempt = withNextRevision(session, filing);
    if (await startFiling(temporal, identity, attempt, true)) return { cursor: { key, revision: attempt.revision } };
    const cursor = await sendUpdate(session, (client) =>
      client.workflow.getHandle(workflowId).executeUpdate(retryFilingUpdate, { args: [null], updateId: requestId }),
    ).catch(ignoreWorkflowNotFound);
    if (cursor) return { cursor };
  }
}

/**
 * Proposes a follow-up ticket for each merged run that has minor findings and no follow-up yet. Returns the filing keys
 * of all open proposals.
 */
export async function proposeFollowUps(session: ClientSession, input: { ticket?: string }): Promise<string[]> {
  const { workspace, config } = session;
  const states = input.ticket ? [findRunView(workspace, input.ticket) ?? []].flat() : readRunViews(workspace);
  if (input.ticket && states[0]?.status !== 'done') {
    throw new UserError('no_run', `${input.ticket} has no merged run here. \`forman status\` lists the runs.`);
  }
  const keys: string[] = [];
  for (const { ticket } of states.filter(({ status }) => status === 'done')) {
    const run = readSnapshot(workspace, ticket);
    const filing = run && createFollowUpFiling(run, readMergedMemberRuns(workspace, run), config);
    const previous = filing && readFiling(workspace, filing.key);
    if (!filing || (previous && !previous.decision && previous.status !== 'failed')) continue;
    const { temporal, identity } = await session.connect();
    const started = await startFiling(
      temporal,
      identity,
      withNextRevision(session, filing),
      previous?.status === 'failed',
    );
    if (started || previous) keys.push(filing.key);
  }
  return keys;
}

/** Answers the open decision of the filing `key`. */
export async function answerProposal(
  session: ClientSession,
  { key, text, option, requestId }: { key: string; requestId: string } & AnswerInput,
): Promise<{ cursor: StateCursor }> {
  throwIfRejected(validateAnswerInput({ text, option }));
  const { temporal, identity } = await session.connect();
  const filing = readFiling(session.workspace, key);
  // Restart the workflow in case the Temporal database was deleted.
  if (filing?.decision) await startFiling(temporal, identity, filing, false);
  const cursor = await sendUpdate(session, (client) =>
    client.workflow
      .getHandle(getFilingWorkflowId(identity.repo, key))
      .executeUpdate(answerFilingUpdate, { args: [{ text: session.redact(text), option }], updateId: requestId }),
  ).catch(ignoreWorkflowNotFound);
  if (cursor) return { cursor };
  throw new UserError('unknown_decision', 'The follow-up has no open decision. `forman inbox` lists them.');
}
