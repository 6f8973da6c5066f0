import { randomUUID, type UUID } from 'node:crypto';
import type { SDKMessage } from '@anthropic-ai/claude-agent-sdk';
import type { AgentMessage, AgentRequest } from '../agent.js';

/**
 * Tracks the messages that are sent to a running Claude. It adds one to the request that follows the next tool result.
 * If the model answers first, the message starts another turn, which has its own result.
 */
export interface MessageQueue {
  /** Reports the delivery of the sent messages that `message` lists as consumed. */
  recordMessage(message: SDKMessage): void;
  /** True if `message` is an answer that an undelivered message supersedes. */
  isSuperseded(message: SDKMessage): boolean;
  close(): void;
}

export function openMessageQueue(request: AgentRequest, send: (text: string, uuid: UUID) => void): MessageQueue {
  const undelivered = new Map<string, AgentMessage>();
  const unsubscribe = request.subscribeToMessages?.((message) => {
    const uuid = randomUUID();
    request.onMessageSent?.('feedback', message.text);
    undelivered.set(uuid, message);
    send(message.text, uuid);
  });
  return {
    recordMessage(message) {
      for (const uuid of ('user_message_uuids' in message && message.user_message_uuids) || []) {
        undelivered.get(uuid)?.onDelivered();
        undelivered.delete(uuid);
      }
    },
    // An older Claude lists no consumed messages, so it is unknown whether another result follows.
    isSuperseded: (message) =>
      message.type === 'result' &&
      !message.is_error &&
      undelivered.size > 0 &&
      message.user_message_uuids !== undefined,
    close: () => unsubscribe?.(),
  };
}
