import { UserError } from '../../domain/errors.js';
import type { DraftTicket } from '../../domain/filing/draft.js';
import type { ChatAnswer } from '../../prompts/chat.js';
import type { ConversationTurn } from '../../prompts/draft.js';
import { type Drafter, openDrafter } from '../filings/drafter.js';
import { formatDraftText } from '../filings/drafts.js';
import type { Feed } from './feed.js';

/** The page stores the conversation and sends all of it with each request. */
export interface AssistantRequest {
  chat: string;
  turns: ConversationTurn[];
  current: DraftTicket[];
}

export type AssistantReply = ChatAnswer & { warnings: string[] };

export interface Assistant {
  ask(feed: Feed, question: AssistantRequest, onActivity: (text: string) => void): Promise<AssistantReply>;
  /** Stops the agent of `chat`. */
  endChat(chat: string): Promise<void>;
  close(): Promise<void>;
}

/** How long an idle agent session is kept, so that the next turn can reuse its context. */
const IDLE_TIMEOUT_MS = 300_000;
const MAX_CARDS = 60;

export function createAssistant(): Assistant {
  const chats = new Map<string, { drafter: Drafter; idle: NodeJS.Timeout | null }>();

  async function endChat(chat: string): Promise<void> {
    const existing = chats.get(chat);
    chats.delete(chat);
    clearTimeout(existing?.idle ?? undefined);
    await existing?.drafter.close().catch(() => {});
  }

  return {
    endChat,
    close: async () => void (await Promise.all([...chats.keys()].map(endChat))),
    async ask(feed, { chat, turns, current }, onActivity) {
      const existing = chats.get(chat);
      if (existing && !existing.idle)
        throw new UserError('busy', 'The assistant is still answering your last message.');
      clearTimeout(existing?.idle ?? undefined);
      const drafter = existing?.drafter ?? openDrafter(feed.context, false, 'assistant');
      chats.set(chat, { drafter, idle: null });
      const isCurrent = (): boolean => chats.get(chat)?.drafter === drafter;
      const endIfCurrent = (): void => void (isCurrent() && endChat(chat));
      feed.context.signal?.addEventListener('abort', endIfCurrent);
      try {
        await drafter.prepare();
        if (!isCurrent()) throw new UserError('stopped', 'The assistant was stopped.');
        const started = [...feed.cards.values()].filter(({ since }) => since);
        const cards = started.sort((a, b) => Number(b.open) - Number(a.open)).slice(0, MAX_CARDS);
        const conversation = { turns, cards, current: current.length > 0 ? formatDraftText(current) : null };
        const answer = await drafter.chat(conversation, onActivity);
        return { ...answer, warnings: drafter.getDuplicateWarnings(answer.tickets) };
      } catch (error) {
        throw isCurrent() ? error : new UserError('stopped', 'The assistant was stopped.');
      } finally {
        feed.context.signal?.removeEventListener('abort', endIfCurrent);
        if (isCurrent()) chats.set(chat, { drafter, idle: setTimeout(endChat, IDLE_TIMEOUT_MS, chat) });
      }
    },
  };
}
