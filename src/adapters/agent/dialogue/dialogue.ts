import { isDeepStrictEqual } from 'node:util';
import { getErrorMessage } from '../../../domain/errors.js';
import { createSecretRedactor, redactJson } from '../../../domain/secrets.js';
import {
  addTokens,
  combineTokens,
  NO_TOKENS,
  subtractCounts,
  sumTokenFields,
} from '../../../domain/spending/tokens.js';
import type { SentMessageKind } from '../../../domain/task/session-record.js';
import { formatUsd, truncate } from '../../../domain/text.js';
import type { AgentOutcome, AgentRequest } from '../agent.js';
import { buildFollowUpPrompt, describeColdStart, isConversationRejected } from '../continuation.js';
import type { ProgramLauncher } from '../launcher/program-launcher.js';
import { readDialogueRecord } from './dialogue-record.js';
import { type DialogueState, openDialogueState } from './dialogue-state.js';
import { extractAnswer, hasKnownField } from './extract-answer.js';
import { buildInitialPrompt, buildRepairPrompt } from './prompts.js';
import { addUsage, computeCost, countTokens, type Price, toTokens, type Usage } from './usage.js';

/** The result of one prompt. */
export type TurnResult = { kind: 'reply'; text: string } | Exclude<AgentOutcome, { kind: 'answered' }>;

/** A session with an agent program that receives prompts and replies in free text. */
export interface Dialogue {
  sendPrompt(prompt: string): Promise<TurnResult>;
  close(): Promise<void>;
}

/** The callbacks through which an adapter reports session events to `runDialogue`. */
export interface DialogueListener {
  /** Aborted on cancellation, or when the turn limit or the budget is reached. */
  signal: AbortSignal;
  /** Returns the id of the conversation to resume, or null. */
  getConversationId(): string | null;
  /** `conversationId` is null if the conversation cannot be resumed and no new one has started yet. */
  onConversationStarted(conversationId: string | null): void;
  onActivity(text?: string): void;
  onToolCall(): void;
  /** Returns the cumulative usage of the conversation, including interrupted runs. */
  getUsage(): Usage;
  onUsage(usage: Usage): void;
}

