import { Readable, Writable } from 'node:stream';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { client, ndJsonStream, type PromptResponse, RequestError } from '@agentclientprotocol/sdk';
import { getErrorMessage } from '../../../domain/errors.js';
import { getTerminationSignal } from '../../process/exit-status.js';
import type { AgentRequest } from '../agent.js';
import { classifyApiError } from '../dialogue/api-errors.js';
import type { Dialogue, DialogueListener, TurnResult } from '../dialogue/dialogue.js';
import { extractAnswer } from '../dialogue/extract-answer.js';
import { countTokens } from '../dialogue/usage.js';
import type { ProgramLauncher } from '../launcher/program-launcher.js';
import { toApiError } from './errors.js';
import { takeImageBlocks } from './images.js';
import { initializeSession } from './initialize-session.js';
import type { SessionMonitor } from './monitor.js';
import { buildPermissionResponse, isToolCallAllowed } from './permission.js';
import { pollSessionMonitor } from './poll-monitor.js';
import type { AcpPreset } from './presets.js';
import { createUpdateTracker } from './updates.js';
import { createUsageEstimator, type UsageEstimator } from './usage-estimator.js';

/** Time for the program to stop its own commands, which may run outside its process group. */
const CANCEL_GRACE_MS = 500;
const CONTINUE_PROMPT = 'That tool call is not allowed here. Carry on without it.';

export interface AcpLaunchOptions {
  launcher: ProgramLauncher;
  preset: AcpPreset;
  model: string | undefined;
}

interface ActiveSession {
  sessionId: string;
  acceptsImages: boolean;
  usageEstimator: UsageEstimator;
  monitor: SessionMonitor | undefined;
}

export async function openAcpSession(
  options: AcpLaunchOptions,
  request: AgentRequest,
  listener: DialogueListener,
): Promise<Dialogue> {
  const { launcher, preset, model } = options;
  const launchConfig = (await preset.setUp?.(request, launcher)) ?? {};
  const flags = [...(launchConfig.args ?? []), ...(model && preset.modelFlag ? [preset.modelFlag, model] : [])];
  const child = await launcher.spawnProgram(flags, launchConfig.env).catch(async (error: unknown) => {
    await launchConfig.close?.();
    throw error;
  });
  const updates = createUpdateTracker(listener);
  let activeSession: ActiveSession | undefined;
  /** Set if the turn was cancelled because the program kept retrying a request. */
  let retryResult: TurnResult | null = null;
  /** True if the last permission request in this turn was denied. */
  let wasPermissionDenied = false;

  const connection = client({ name: 'forman' })
    .onNotification('session/update', ({ params: { update } }) => {
      // `session/load` replays old updates, which are already reported and counted.
      if (!activeSession) return;
      updates.recordUpdate(update);
      activeSession.usageEstimator.recordUpdate(update);
      if (!activeSession.monitor) listener.onUsage(activeSession.usageEstimator.getUsage());
    })
    .onRequest('session/request_permission', ({ params }) => {
      updates.recordToolCall({ ...params.toolCall, status: 'in_progress' });
      wasPermissionDenied = listener.signal.aborted || !isToolCallAllowed(params.toolCall, request);
      if (wasPermissionDenied) listener.onActivity(`Refused: ${params.toolCall.title ?? 'a tool call'}`);
      return buildPermissionResponse(params, !wasPermissionDenied);
    })
    .connect(
      ndJsonStream(
        Writable.toWeb(child.process.stdin),
        Readable.toWeb(child.process.stdout) as ReadableStream<Uint8Array>,
      ),
    );
  const { agent } = connection;

  const cancelSession = async (): Promise<void> => {
    if (activeSession) {
      agent.notify('session/cancel', { sessionId: activeSession.sessionId }).catch(() => {});
      await sleep(CANCEL_GRACE_MS, undefined, { ref: false });
    }
    connection.close();
  };
  listener.signal.addEventListener('abort', cancelSession);
  // A child process may keep stdout open after the program exits.
  child.exited.then(() => child.stop()).then(() => connection.close());

  async function runTurn(
    { sessionId, acceptsImages, usageEstimator, monitor }: ActiveSession,
    text: string,
  ): Promise<PromptResponse> {
    listener.signal.throwIfAborted();
    const turnController = new AbortController();
    const stopRetrying = (result: TurnResult | null): void => {
      retryResult = result;
      if (result) void cancelSession();
    };
    const polling =
      monitor && pollSessionMonitor(monitor, listener, turnController.signal, preset).then(stopRetrying, cancelSession);
    wasPermissionDenied = false;
    usageEstimator.recordPrompt(text);
    try {
      const images = acceptsImages ? takeImageBlocks(request, sessionId) : [];
      const response = await agent.request('session/prompt', {
        sessionId,
        prompt: [{ type: 'text', text }, ...images],
      });
      // Let the handler process updates that arrived just before the response.
      await setImmediate();
      usageEstimator.endTurn(response);
      return response;
    } finally {
      turnController.abort();
      await polling;
      listener.onUsage((await monitor?.getProgress())?.usage ?? usageEstimator.getUsage());
    }
  }

  async function promptAgent(text: string): Promise<TurnResult> {
    if (!activeSession) {
      listener.signal.throwIfAborted();
      const { sessionId, acceptsImages } = await initializeSession(
        agent,
        request.cwd,
        listener,
        preset.modelFlag ? undefined : model,
      );
      activeSession = {
        sessionId,
        acceptsImages,
        usageEstimator: createUsageEstimator(listener.getUsage()),
        monitor: launchConfig.createMonitor?.(sessionId),
      };
    }
    const { stopReason } = await runTurn(activeSession, text);
    const replyText = updates.endTurn();
    if (retryResult) return retryResult;
    if (stopReason === 'max_turn_requests')
      return { kind: 'failed', reason: `${preset.title} used all of its turns.`, limit: 'turns' };
    if (stopReason === 'refusal') return { kind: 'failed', reason: `${preset.title} refused the work. ${replyText}` };
    const apiError = await activeSession.monitor?.getLastError();
    if (apiError) return classifyApiError(apiError.status, apiError.message, preset);
    // Zero tokens means that the program's log format has changed, so fall back to the estimate.
    if (countTokens(listener.getUsage()) === 0) listener.onUsage(activeSession.usageEstimator.getUsage());
    // Some programs end their turn, without finishing the task, when a permission is denied.
    if (!wasPermissionDenied || extractAnswer(replyText) !== undefined) return { kind: 'reply', text: replyText };
    request.onMessageSent?.('follow_up', CONTINUE_PROMPT);
    return promptAgent(CONTINUE_PROMPT);
  }

  async function classifyFailure(error: unknown): Promise<TurnResult> {
    if (retryResult) return retryResult;
    if (error instanceof RequestError) {
      const { status, message } = (await activeSession?.monitor?.getLastError()) ?? toApiError(error);
      return classifyApiError(status, message, preset);
    }
    await child.stop();
    const reason = `${preset.title} ${await child.exited}: ${child.getStderr() || getErrorMessage(error)}`;
    // A failure before the session starts, such as invalid settings, would recur on retry.
    return activeSession || getTerminationSignal(child.process)
      ? { kind: 'failed', reason }
      : { kind: 'unavailable', reason };
  }

  return {
    sendPrompt: (text) => promptAgent(text).catch(classifyFailure),
    async close() {
      listener.signal.removeEventListener('abort', cancelSession);
      connection.close();
      await Promise.all([child.stop(), launchConfig.close?.()]);
    },
  };
}
