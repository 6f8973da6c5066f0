import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentMessage, AgentRequest } from '../../adapters/agent/agent.js';
import type { SessionInput } from '../../domain/run/activity-inputs.js';
import { type FeedbackMessage, getFeedbackMessages } from '../../domain/run/feedback.js';
import { toSingleLine } from '../../domain/text.js';
import { renderFeedbackSection } from '../../prompts/feedback.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import { findOpenRun } from '../runtime/open-run.js';
import type { Journal } from './journal.js';

const POLL_INTERVAL_MS = 100;
/** A stopped agent starts again after this long without new feedback. It doubles with each restart of a session. */
const INITIAL_DEBOUNCE_MS = 2000;
const MAX_DEBOUNCE_MS = 16_000;
const MAX_LOGGED_LENGTH = 120;

/** Passes feedback to one run of an agent, until `close` is called. */
export interface FeedbackDelivery extends Required<Pick<AgentRequest, 'subscribeToMessages'>> {
  /** The feedback so far, for the prompt. */
  promptSection: string;
  /** Aborted if the agent must be restarted to get new feedback. */
  restartSignal: AbortSignal;
  close(): void;
}

/** The feedback of one session. The journal records which messages its agent has seen. */
export interface FeedbackInbox {
  /** Runs `body`, and repeats it whenever it was interrupted for feedback. Its partial work is saved in between. */
  runWithRestarts<Outcome extends { kind: string }>(body: () => Promise<Outcome>): Promise<Outcome>;
  openDelivery(agent: { acceptsMessages?: boolean }): FeedbackDelivery;
}

/** `owner` is the session's task id, or `plan`. Any other owner gets no feedback. */
export function openFeedbackInbox(
  context: ActivityContext,
  input: SessionInput,
  owner: string,
  journal: Journal<unknown>,
): FeedbackInbox {
  const log = (text: string): void => context.createLogger(input.run.ticket, owner)(text);
  let taskIdsInWorktree = new Set<string>();
  let needsRestart = false;

  function listMessages(): FeedbackMessage[] {
    const run = findOpenRun(context.worker, input.run);
    // After a crash, the published state can be older than the input.
    const messages = [...(input.feedback ?? []), ...(run ? getFeedbackMessages(run, owner) : [])];
    return [...new Map(messages.map((message) => [message.id, message])).values()];
  }

  function listIntegratedTaskIds(): string[] {
    const tasks = findOpenRun(context.worker, input.run)?.tasks ?? [];
    return [
      ...tasks.filter(({ commit }) => commit !== null).map(({ id }) => id),
      ...listMessages().flatMap(({ requiredTaskIds }) => requiredTaskIds),
    ];
  }

  const isApplicable = ({ requiredTaskIds }: FeedbackMessage): boolean =>
    requiredTaskIds.every((id) => taskIdsInWorktree.has(id));

  function recordDelivery(messages: FeedbackMessage[], channel: string): void {
    const seenIds = journal.entry.seenFeedbackIds ?? [];
    const unseen = messages.filter(({ id }) => !seenIds.includes(id));
    if (unseen.length === 0) return;
    journal.write({ seenFeedbackIds: [...seenIds, ...unseen.map(({ id }) => id)] });
    for (const { text } of unseen) log(`feedback delivered ${channel}: ${toSingleLine(text, MAX_LOGGED_LENGTH)}`);
  }

  async function debounceFeedback(delayMs: number): Promise<void> {
    for (let count = -1; count !== listMessages().length; ) {
      count = listMessages().length;
      await sleep(delayMs, undefined, { signal: context.signal });
    }
  }

  return {
    async runWithRestarts(body) {
      for (let delayMs = INITIAL_DEBOUNCE_MS; ; delayMs = Math.min(delayMs * 2, MAX_DEBOUNCE_MS)) {
        needsRestart = false;
        taskIdsInWorktree = new Set(listIntegratedTaskIds());
        const outcome = await body();
        if (!needsRestart || outcome.kind !== 'interrupted') return outcome;
        await debounceFeedback(delayMs);
      }
    },

    openDelivery({ acceptsMessages }) {
      const restartController = new AbortController();
      const promptMessages = listMessages().filter(isApplicable);
      recordDelivery(promptMessages, 'in the prompt');
      let listener: ((message: AgentMessage) => void) | null = null;
      let sentMessages = promptMessages;

      function forwardNewMessages(): void {
        const messages = listMessages().filter(({ id }) => !sentMessages.some((sent) => sent.id === id));
        if (messages.length === 0) return;
        // A restart also moves the worktree to the branch's head, which has the work that a message refers to.
        if (!acceptsMessages || !messages.every(isApplicable)) {
          needsRestart = true;
          restartController.abort();
        } else if (listener) {
          sentMessages = [...sentMessages, ...messages];
          listener({
            text: renderFeedbackSection(messages.map(({ text }) => text)),
            onDelivered: () => recordDelivery(messages, 'to the running session'),
          });
        }
      }

      const timer = setInterval(() => {
        try {
          forwardNewMessages();
        } catch (error) {
          // The journal has no record of the message, so it becomes a fix task.
          context.worker.warn(error);
        }
      }, POLL_INTERVAL_MS);
      return {
        promptSection: renderFeedbackSection(promptMessages.map(({ text }) => text)),
        restartSignal: restartController.signal,
        subscribeToMessages(newListener) {
          listener = newListener;
          sentMessages = promptMessages;
          return () => {
            listener = null;
          };
        },
        close: () => clearInterval(timer),
      };
    },
  };
}
