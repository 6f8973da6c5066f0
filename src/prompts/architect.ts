import * as z from 'zod';
import { createPlanTicket, formatTicketBody, type Plan, type PlanTicket, TRACKS } from '../domain/plan/plan.js';
import type { PlanRevision } from '../domain/run/activity-inputs.js';
import type { TicketText } from '../domain/run/regions.js';
import { joinParagraphs, toSingleLine } from '../domain/text.js';
import { PRIORITIES } from '../domain/ticket/ticket.js';
import { createAnswerFormat, createEnumSchema, createListSchema, createTextSchema } from './answer-format.js';
import { renderRevisionSection } from './plan-revision.js';
import type { Prompt } from './prompt.js';
import {
  READ_ONLY_INSTRUCTION,
  renderGuidanceSection,
  renderRetrySection,
  renderTicketSection,
  wrapInTag,
} from './sections.js';

export const GOAL_MILESTONE = 'goal';

const idSchema = z.union([z.string(), z.number()]).transform((value) =>
  String(value)
    .trim()
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '_')
    .replace(/^_/, '')
    .slice(0, 20),
);

const ticketSchema = z.object({
  id: idSchema.optional().describe('Default: its 1-based place in this list'),
  title: createTextSchema(200).min(1).describe('One imperative sentence'),
  description: createTextSchema(20_000)
    .default('')
    .describe('Markdown: what to build and why, and what you learnt of the code'),
  acceptance_criteria: createListSchema(createTextSchema(600), 15).describe(
    'Facts that a test or a reviewer can check',
  ),
  milestone: idSchema.optional(),
  depends_on: createListSchema(idSchema, 100).describe('Ids of the tickets whose code it needs'),
  files: createListSchema(createTextSchema(300), 100).describe('Every file or folder that it will write'),
  points: z.number().positive().default(1),
  track: createEnumSchema(TRACKS).optional().catch(undefined),
  needs_person: z.boolean().default(false),
  priority: createEnumSchema(PRIORITIES).optional().catch(undefined),
});

const milestoneSchema = z.object({
  id: idSchema.optional().describe('Default: m1, m2, …'),
  title: createTextSchema(200).min(1),
  adds: createTextSchema(2000).default('').describe('What a user can do afterwards that they could not before'),
  done_when: createListSchema(createTextSchema(600), 15).describe('Facts about the whole that a reviewer can check'),
  explore: z.boolean().default(false),
});

export const breakdownSchema = z.object({
  milestones: createListSchema(milestoneSchema, 30),
  tickets: createListSchema(ticketSchema, 300),
});

function toPlanTickets(tickets: z.output<typeof ticketSchema>[], defaultMilestoneId: string): PlanTicket[] {
  return tickets.map((ticket, index) => {
    const id = ticket.id || String(index + 1);
    return createPlanTicket({
      id,
      title: toSingleLine(ticket.title),
      description: formatTicketBody(ticket.description, ticket.acceptance_criteria),
      milestone: ticket.milestone || defaultMilestoneId,
      // A dependency on itself orders nothing, and rejecting it would cost another session.
      dependsOn: [...new Set(ticket.depends_on)].filter((dependencyId) => dependencyId !== id),
      files: ticket.files.map((file) => toSingleLine(file, 300)).filter(Boolean),
      points: ticket.points,
      track: ticket.track ?? null,
      needsPerson: ticket.needs_person,
      priority: ticket.priority ?? 'medium',
    });
  });
}

export type Breakdown = Pick<Plan, 'milestones' | 'tickets'>;

export function toBreakdown(answer: z.output<typeof breakdownSchema>, defaultMilestoneId?: string): Breakdown {
  const milestones = answer.milestones.map(({ id, title, adds, done_when, explore }, index) => {
    return {
      id: id || `m${index + 1}`,
      title: toSingleLine(title),
      adds,
      doneWhen: done_when.filter(Boolean),
      explore,
    };
  });
  return { milestones, tickets: toPlanTickets(answer.tickets, milestones[0]?.id ?? defaultMilestoneId ?? 'm1') };
}

