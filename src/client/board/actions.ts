import { removeStagedAttachments } from '../../adapters/attachments/staging.js';
import { deleteFiling } from '../../adapters/storage/filings.js';
import { computeDigest } from '../../adapters/storage/workspace.js';
import { loadSettings } from '../../config/settings.js';
import type { StagedAttachment } from '../../domain/attachment/attachment.js';
import { type CardAction, getActionRefusal } from '../../domain/board/card-actions.js';
import { assertVersionSeen, getPlanVersion } from '../../domain/board/versions.js';
import { isAnswerable } from '../../domain/decision/notices.js';
import type { Receipt } from '../../domain/decision/receipt.js';
import type { AnswerInput } from '../../domain/decision/resolve-answer.js';
import { UserError } from '../../domain/errors.js';
import type { DraftTicket } from '../../domain/filing/draft.js';
import { getPlanLocation, resolvePlanSlug } from '../plans/plan-view.js';
import { composeFeedback, type LineCommentInput } from '../review/feedback.js';
import { callOperation } from '../rpc/client.js';
import { createRequestId } from '../rpc/request-id.js';
import { getReceipt, sendAnswer } from '../runs/send-answer.js';
import { skipTask } from '../runs/skip-task.js';
import { resolveTaskReference } from '../runs/task-reference.js';
import { saveSettings } from '../setup/init.js';
import { approveTrust } from '../setup/trust.js';
import { followFiling } from '../watch/follow-filing.js';
import { followPlan } from '../watch/follow-plan.js';
import { resolveUploads } from './attachments.js';
import type { Feed } from './feed.js';
import { getCard } from './ticket-detail.js';

/** `receipt` says what an answer, feedback or a skip does. */
export interface CommandReply {
  receipt?: Receipt;
}

export async function performCardAction(
  feed: Feed,
  ticket: string,
  action: CardAction,
  seenVersion?: string,
  planOnly?: boolean,
): Promise<CommandReply> {
  feed.refresh();
  const card = getCard(feed, ticket);
  const refusal = getActionRefusal(card, action);
  if (refusal) throw new UserError('refused', refusal);
  assertVersionSeen(card.id, card.version ?? '', seenVersion);
  const [{ context }, requestId] = [feed, createRequestId()];
  const { run } =
    action === 'queue'
      ? await callOperation(context, 'pullTicket', { ticket, planOnly, interrupted: null, requestId })
      : action === 'approve'
        ? await callOperation(context, 'markTicketDone', { ticket, requestId })
        : { run: await callOperation(context, 'sendRunCommand', { ticket, command: { kind: action }, requestId }) };
  feed.refresh();
  return { receipt: run?.cursor?.receipt };
}

export async function performPlanAction(
  feed: Feed,
  name: string,
  action: 'run' | 'cancel',
  seenVersion?: string,
): Promise<void> {
  const [{ context }, requestId] = [feed, createRequestId()];
  const slug = resolvePlanSlug(getPlanLocation(context), name);
  feed.refresh();
  const plan = feed.getSummary().plans.find((candidate) => candidate.slug === slug);
  if (plan) assertVersionSeen(`The plan ${slug}`, getPlanVersion(plan), seenVersion);
  if (action === 'cancel') await callOperation(context, 'cancelPlan', { slug });
  else {
    const { cursor } = await callOperation(context, 'runPlan', { slug, requestId });
    await followPlan(context, { slug, cursor }, () => true);
  }
  feed.refresh();
}

export async function sendFeedback(
  feed: Feed,
  id: string,
  note: string,
  comments: LineCommentInput[],
): Promise<CommandReply> {
  const ticket = resolveTaskReference(feed.context.workspace, id).task ?? getCard(feed, id).id;
  const command = { kind: 'feedback', text: await composeFeedback(feed.context, ticket, note, comments) } as const;
  const { cursor } = await callOperation(feed.context, 'sendRunCommand', {
    ticket,
    command,
    requestId: createRequestId(),
  });
  return { receipt: cursor?.receipt };
}

export async function skipSubtask(feed: Feed, id: string): Promise<CommandReply> {
  const { receipt } = await skipTask(feed.context, id);
  feed.refresh();
  return { receipt };
}

export async function answerDecision(
  feed: Feed,
  id: string,
  input: Partial<AnswerInput>,
  seenVersion?: string,
): Promise<CommandReply> {
  feed.refresh();
  const { decisions, fyi } = feed.getSummary().inbox;
  const decision = [...decisions, ...fyi].find((candidate) => candidate.id === id && isAnswerable(candidate));
  if (!decision)
    throw new UserError('unknown_decision', 'This decision is not open. It may have been answered already.');
  const { kind, ticket } = decision;
  // A gate keeps its id while a recheck changes the commit or the verdict.
  if (kind === 'gate') assertVersionSeen(ticket, feed.cards.get(ticket)?.version ?? '', seenVersion);
  return { receipt: getReceipt(await sendAnswer(feed.context, id, input)) };
}

export interface FiledTickets {
  ids: string[];
  warnings: string[];
}

/** Calls with the same `filingKey`, or else with the same request id, create the tickets once. */
export async function fileTickets(
  feed: Feed,
  filingKey: string | undefined,
  tickets: DraftTicket[],
  uploads: StagedAttachment[] = [],
): Promise<FiledTickets> {
  const attachments = resolveUploads(feed.context, uploads);
  const requestId = createRequestId();
  const key = filingKey ?? computeDigest(requestId, 16);
  const { cursor } = await callOperation(feed.context, 'submitFiling', { key, tickets, attachments, requestId });
  const { status, failure, created, warnings, wait } = await followFiling(feed.context, key, cursor);
  if (status === 'failed') throw new UserError('refused', failure ?? 'The tracker refused it.');
  if (status === 'filed') {
    deleteFiling(feed.context.workspace, key);
    removeStagedAttachments(feed.context.workspace, attachments);
  }
  await feed.reloadBacklog();
  const delayWarnings = wait ? [`Filing goes on in the background. ${wait.reason}`] : [];
  return { ids: created.map(({ id }) => id), warnings: [...warnings, ...delayWarnings] };
}

export async function startEngine(feed: Feed): Promise<void> {
  await callOperation(feed.context, 'startEngine', {});
  feed.refresh();
}

export async function approveShownSettings(feed: Feed, hash: string): Promise<void> {
  try {
    approveTrust(feed.context, hash);
  } finally {
    await feed.reloadBacklog();
  }
}

/** Saves `concurrency` in the private settings file, and turns picking on or off. */
export async function updateSettings(feed: Feed, change: { concurrency?: number; picking?: boolean }): Promise<void> {
  const { workspace, env } = feed.context;
  if (change.concurrency !== undefined) {
    // Throws if the settings do not parse, so that an invalid file is not edited.
    loadSettings(env, workspace.root);
    saveSettings(feed.context, [], { concurrency: change.concurrency });
  }
  if (change.picking !== undefined)
    await callOperation(feed.context, 'setPicking', {
      mode: 'watch',
      on: change.picking,
      requestId: createRequestId(),
    });
  feed.refresh();
}
