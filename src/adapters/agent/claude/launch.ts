import { randomUUID, type UUID } from 'node:crypto';
import { PassThrough } from 'node:stream';
import type { Options, Query, SDKMessage, SDKUserMessage } from '@anthropic-ai/claude-agent-sdk';
import { createSecretRedactor, redactJson } from '../../../domain/secrets.js';
import type { AgentOutcome, AgentRequest } from '../agent.js';
import { describeActivity } from './activity.js';
import { readConversationChange } from './conversation-change.js';
import { type CostMeter, createCostMeter } from './cost-meter.js';
import { addImageBlocks } from './images.js';
import { type MessageQueue, openMessageQueue } from './message-queue.js';
import { createOutcomeDetector, createUnavailableOutcome } from './outcome.js';
import { createClaudeProcess } from './process.js';
import { type ClaudeSessionRecord, getConversationCost, writeClaudeSession } from './session-record.js';
import { formatRejectedSignInRemedy } from './sign-in.js';

const RESUME_PROMPT =
  'You were interrupted. Your work so far is still in the working directory, but your last step may not have ' +
  'finished. Check, then carry on with the task, which follows as it now stands.';

export const STOPPED_OUTCOME: AgentOutcome = { kind: 'failed', reason: 'Claude was stopped.' };

export interface LaunchResult {
  outcome: AgentOutcome;
  /** True if Claude exited before it initialized the conversation, so there was no work and no cost. */
  failedAtStartup: boolean;
}

/** Runs one Claude process to completion, and updates `savedRecord`'s file whenever the cost or the outcome changes. */
export async function launchClaude(
  request: AgentRequest,
  options: Options,
  savedRecord: ClaudeSessionRecord,
): Promise<LaunchResult> {
  const { query } = await import('@anthropic-ai/claude-agent-sdk');
  const { signal, scratchDirectory } = request;
  if (signal.aborted) return { outcome: STOPPED_OUTCOME, failedAtStartup: false };
  // After a crash, the conversation may extend past the resume point.
  const record: ClaudeSessionRecord = { ...savedRecord, resumePoint: undefined };
  writeClaudeSession(scratchDirectory, record);

  const claude = createClaudeProcess();
  // Stays open until the end, because cost requests use the same stream.
  const input = new PassThrough({ objectMode: true });
  const session = query({ prompt: input, options: { ...options, spawnClaudeCodeProcess: claude.spawn } });
  let costUsd = record.costUsd;
  const recordLaunchCost = (launchCostUsd: number): void => {
    costUsd = record.costUsd + launchCostUsd;
    writeClaudeSession(scratchDirectory, { ...record, costUsd });
    request.onCost(costUsd);
  };
  const trackConversation = (message: SDKMessage): void => {
    const change = readConversationChange(message);
    if (!change) return;
    writeClaudeSession(scratchDirectory, { ...Object.assign(record, change), costUsd });
    const { conversationId: id, isContinued = false, isCompacted = false, contextTokens = 0 } = record;
    request.onConversation?.({ id, isContinued, isCompacted, contextTokens });
  };
  const meter = createCostMeter(session, recordLaunchCost, request.onTokens);

  let onAbort = (): void => {};
  const aborted = new Promise<null>((resolve) => {
    onAbort = () => resolve(null);
  });
  signal.addEventListener('abort', onAbort);
  let streamResult: StreamResult | null;
  let queue: MessageQueue | undefined;
  try {
    if (options.resume) await Promise.race([meter.setBaseline(getConversationCost(record)), aborted]);
    if (!signal.aborted) {
      const prompt = request.resume ? `${RESUME_PROMPT}\n\n${request.prompt}` : request.prompt;
      const instructions = getAppendedSystemPrompt(options);
      if (instructions) request.onMessageSent?.('instructions', instructions);
      request.onMessageSent?.('prompt', prompt);
      input.write(createUserMessage(addImageBlocks(prompt, request, options)));
    }
    queue = openMessageQueue(request, (text, uuid) => input.write(createUserMessage(text, uuid)));
    streamResult = await Promise.race([
      consumeMessages(session, request, meter, queue, options, trackConversation),
      aborted,
    ]);
    // Save the outcome before waiting for Claude to exit, so that it survives a worker crash.
    if (streamResult?.initialized && streamResult.outcome)
      writeClaudeSession(scratchDirectory, {
        ...record,
        costUsd,
        resumePoint: streamResult.outcome.kind === 'outage' ? streamResult.resumePoint : undefined,
        outcome: redactJson(streamResult.outcome, createSecretRedactor(request.getSecrets)),
      });
  } finally {
    signal.removeEventListener('abort', onAbort);
    queue?.close();
    meter.close();
    await claude.stop();
    input.end();
    session.close();
  }

  if (streamResult === null) return { outcome: STOPPED_OUTCOME, failedAtStartup: false };
  if (streamResult.outcome) return { outcome: streamResult.outcome, failedAtStartup: !streamResult.initialized };
  const cause = claude.getStderr() || streamResult.errorMessage;
  if (streamResult.initialized || claude.getExitSignal()) {
    return { outcome: { kind: 'failed', reason: `Claude ended without a result: ${cause}` }, failedAtStartup: false };
  }
  return { outcome: createUnavailableOutcome(cause, 'Run `forman doctor`.'), failedAtStartup: true };
}

