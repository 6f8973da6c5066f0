import * as z from 'zod';
import type { Plan } from '../domain/plan/plan.js';
import { formatList, joinParagraphs } from '../domain/text.js';
import { createAnswerFormat, createListSchema, createTextSchema } from './answer-format.js';
import { breakdownSchema, MILESTONE_RULES, renderTicketRules, toBreakdown } from './architect.js';
import { READ_ONLY_INSTRUCTION, renderRetrySection, wrapInTag } from './sections.js';

export interface Critique {
  findings: { summary: string; fixed: boolean }[];
  /** The plan with the critic's fixes applied. */
  plan: Plan;
}

const critiqueSchema = z.object({
  findings: createListSchema(
    z.object({ summary: createTextSchema(1000).min(1), fixed: z.boolean().default(false) }),
    40,
  ),
  prd: createTextSchema(60_000).optional().describe('The whole PRD, only if it changes'),
  milestones: breakdownSchema.shape.milestones.describe('All milestones in order, only if any changes'),
  tickets: breakdownSchema.shape.tickets.describe('New and changed tickets, each whole and with its id'),
  remove: createListSchema(z.coerce.string<string>(), 300).describe('Ids of tickets to delete'),
});

/** The answer contains only changes, which are merged into `plan`. This keeps the output small for a large plan. */
export function createCritiqueAnswerFormat(
  plan: Plan,
): ReturnType<typeof createAnswerFormat<typeof critiqueSchema, Critique>> {
  const schemaWithIds = critiqueSchema.refine(
    ({ tickets }) => tickets.every(({ id }) => id),
    'every ticket needs its id',
  );
  return createAnswerFormat(schemaWithIds, (answer): Critique => {
    const { milestones, tickets } = toBreakdown(answer, plan.milestones[0]?.id);
    const revised = plan.tickets.map((original) => {
      const index = tickets.findIndex(({ id }) => id === original.id);
      const [updated, rawTicket] = [tickets[index], answer.tickets[index]];
      if (!updated || !rawTicket) return original;
      const preservedFields = {
        status: original.status,
        type: original.type,
        labels: original.labels,
        priority: rawTicket.priority ?? original.priority,
      };
      return {
        ...updated,
        ...preservedFields,
        milestone: rawTicket.milestone ?? original.milestone,
        description: updated.description || original.description,
      };
    });
    const added = tickets.filter(({ id }) => !plan.tickets.some((original) => original.id === id));
    return {
      findings: answer.findings,
      plan: {
        ...plan,
        prd: answer.prd || plan.prd,
        milestones: milestones.length > 0 ? milestones : plan.milestones,
        tickets: [...revised, ...added].filter(({ id }) => !answer.remove.includes(id)),
      },
    };
  });
}

export interface CriticPromptInput {
  /** File contents by file name. */
  files: Map<string, string>;
  validationErrors: string[];
  /** Ids of tickets that are in progress or finished. */
  started: string[];
  maxPoints: number;
  earlierAttempt: string | null;
}

const CRITIC_INSTRUCTIONS = `Check the plan against the code, not only against itself:
1. Coverage: every part of the PRD's scope has a ticket, every ticket serves the scope, and each milestone's tickets add up to its \`done_when\`.
2. Truth: the files, functions and behaviour that tickets speak of exist as they say.
3. Order: no ticket needs code from one that it does not depend on, and no dependency is needless.
4. What is usually forgotten: migration of existing data, permissions, failure paths, compatibility, documentation.
5. Decisions that an agent would have to guess at. Settle them from the PRD and the code, or mark the ticket \`needs_person\`.

Fix what you can, with the smallest change that does it. Report each finding, and leave \`fixed\` false where only the developer can decide. Do not reword what is sound: no findings is a good answer for a good plan.`;

export function buildCriticPrompt({
  files,
  validationErrors,
  started,
  maxPoints,
  earlierAttempt,
}: CriticPromptInput): string {
  return joinParagraphs(
    `You are a principal engineer, reviewing a plan before coding agents build it unattended. ${READ_ONLY_INSTRUCTION} A ticket’s id is the name of its file.`,
    ...[...files].map(([name, text]) => wrapInTag('file', `${name}\n\n${text}`)),
    validationErrors.length > 0 && `The plan cannot run until these are fixed:\n${formatList(validationErrors)}`,
    started.length > 0 && `These tickets have started. Leave them as they are: ${started.join(', ')}.`,
    MILESTONE_RULES,
    renderTicketRules(maxPoints),
    CRITIC_INSTRUCTIONS,
    renderRetrySection(earlierAttempt),
    'Answer with your findings and only what changes.',
  );
}
