import type { AttachmentFile } from '../../adapters/attachments/source.js';
import { openTracker } from '../../adapters/tracker/index.js';
import { type DraftTicket, findSimilarTickets } from '../../domain/filing/draft.js';
import type { SpendingActivity } from '../../domain/spending/ledger.js';
import { toSingleLine } from '../../domain/text.js';
import type { Ticket, TrackerKind } from '../../domain/ticket/ticket.js';
import { buildChatPrompt, type ChatAnswer, type ChatContext, chatAnswerFormat } from '../../prompts/chat.js';
import { buildDraftPrompt, type DraftAnswer, draftAnswerFormat } from '../../prompts/draft.js';
import { assertNotAgent, type ClientContext } from '../context.js';
import { openReadOnlyAgent } from '../read-only-agent.js';
import { assertWorkAllowed, type ClientSession, openSession, requireAgents } from '../session.js';
import type { Draft } from './drafts.js';
import { resolveDraftReferences } from './operations.js';

export interface Drafter {
  tracker: TrackerKind;
  /** Checks the tracker and the agent before any input or cost. Returns the errors of unreadable tickets. */
  prepare(): Promise<string[]>;
  /** Gives `files` to the agent's later turns. */
  attach(files: AttachmentFile[]): Promise<void>;
  /** Runs one agent turn, which returns either questions or valid tickets. */
  draftTickets(
    draft: Draft,
    current: string | null,
    options: { mayAsk: boolean; onActivity(text: string): void },
  ): Promise<DraftAnswer>;
  /** Runs one turn of the board's assistant, whose answer may contain no tickets. */
  chat(conversation: ChatContext, onActivity: (text: string) => void): Promise<ChatAnswer>;
  validateTickets(tickets: DraftTicket[]): Promise<string | null>;
  getDuplicateWarnings(tickets: DraftTicket[]): string[];
  getCostUsd(): number;
  close(): Promise<void>;
}

/** If `isDryRun` is true, the drafter writes no tracker cache. Its cost is recorded in any case. */
export function openDrafter(context: ClientContext, isDryRun: boolean, activity: SpendingActivity = 'push'): Drafter {
  assertNotAgent(context.env);
  const baseSession = openSession(context);
  const agent = openReadOnlyAgent(baseSession, activity);
  const { workspace, trackerKind, config } = baseSession;
  const session: ClientSession = isDryRun
    ? { ...baseSession, openTracker: () => openTracker(trackerKind, { ...workspace, dir: agent.dir }, config) }
    : baseSession;
  let openTickets: Ticket[] = [];

  const validateTickets: Drafter['validateTickets'] = async (tickets) => {
    const result = await resolveDraftReferences(session, tickets, openTickets);
    return 'error' in result ? result.error : null;
  };
  return {
    tracker: trackerKind,
    validateTickets,
    attach: agent.attach,
    getCostUsd: agent.getCostUsd,
    async prepare() {
      await assertWorkAllowed(config);
      const [backlog] = await Promise.all([
        session.openTracker().then((tracker) => tracker.listBacklog()),
        requireAgents(session, ['draft']),
      ]);
      openTickets = backlog.tickets;
      return backlog.problems;
    },
    async draftTickets({ prose, turns, type }, current, { mayAsk, onActivity }) {
      const answer = await agent.ask<DraftAnswer>({
        role: 'draft',
        format: draftAnswerFormat,
        buildPrompt: (earlierAttempt) =>
          buildDraftPrompt({ prose, turns, type, current, open: openTickets, mayAsk, earlierAttempt }),
        validate({ tickets }) {
          if (tickets.length > 0) return validateTickets(tickets);
          return mayAsk ? null : 'It asked questions, and nobody is there to answer them.';
        },
        onActivity,
      });
      return { ...answer, tickets: answer.tickets.map((ticket) => ({ ...ticket, type: type ?? ticket.type })) };
    },
    chat: (conversation, onActivity) =>
      agent.ask<ChatAnswer>({
        role: 'draft',
        format: chatAnswerFormat,
        buildPrompt: (earlierAttempt) => buildChatPrompt(conversation, openTickets, earlierAttempt),
        validate: ({ tickets }) => (tickets.length > 0 ? validateTickets(tickets) : null),
        onActivity,
      }),
    getDuplicateWarnings: (tickets) =>
      tickets.flatMap(({ title }) =>
        findSimilarTickets(title, openTickets)
          .slice(0, 3)
          .map(
            (other) =>
              `"${title}" looks like a duplicate of the open ticket ${other.id}, "${toSingleLine(other.title)}".`,
          ),
      ),
    close: agent.close,
  };
}
