import type { AssistantReply } from '../../../client/board/assistant.js';
import { getErrorMessage } from '../../../domain/errors.js';
import type { DraftTicket } from '../../../domain/filing/draft.js';
import { joinParagraphs } from '../../../domain/text.js';
import type { ChatLine } from '../../api.js';
import { getDraftKey } from './drafts.js';
import { createIdempotencyKey, getWorkspacePath, sendRequest } from './http.js';
import { readEntry, writeEntry } from './shared-entries.js';
import { createStore } from './store.js';

export interface Message {
  /** Also the idempotency key for requesting the reply to this message, or for filing its `tickets`. */
  key: string;
  from: 'developer' | 'agent';
  text: string;
  tickets: DraftTicket[];
  warnings: string[];
  filed: string[] | null;
}

/** A conversation, which the browser stores and its tabs share. */
export interface Chat {
  id: string;
  messages: Message[];
}

/** This tab's request for a reply. */
type ReplyRequest = { activity: string; stop(): void } | { error: string };

/** The limit of the API. */
const MAX_TURNS = 200;

/** By workspace id. */
export const replyRequests = createStore<Record<string, ReplyRequest | undefined>>({});

const setReplyRequest = (workspace: string, request?: ReplyRequest): void =>
  replyRequests.set({ ...replyRequests.get(), [workspace]: request });

export const getChatKey = (workspace: string): string => getDraftKey('chat', workspace);

export function updateMessages(workspace: string, change: (messages: Message[]) => Message[]): void {
  const { id, messages } = readEntry<Chat>(getChatKey(workspace)) ?? { id: createIdempotencyKey(), messages: [] };
  writeEntry(getChatKey(workspace), { id, messages: change(messages) });
}

export function deleteChat(workspace: string): void {
  writeEntry(getChatKey(workspace), undefined);
  setReplyRequest(workspace);
}

async function readReply(response: Response, onActivity: (text: string) => void): Promise<AssistantReply> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  // A broken connection ends the stream like a closed one, because the browser's message for it explains nothing.
  const readChunk = async (): Promise<string | undefined> => (await reader?.read().catch(() => undefined))?.value;
  for (let chunk = await readChunk(); chunk !== undefined; chunk = await readChunk()) {
    const lines = (rest + chunk).split('\n');
    rest = lines.pop() ?? '';
    for (const line of lines.map((json): ChatLine => JSON.parse(json))) {
      if ('error' in line) throw new Error(line.error);
      if ('reply' in line) return line;
      onActivity(line.activity);
    }
  }
  throw new Error('The connection to the board ended before the assistant answered.');
}

function toTurn({ from, text, tickets, filed }: Message): Pick<Message, 'from' | 'text'> {
  const drafted = tickets.length > 0 && `Drafted: ${tickets.map(({ title }) => title).join('; ')}`;
  const ids = filed?.length ? ` as ${filed.join(', ')}` : '';
  return { from, text: joinParagraphs(text, drafted, filed && `The developer filed these${ids}.`) };
}

const createMessage = (fields: Pick<Message, 'from' | 'text'> & Partial<Message>): Message => ({
  key: createIdempotencyKey(),
  tickets: [],
  warnings: [],
  filed: null,
  ...fields,
});

/** Requests the reply to the last message. If the board has already produced it, that costs nothing. */
export async function requestReply(workspace: string): Promise<void> {
  const chat = readEntry<Chat>(getChatKey(workspace));
  const key = chat?.messages.at(-1)?.key;
  if (!chat || !key) return;
  const controller = new AbortController();
  const showActivity = (activity: string): void =>
    setReplyRequest(workspace, { activity, stop: () => controller.abort() });
  const draft = chat.messages.findLast(({ tickets }) => tickets.length > 0);
  const turns = chat.messages.slice(-MAX_TURNS).map(toTurn);
  const body = { chat: chat.id, turns, current: draft && !draft.filed ? draft.tickets : [] };
  // Filing a draft changes the request, which then needs a reply of its own.
  const options = { signal: controller.signal, key: draft?.filed ? `${key}-filed` : key };
  showActivity('Thinking');
  try {
    const response = await sendRequest('POST', getWorkspacePath(workspace, 'chat'), body, options);
    const { reply, ...rest } = await readReply(response, showActivity);
    const message = createMessage({ from: 'agent', text: reply, ...rest });
    // Another tab may have added the reply, or a later message.
    updateMessages(workspace, (messages) => {
      const nextIndex = messages.findIndex((candidate) => candidate.key === key) + 1;
      const isAwaited = nextIndex > 0 && messages[nextIndex]?.from !== 'agent';
      return isAwaited ? messages.toSpliced(nextIndex, 0, message) : messages;
    });
    setReplyRequest(workspace);
  } catch (error) {
    setReplyRequest(workspace, { error: controller.signal.aborted ? 'Stopped.' : getErrorMessage(error) });
  }
}

export function sendChatMessage(workspace: string, text: string): Promise<void> {
  updateMessages(workspace, (messages) => [...messages, createMessage({ from: 'developer', text })]);
  return requestReply(workspace);
}
