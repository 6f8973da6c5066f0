import * as z from 'zod';
import {
  type DraftTicket,
  findSimilarTickets,
  MAX_DRAFT_DESCRIPTION_LENGTH,
  MAX_TITLE_LENGTH,
} from '../domain/filing/draft.js';
import { formatList, joinParagraphs, toSingleLine } from '../domain/text.js';
import { PRIORITIES, TICKET_TYPES, type Ticket, type TicketType } from '../domain/ticket/ticket.js';
import { createAnswerFormat, createEnumSchema, createListSchema, createTextSchema } from './answer-format.js';
import { READ_ONLY_INSTRUCTION, renderRetrySection, wrapInTag } from './sections.js';

const referencesSchema = createListSchema(z.union([z.string(), z.int()]), 50);

const ticketSchema = z.object({
  title: createTextSchema(MAX_TITLE_LENGTH)
    .min(1)
    .describe('Imperative, and specific enough to tell from its neighbours'),
  description: createTextSchema(MAX_DRAFT_DESCRIPTION_LENGTH).default('').describe('Markdown, under the four headings'),
  priority: createEnumSchema(PRIORITIES).default('medium').catch('medium'),
  type: createEnumSchema(TICKET_TYPES).default('standard').catch('standard'),
  labels: createListSchema(createTextSchema(60), 10).describe(
    'Only labels that the backlog already uses, or that the developer names',
  ),
  estimate: z
    .number()
    .min(0)
    .optional()
    .catch(undefined)
    .describe('Points: 1 is trivial, 3 a few hours for a person, 8 days'),
  project: createTextSchema(200).optional().describe('Only if the developer names one'),
  blocked_by: referencesSchema.describe(
    'Tickets that must be merged first: a 1-based place in this list, or an existing id',
  ),
  blocks: referencesSchema.describe('Existing tickets, or places in this list, that must wait for this one'),
});

export interface DraftAnswer {
  questions: string[];
  tickets: DraftTicket[];
}

export const draftSchema = z.object({
  questions: createListSchema(createTextSchema(1000), 6).describe(
    'Only what you cannot settle by reading. Leave empty when you draft',
  ),
  tickets: z.array(ticketSchema).default([]),
});

export function toDraftAnswer({ questions, tickets }: z.output<typeof draftSchema>): DraftAnswer {
  return {
    questions,
    tickets: tickets.map(({ blocked_by, blocks, estimate, project, title, ...rest }) => ({
      ...rest,
      title: toSingleLine(title, MAX_TITLE_LENGTH),
      labels: rest.labels.filter(Boolean),
      estimate: estimate ?? null,
      project: project || null,
      blockedBy: blocked_by.map((reference) => String(reference).trim()),
      blocks: blocks.map((reference) => String(reference).trim()),
    })),
  };
}

export const draftAnswerFormat = createAnswerFormat(
  draftSchema.refine(
    ({ questions, tickets }) => questions.length + tickets.length > 0,
    'it has neither questions nor tickets',
  ),
  toDraftAnswer,
);

export interface ConversationTurn {
  from: 'developer' | 'agent';
  text: string;
}

export interface DraftPromptInput {
  prose: string;
  turns: ConversationTurn[];
  /** The draft as the developer last saw or edited it. */
  current: string | null;
  open: Ticket[];
  type: TicketType | null;
  mayAsk: boolean;
  earlierAttempt: string | null;
}

const MAX_LISTED_TICKETS = 150;

/** Lists at most `MAX_LISTED_TICKETS`: those that `prose` mentions, then similar ones, then the newest. */
function renderBacklogSection(prose: string, open: Ticket[]): string {
  const mentionedIds = new Set(prose.toUpperCase().match(/[\w-]+/g));
  const candidates =
    open.length <= MAX_LISTED_TICKETS
      ? open
      : [
          ...open.filter(({ id }) => mentionedIds.has(id.toUpperCase())),
          ...findSimilarTickets(prose.slice(0, 2000), open, 0.01),
          ...open.toReversed(),
        ];
  const listed = [...new Set(candidates)].slice(0, MAX_LISTED_TICKETS);
  const rows = listed.map(
    ({ id, title, labels }) =>
      `${id}: ${toSingleLine(title, 120)}${labels.length > 0 ? ` [${labels.join(', ')}]` : ''}`,
  );
  return wrapInTag(
    'open_tickets',
    joinParagraphs(formatList(rows), open.length > listed.length && `… and ${open.length - listed.length} more.`),
  );
}

const DRAFT_INSTRUCTIONS = `Coding agents will build each ticket unattended, from its text and the repository alone. What a ticket leaves unclear comes back as a pull request that is confidently wrong. So read the code first, and make sure that you know five things:
1. The problem: what happens now, and why that matters.
2. Acceptance criteria that someone could check by running or reading something.
3. Where to look: the real files and functions, which you have opened.
4. What is out of scope.
5. Whether it is one ticket. One ticket is one pull request that a person can review in a sitting. Split only when the parts could be merged apart, since each ticket is cut into sub-tasks later anyway.

Write each description under the headings "## Problem", "## Acceptance criteria", "## Where to look" and "## Out of scope". Say what must be true, and leave the design to the builder unless the developer chose one. Keep the developer's own details, such as names, numbers and error messages, word for word, and add no requirement that they did not ask for.

Ordering counts only in \`blocked_by\` and \`blocks\`; in prose nothing reads it. Use type \`quick\`, which skips the paid planning session, whenever one agent can build the ticket in one session from what you wrote: a fix, a documentation change, or a feature of up to about 200 lines whose files you have named. Use \`standard\` for larger work, or where the design is open. The priority is \`medium\` unless the developer's words say otherwise.`;

const QUESTION_INSTRUCTIONS = `If one of the five is missing, the code cannot tell you, and a wrong guess would matter, answer with \`questions\` and no tickets: three at most, each answerable in a line, with the likely answer offered. Never ask what you could look up, or what was already answered. If the request repeats an open ticket, ask about that. Otherwise draft now.`;

const NON_INTERACTIVE_INSTRUCTIONS = `Nobody is there to ask, so answer with \`tickets\`. Where something is missing, take the narrowest sensible reading, and list it under a fifth heading, "## Assumptions".`;

export function buildDraftPrompt(input: DraftPromptInput): string {
  const renderedTurns = input.turns.map(({ from, text }) =>
    wrapInTag(from === 'agent' ? 'you_asked' : 'developer', text),
  );
  return joinParagraphs(
    `You are turning a developer's request into tickets. ${READ_ONLY_INSTRUCTION}`,
    wrapInTag('request', input.prose),
    ...renderedTurns,
    input.current &&
      'This is the present draft, with any edits that the developer made. Change what their last message asks for, keep the rest, and answer with the whole of it.',
    wrapInTag('draft', input.current),
    renderBacklogSection(input.prose, input.open),
    DRAFT_INSTRUCTIONS,
    input.type && `The developer has set the type to \`${input.type}\`.`,
    input.mayAsk ? QUESTION_INSTRUCTIONS : NON_INTERACTIVE_INSTRUCTIONS,
    renderRetrySection(input.earlierAttempt),
  );
}