export const breakdownAnswerFormat = createAnswerFormat(breakdownSchema, toBreakdown);

const GOAL_SIZE_ERROR = 'a goal is split into 3 to 8 tickets';
export const goalAnswerFormat = createAnswerFormat(
  z.object({
    tickets: z
      .array(ticketSchema.omit({ milestone: true }))
      .min(3, GOAL_SIZE_ERROR)
      .max(8, GOAL_SIZE_ERROR),
  }),
  ({ tickets }) => toPlanTickets(tickets, GOAL_MILESTONE),
);

export const renderTicketRules = (maxPoints: number): string => `How tickets are worked:
- Each goes to a fresh coding agent in a checkout of its own. It sees the ticket and the overall plan, and cannot ask you. Its work is checked, reviewed against its acceptance criteria, and merged before the tickets that depend on it start.
- A ticket starts as soon as those in its \`depends_on\` are merged and no running one lists any of its \`files\`. Everything else runs at the same time.

What makes a good ticket:
- It is a thin vertical slice: one behaviour, through every layer that it needs, with tests that fail without it. "The schema", "the API" and "the tests" are layers, not slices. The repository works after each.
- It has at most ${maxPoints} points: 1 is a small change in one place, 3 is about all that one session does well. Split anything larger.
- It depends only on tickets whose code it needs. The longest chain sets how long the whole takes, so keep it short. Where parallel tickets meet at an interface, write its exact names and types into both.
- It lists every file that it will write, lockfiles and shared indexes too. An overlap that you miss becomes a merge conflict.
- Its description names the functions to change, the pattern to copy and the trap to avoid. Its acceptance criteria can be checked, and cover failure as well as success.
- Its \`track\` is its main concern: \`intent\` (the core flow), \`experience\` (what users see), \`data\` (what is stored), \`rules\` (permissions, validation) or \`resilience\` (failure and recovery).
- \`needs_person\` is for a decision, a credential or an act that no agent can supply. Put the exact question in the description, and let as little as possible depend on it.`;

export const MILESTONE_RULES = `What makes a good milestone:
- It is one pull request that a person reviews and can try end to end. The first is the thinnest version that works. Use as few as keep each reviewable: about 3 to 10 tickets.
- Milestones are built in order, each on the one before, so a ticket may depend on its own milestone and earlier ones only.
- An independent reviewer holds the whole milestone to its \`done_when\`. Write those as things that a user can observe.
- Work whose outcome is uncertain goes into a milestone with \`explore\` set. Nothing is built on it, and nothing outside it may depend on its tickets.`;

export interface GoalPromptInput {
  ticket: TicketText & { id: string };
  maxPoints: number;
  guidance: string[];
  revision?: PlanRevision;
  earlierAttempt: string | null;
}

export function buildGoalPrompt(input: GoalPromptInput): Prompt {
  return {
    instructions: [
      `You are the architect of a goal that is too large for one ticket. ${READ_ONLY_INSTRUCTION}`,
      'Read the code that it touches, its tests and the contributor notes. Then split it into 3 to 8 tickets that together do all that it asks and nothing more. They end as one pull request.',
      renderTicketRules(input.maxPoints),
    ],
    context: [renderTicketSection(input.ticket)],
    request: [
      renderGuidanceSection(input.guidance),
      renderRevisionSection(input.revision),
      renderRetrySection(input.earlierAttempt),
      'Answer with the tickets.',
    ],
  };
}

export function buildBreakdownPrompt(prd: string, maxPoints: number, earlierAttempt: string | null): string {
  return joinParagraphs(
    `You are the architect of the work below, which coding agents will build unattended. ${READ_ONLY_INSTRUCTION}`,
    wrapInTag('prd', prd),
    'Read the code that it touches, its tests and the contributor notes. Then cut all of its scope, and nothing beyond, into milestones and tickets. Its decisions are settled.',
    MILESTONE_RULES,
    renderTicketRules(maxPoints),
    renderRetrySection(earlierAttempt),
    'Answer with the milestones and the tickets.',
  );
}