/** Large, because the caller redacts secrets afterwards and cannot match a truncated one. */
const MAX_ACTIVITY_CHARS = 2000;
/** Each retry during an outage appends the prompt to the conversation, which would eventually exceed the context. */
const MAX_UNANSWERED_PROMPTS = 5;
/** Matches the JSON answer in a message, which is excluded from the activity log. */
const ANSWER_PATTERN = /^(```(json)?\s*)?\{[\s\S]*/m;

function findAnswerError(answer: unknown, { validateAnswer, schema }: AgentRequest): string | null {
  if (answer === undefined) return 'It held no valid JSON object.';
  const hasOnlyUnknownFields = Object.keys(Object(answer)).length > 0 && !hasKnownField(answer, schema);
  return validateAnswer?.(answer) ?? (hasOnlyUnknownFields ? 'It has none of the fields of the schema.' : null);
}

async function requestAnswer(
  dialogue: Dialogue,
  request: AgentRequest,
  listener: DialogueListener,
): Promise<AgentOutcome> {
  const sendMessage = (kind: SentMessageKind, text: string): Promise<TurnResult> => {
    request.onMessageSent?.(kind, text);
    return dialogue.sendPrompt(text);
  };
  const firstTurn = await sendMessage('prompt', buildInitialPrompt(request));
  if (firstTurn.kind !== 'reply') return firstTurn;
  const answer = extractAnswer(firstTurn.text);
  const validationError = findAnswerError(answer, request);
  if (!validationError) return { kind: 'answered', answer };
  listener.signal.throwIfAborted();
  listener.onActivity(`Asking again for the answer. ${validationError}`);
  const repairTurn = await sendMessage('follow_up', buildRepairPrompt(validationError, request.schema));
  if (repairTurn.kind !== 'reply') return repairTurn;
  const repairedAnswer = extractAnswer(repairTurn.text);
  if (repairedAnswer !== undefined) return { kind: 'answered', answer: repairedAnswer };
  // Some programs report an error as a normal reply, so the reason includes the reply text.
  const lastMessage = truncate(repairTurn.text.trim() || firstTurn.text.trim(), MAX_ACTIVITY_CHARS) || 'nothing';
  return { kind: 'failed', reason: `The agent gave no answer, though asked twice. It said: ${lastMessage}` };
}

type TranscriptCopier = Pick<ProgramLauncher, 'copyTranscripts' | 'removeTranscripts'>;
type DialogueFactory = (listener: DialogueListener) => Dialogue | Promise<Dialogue>;

const STOPPED_OUTCOME: AgentOutcome = { kind: 'failed', reason: 'The agent was stopped.' };

/** Runs the program in the conversation of `state`. Returns `rejected` if that is a copy which the program cannot use. */
async function runConversation(
  request: AgentRequest,
  price: Price | undefined,
  state: DialogueState,
  openDialogue: DialogueFactory,
): Promise<AgentOutcome | { kind: 'rejected'; reason?: string }> {
  const { cwd, signal, continuation } = request;
  const { record, listUsages, update: updateRecord } = state;
  const getTotalCost = (): number => listUsages().reduce((sum, usage) => sum + computeCost(usage, price), 0);
  const isCostEstimated = (): boolean => listUsages().some((usage) => usage.usd === 0 && countTokens(usage) > 0);
  const costLimit = getTotalCost() + request.budgetUsd;
  const isContinued = record.inherited !== undefined;
  const prompt =
    isContinued && continuation && !record.isCompacted
      ? buildFollowUpPrompt(request.prompt, continuation)
      : request.prompt;

  const limitController = new AbortController();
  let limitOutcome: AgentOutcome | undefined;
  let toolCallCount = 0;
  let callTokens = NO_TOKENS;
  let isConversationLost = false;
  const abortAtLimit = (limit: 'turns' | 'budget'): void => {
    limitOutcome ??= { kind: 'failed', reason: `The agent used all of its ${limit}.`, limit };
    limitController.abort();
  };
  const listener: DialogueListener = {
    signal: AbortSignal.any([signal, limitController.signal]),
    getConversationId: () => record.conversation,
    onConversationStarted(conversation) {
      if (conversation === record.conversation) return;
      state.replaceConversation(conversation);
      // An empty conversation must not get the follow-up prompt.
      isConversationLost = isContinued;
      if (isContinued) limitController.abort();
    },
    onActivity(text = '') {
      const line = text.replace(ANSWER_PATTERN, '').replaceAll(`${cwd}/`, '').replace(/\s+/g, ' ').trim();
      request.onActivity(line ? truncate(line, MAX_ACTIVITY_CHARS) : undefined);
    },
    onToolCall() {
      request.onModelResponse?.();
      if (++toolCallCount > request.maxTurns) abortAtLimit('turns');
    },
    getUsage: () => record.usage,
    onUsage(usage) {
      // Ignore a lower cost: once a program has exited, only a less accurate estimate is available.
      if (isDeepStrictEqual(usage, record.usage) || usage.usd < record.usage.usd) return;
      // `usage` is cumulative for the conversation, and includes the tokens of earlier calls.
      callTokens = combineTokens(addTokens(callTokens, toTokens(usage)), toTokens(record.usage), subtractCounts);
      state.recordUsage(usage);
      if (sumTokenFields(callTokens) > 0) request.onTokens?.(callTokens, usage.isEstimated);
      request.onCost(getTotalCost(), isCostEstimated());
      if (getTotalCost() >= costLimit) abortAtLimit('budget');
    },
  };

  const dialogue = await openDialogue(listener);
  try {
    const outcome = await requestAnswer(dialogue, { ...request, prompt }, listener).catch(
      (error: unknown): AgentOutcome => ({ kind: 'failed', reason: `The agent failed: ${getErrorMessage(error)}` }),
    );
    if (outcome.kind === 'outage')
      updateRecord({ unansweredCount: toolCallCount > 0 ? 0 : (record.unansweredCount ?? 0) + 1 });
    if (isConversationLost) return { kind: 'rejected' };
    const hasResponse = toolCallCount > 0 || callTokens.output > 0;
    if (isContinued && !hasResponse && isConversationRejected(outcome, listener.signal))
      return { ...outcome, kind: 'rejected' };
    if (outcome.kind !== 'answered') return limitOutcome ?? (signal.aborted ? STOPPED_OUTCOME : outcome);
    updateRecord({ outcome: redactJson(outcome, createSecretRedactor(request.getSecrets)) });
    return outcome;
  } finally {
    await dialogue.close();
    const tokenCount = countTokens(listUsages().reduce(addUsage));
    const costPhrase = isCostEstimated() ? `estimated at ${price ? 'your' : 'an assumed'} price to cost` : 'costing';
    if (tokenCount > 0)
      request.onActivity(`Used ${tokenCount.toLocaleString('en')} tokens, ${costPhrase} ${formatUsd(getTotalCost())}`);
  }
}

/** Replaces the conversation of `state` with a copy of the one that `request` continues, or else with an empty one. */
function startConversation(request: AgentRequest, launcher: TranscriptCopier, state: DialogueState): void {
  state.replaceConversation(null);
  const source = request.continuation?.scratchDirectory;
  if (!source) return;
  try {
    const parent = readDialogueRecord(source);
    if (parent?.conversation && launcher.copyTranscripts(source))
      state.replaceConversation(parent.conversation, parent);
  } catch (error) {
    request.onActivity(describeColdStart({ kind: 'failed', reason: getErrorMessage(error) }));
    launcher.removeTranscripts();
  }
}

/**
 * Implements `Agent.run` on top of a `Dialogue`: extracts the answer, requests one correction if it is invalid, tracks
 * the cost, enforces the turn limit and the budget, and saves the state for resumption.
 */
export async function runDialogue(
  request: AgentRequest,
  price: Price | undefined,
  launcher: TranscriptCopier,
  openDialogue: DialogueFactory,
): Promise<AgentOutcome> {
  if (request.signal.aborted) return STOPPED_OUTCOME;
  if (request.budgetUsd <= 0) return { kind: 'failed', reason: 'There is no budget left.', limit: 'budget' };
  const state = openDialogueState(request);
  const { conversation, unansweredCount = 0 } = state.record;
  if (unansweredCount >= MAX_UNANSWERED_PROMPTS) state.replaceConversation(null);
  else if (!request.resume || !conversation) startConversation(request, launcher, state);
  state.update({ outcome: null });
  // An empty conversation is never rejected, so there are at most two iterations.
  for (;;) {
    const outcome = await runConversation(request, price, state, openDialogue);
    if (outcome.kind !== 'rejected') return outcome;
    request.onActivity(describeColdStart(outcome));
    state.replaceConversation(null);
    launcher.removeTranscripts();
  }
}

export async function recoverDialogueOutcome(scratchDirectory: string): Promise<AgentOutcome | null> {
  return readDialogueRecord(scratchDirectory)?.outcome ?? null;
}
