import { createInterface } from 'node:readline';
import { recordSentImages } from '../../attachments/model-images.js';
import { getTerminationSignal } from '../../process/exit-status.js';
import type { Agent, AgentOptions } from '../agent.js';
import { classifyApiError, createLimitedResult } from '../dialogue/api-errors.js';
import { type DialogueListener, runDialogue, type TurnResult } from '../dialogue/dialogue.js';
import { createInstalledAgent } from '../dialogue/installed-agent.js';
import { parseJsonLine } from '../dialogue/json-lines.js';
import { countTokens } from '../dialogue/usage.js';
import type { ProgramLauncher } from '../launcher/program-launcher.js';
import { createOutage, findOutageCause } from '../outage.js';
import { buildCodexArguments, type CodexLaunchOptions } from './arguments.js';
import { CODEX_DESCRIPTOR } from './descriptor.js';
import { codexEventSchema, describeToolItem } from './events.js';
import { type RolloutState, tailRollout } from './rollout.js';
import { buildSandboxFlags } from './sandbox.js';

const POLL_INTERVAL_MS = 250;
/** Codex retries a failed connection without a limit, and reports each retry with this message. */
const OFFLINE_MESSAGE_PATTERN = /^Reconnecting\.\.\. waiting for network/;
const MAX_OFFLINE_MESSAGES = 2;
const HTTP_STATUS_BY_ERROR_CODE: Record<string, number> = {
  unauthorized: 401,
  internal_server_error: 500,
  server_overloaded: 529,
  rate_limit_exceeded: 429,
};

function classifyFailure(message: string, { cause, resetMs }: RolloutState): TurnResult {
  // Codex also uses this code for spent credit, which has no reset time.
  if (cause === 'usage_limit_exceeded' && (resetMs || findOutageCause({ status: 429, message }) !== 'credit'))
    return createLimitedResult(resetMs);
  const status =
    typeof cause === 'string' ? HTTP_STATUS_BY_ERROR_CODE[cause] : Object.values(cause ?? {})[0]?.http_status_code;
  return classifyApiError(status ?? undefined, message, CODEX_DESCRIPTOR);
}

/** Runs one `codex exec` process for `prompt`. Later turns resume the same thread. */
async function runTurn(
  launcher: ProgramLauncher,
  launchOptions: CodexLaunchOptions,
  prompt: string,
  listener: DialogueListener,
): Promise<TurnResult> {
  const { threadId } = launchOptions;
  listener.signal.throwIfAborted();
  let readRollout = threadId ? tailRollout(launcher.env, threadId) : (): RolloutState => ({});
  const reportUsage = (total = readRollout().usage): void => {
    if (total && countTokens(total) > countTokens(listener.getUsage())) listener.onUsage(total);
  };

  const child = await launcher.spawnProgram(buildCodexArguments(launchOptions));
  const lines = createInterface({ input: child.process.stdout });
  const stopProcess = (): void => void child.stop();
  listener.signal.addEventListener('abort', stopProcess);
  if (listener.signal.aborted) stopProcess();
  // Kill orphaned children, which could keep stdout open.
  child.exited.then(stopProcess);
  child.process.stdin.end(prompt);
  // Codex emits no event when it records a request's tokens, so poll the rollout file.
  const usageTimer = setInterval(reportUsage, POLL_INTERVAL_MS);

  const toolCallIds = new Set<string>();
  let [text, started, completed] = ['', false, false];
  let failure: string | undefined;
  let offlineCount = 0;
  try {
    for await (const line of lines) {
      const codexEvent = parseJsonLine(codexEventSchema, line);
      listener.onActivity(codexEvent?.type === 'error' ? codexEvent.message : undefined);
      const offlineMessage =
        codexEvent?.type === 'error' && OFFLINE_MESSAGE_PATTERN.test(codexEvent.message) && codexEvent.message;
      offlineCount = offlineMessage ? offlineCount + 1 : 0;
      if (offlineMessage && offlineCount >= MAX_OFFLINE_MESSAGES) {
        reportUsage();
        const cause = findOutageCause({ status: undefined, message: offlineMessage }) ?? 'service';
        return createOutage(cause, offlineMessage, CODEX_DESCRIPTOR);
      }
      if (codexEvent?.type === 'thread.started') {
        started = true;
        listener.onConversationStarted(codexEvent.thread_id);
        recordSentImages(launchOptions.imageSender, codexEvent.thread_id);
        if (codexEvent.thread_id !== threadId) readRollout = tailRollout(launcher.env, codexEvent.thread_id);
      }
      if (codexEvent?.type === 'turn.failed') failure = codexEvent.error.message;
      completed ||= codexEvent?.type === 'turn.completed';
      // The usage in `turn.completed` is cumulative for the thread.
      reportUsage(codexEvent?.type === 'turn.completed' ? codexEvent.usage : undefined);
      if (!codexEvent || !('item' in codexEvent)) continue;
      const { item } = codexEvent;
      const callDescription = describeToolItem(item);
      if (item.type === 'agent_message' && codexEvent.type === 'item.completed') {
        text = item.text ?? '';
        listener.onActivity(text);
      } else if (callDescription && !toolCallIds.has(item.id)) {
        toolCallIds.add(item.id);
        listener.onActivity(callDescription);
        listener.onToolCall();
      }
    }
    const exitDescription = await child.exited;
    // Stop polling now, so that this thread's tokens are not attributed to a replacement thread.
    clearInterval(usageTimer);
    reportUsage();
    if (completed) return { kind: 'reply', text };
    if (failure) return classifyFailure(failure, readRollout());
    // The thread could not be resumed, so start a new one.
    if (threadId && !started && !listener.signal.aborted) {
      listener.onConversationStarted(null);
      return await runTurn(launcher, { ...launchOptions, threadId: null }, prompt, listener);
    }
    const reason = `Codex ${exitDescription}: ${child.getStderr() || 'it gave no reason'}`;
    // A failure before the thread starts, such as invalid settings, would recur on retry.
    return started || getTerminationSignal(child.process)
      ? { kind: 'failed', reason }
      : { kind: 'unavailable', reason };
  } finally {
    clearInterval(usageTimer);
    listener.signal.removeEventListener('abort', stopProcess);
    await child.stop();
  }
}

/** Creates an agent that runs the installed Codex CLI through `codex exec --json`. */
export function createCodexAgent(options: AgentOptions): Agent {
  const { model, price } = options;
  return createInstalledAgent(CODEX_DESCRIPTOR, options, async (launcher, request) => {
    const flags = await buildSandboxFlags(launcher, request);
    return runDialogue(request, price, launcher, (listener) => ({
      sendPrompt: (prompt) =>
        runTurn(
          launcher,
          { model, flags, threadId: listener.getConversationId(), imageSender: request },
          prompt,
          listener,
        ),
      close: async () => {},
    }));
  });
}