interface StreamResult {
  initialized: boolean;
  outcome: AgentOutcome | null;
  /** The SDK's error, if the stream ended without an outcome. */
  errorMessage: string;
  /** See `ClaudeSessionRecord`. Undefined if a resumed conversation has had no new tool result. */
  resumePoint?: string | null;
}

async function consumeMessages(
  session: Query,
  request: AgentRequest,
  meter: CostMeter,
  queue: MessageQueue,
  options: Options,
  onMessage: (message: SDKMessage) => void,
): Promise<StreamResult> {
  const detectOutcome = createOutcomeDetector(formatRejectedSignInRemedy(options.env ?? {}));
  let resumePoint = request.resume ? options.resumeSessionAt : null;
  let initialized = false;
  // Not `for await`: leaving that loop waits for Claude to exit.
  for (;;) {
    const next = await session.next().catch((error: Error) => error.message);
    if (typeof next === 'string') return { initialized, outcome: null, errorMessage: next };
    if (next.done || request.signal.aborted) return { initialized, outcome: null, errorMessage: 'it gave no reason' };
    const message = next.value;
    initialized ||= message.type === 'system' && message.subtype === 'init';
    const lines = describeActivity(message, request.cwd);
    if (lines.length === 0) request.onActivity();
    for (const line of lines) request.onActivity(line);
    meter.recordMessage(message);
    onMessage(message);
    if (message.type === 'stream_event' && message.event.type === 'message_stop') meter.refresh();
    if (message.type === 'assistant' && !message.error) request.onModelResponse?.();
    if (message.type === 'user' && message.tool_use_result !== undefined) resumePoint = message.uuid;
    queue.recordMessage(message);
    if (queue.isSuperseded(message)) continue;
    if (message.type === 'result') meter.close(message.total_cost_usd);
    const outcome = detectOutcome(message);
    if (outcome) return { initialized, outcome, errorMessage: '', resumePoint };
  }
}

function getAppendedSystemPrompt({ systemPrompt }: Options): string | undefined {
  return typeof systemPrompt === 'object' && 'append' in systemPrompt ? systemPrompt.append : undefined;
}

/** Claude reports which messages it has consumed only if they have a `uuid`. */
function createUserMessage(content: SDKUserMessage['message']['content'], uuid: UUID = randomUUID()): SDKUserMessage {
  return { type: 'user', uuid, message: { role: 'user', content }, parent_tool_use_id: null };
}
