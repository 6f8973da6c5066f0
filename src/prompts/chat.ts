import type { Card } from '../domain/board/card.js';
import type { DraftTicket } from '../domain/filing/draft.js';
import { formatList, formatUsd, joinParagraphs, toSingleLine } from '../domain/text.js';
import type { Ticket } from '../domain/ticket/ticket.js';
import { createAnswerFormat, createTextSchema } from './answer-format.js';
import { buildDraftPrompt, type ConversationTurn, draftSchema, toDraftAnswer } from './draft.js';
import { wrapInTag } from './sections.js';

export interface ChatContext {
  /** The first and last turns are the developer's. */
  turns: ConversationTurn[];
  /** The tickets last proposed, unless they have been filed. */
  current: string | null;
  /** The cards of tickets that have a run. */
  cards: Card[];
}

export interface ChatAnswer {
  reply: string;
  tickets: DraftTicket[];
}

export const chatAnswerFormat = createAnswerFormat(
  draftSchema
    .extend({
      reply: createTextSchema(8000).default('').describe('What you say to the developer, in short plain paragraphs'),
    })
    .refine(({ reply, questions, tickets }) => reply.length + questions.length + tickets.length > 0, 'it says nothing'),
  (answer): ChatAnswer => ({
    reply: joinParagraphs(answer.reply, formatList(answer.questions)),
    tickets: toDraftAnswer(answer).tickets,
  }),
);

const CHAT_INSTRUCTIONS = `This conversation is in the chat panel of the developer's ticket board, so not every message is a request for tickets. When they ask about the code or the board, or want to think an idea through, answer in \`reply\` with what you found, the options and the one you would choose, and draft nothing. Draft tickets once they ask for work to be done. You cannot file, start or stop anything: they file a draft with a click.`;

function describeCard({ id, title, column, costUsd, costEstimated, waitsFor }: Card): string {
  return `${id} (${column}, ${formatUsd(costUsd, costEstimated)}): ${toSingleLine(title, 120)}${waitsFor ? `. Waits: ${waitsFor}` : ''}`;
}

export function buildChatPrompt(
  { turns, current, cards }: ChatContext,
  open: Ticket[],
  earlierAttempt: string | null,
): string {
  const [first, ...rest] = turns;
  return joinParagraphs(
    buildDraftPrompt({
      prose: first?.text ?? '',
      turns: rest,
      current,
      open,
      type: null,
      mayAsk: true,
      earlierAttempt,
    }),
    wrapInTag('board', formatList(cards.map(describeCard))),
    CHAT_INSTRUCTIONS,
  );
}
