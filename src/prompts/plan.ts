import * as z from 'zod';
import { findCycle } from '../domain/graph.js';
import type { PlanRevision } from '../domain/run/activity-inputs.js';
import type { TicketText } from '../domain/run/regions.js';
import type { PlanResult } from '../domain/task/session-outcome.js';
import { limitPlanSize } from '../domain/task/shorten-brief.js';
import { MAX_TASKS, type PlannedTask } from '../domain/task/task.js';
import { formatList, joinParagraphs } from '../domain/text.js';
import { createAnswerFormat, createListSchema, createTextSchema } from './answer-format.js';
import { renderBlockersSection, renderLessonsSection, type TicketKnowledge } from './knowledge.js';
import { renderRevisionSection } from './plan-revision.js';
import type { Prompt } from './prompt.js';
import { questionSchema, toQuestion } from './question.js';
import {
  READ_ONLY_INSTRUCTION,
  renderChecksSection,
  renderGuidanceSection,
  renderRetrySection,
  renderTicketSection,
  wrapInTag,
} from './sections.js';

const subtaskSchema = z.object({
  goal: createTextSchema(2000).min(1).describe('One imperative sentence, fit to be a commit subject'),
  depends_on: createListSchema(z.coerce.number<number>().int(), MAX_TASKS).describe(
    '1-based places of the sub-tasks that it needs',
  ),
  files: createListSchema(createTextSchema(300), 100).describe(
    'Every file or folder that it will write, relative to the repository root',
  ),
  definition_of_done: createListSchema(createTextSchema(600), 12).describe('Facts that can be checked'),
  test_plan: createListSchema(createTextSchema(600), 12).describe('Tests to add, and commands that show that it works'),
  notes: createTextSchema(6000)
    .default('')
    .describe('What you learnt that its builder would otherwise have to find out again'),
});

function findDependencyError(subtasks: z.output<typeof subtaskSchema>[]): string | null {
  for (const [index, { depends_on }] of subtasks.entries()) {
    const invalidPosition = depends_on.find((position) => position < 1 || position > subtasks.length);
    if (invalidPosition !== undefined)
      return `sub-task ${index + 1} depends on ${invalidPosition}, but positions are from 1 to ${subtasks.length}`;
  }
  const cycle = findCycle(
    new Map(subtasks.map(({ depends_on }, index) => [String(index + 1), depends_on.map(String)])),
  );
  return cycle && `the dependencies form a cycle (${cycle.join(' needs ')})`;
}

const toPlannedTask = (subtask: z.output<typeof subtaskSchema>): PlannedTask => ({
  goal: subtask.goal,
  dependsOn: subtask.depends_on,
  files: subtask.files.filter(Boolean),
  definitionOfDone: subtask.definition_of_done,
  testPlan: subtask.test_plan,
  notes: subtask.notes,
});

const createPlanAnswerFormat = (minSubtaskCount: number) =>
  createAnswerFormat(
    z
      .object({
        subtasks: z.array(subtaskSchema).max(MAX_TASKS).optional(),
        question: questionSchema
          .optional()
          .describe('Only in place of sub-tasks: a choice that the developer must make'),
        declined_reason: createTextSchema(4000)
          .optional()
          .describe('Only in place of sub-tasks: the evidence that the ticket is already done, or cannot be done here'),
      })
      .superRefine(({ subtasks, question, declined_reason }, context) => {
        if (question?.question || declined_reason) return;
        const message =
          subtasks && subtasks.length >= minSubtaskCount ? findDependencyError(subtasks) : 'the plan has no sub-tasks';
        if (message) context.addIssue({ code: 'custom', path: ['subtasks'], message });
      }),
    (answer): PlanResult => {
      // An objection outranks any sub-tasks beside it, so that no session is paid for a plan that its author doubts.
      const question = toQuestion(answer.question);
      if (question) return { kind: 'asked', question };
      if (answer.declined_reason) return { kind: 'declined', reason: answer.declined_reason };
      return { kind: 'planned', tasks: limitPlanSize((answer.subtasks ?? []).map(toPlannedTask)) };
    },
  );

export const planAnswerFormat = createPlanAnswerFormat(1);
/** Allows an empty plan, because the work already on the branch may be sufficient. */
export const replanAnswerFormat = createPlanAnswerFormat(0);

export interface PlanPromptInput extends Partial<TicketKnowledge> {
  ticket: TicketText & { id: string };
  /** Work that is already on the branch. */
  finishedWork: string[];
  supersededText: TicketText | null;
  revision?: PlanRevision;
  checks: string[];
  guidance: string[];
  earlierAttempt: string | null;
}

const PLAN_INSTRUCTIONS = `Read the code that the ticket touches, its tests, and the repository's contributor notes. Then size the work: most tickets are one sub-task.

How your plan will be used:
- Each sub-task is one paid agent session in a checkout of its own, and becomes one commit. It may be you, or an agent that sees only the ticket, its brief and short logs from finished sub-tasks, and that cannot ask you.
- A sub-task starts as soon as those in its \`depends_on\` are integrated and no running one lists any of its \`files\`. Everything else runs at the same time.

What makes a good plan:
- One sub-task for anything that one session can finish, which is up to several hundred changed lines in any number of files. Split only where each part is large and they can run side by side, or where the whole is beyond one session. Never split by layer, or into small steps that follow one another.
- A sub-task carries its own tests and documentation, and leaves the repository working. Make none just for tests, documentation, reading or reviewing.
- For each change of behaviour, name in \`test_plan\` a test that fails without it: the new and edited tests will be run against the base's source. The checks run in a fresh checkout, so dependencies must be declared and ignored files do not count.
- List a dependency only where one sub-task needs another's code to exist. If parallel sub-tasks meet at an interface, write its exact names and types into the notes of both.
- List every file that a sub-task will create or change, lockfiles and shared indexes too. An overlap that you miss becomes a merge conflict, and many unlisted files are reported as stray.
- Put in the notes what you learnt: the functions to change, the pattern to copy, the trap to avoid.
- Cover every acceptance criterion and nothing beyond the ticket. Where it is silent, choose what fits the code, and say so in the notes.

Two rare answers replace the sub-tasks. Each stops the work until the developer responds, so read the code first:
- \`question\`, with options and your recommendation: only if the ticket has readings that lead to different work, the code does not decide between them, and a wrong guess would waste most of the work. Never ask what the developer has answered.
- \`declined_reason\`: only if every criterion is already met (name the files, lines and tests), or the code to change is not in this repository (say what you searched for). A ticket that is hard, vague or partly done gets a plan, as does one that the developer asks for anyway.`;

export function buildPlanPrompt(input: PlanPromptInput): Prompt {
  const { ticket, finishedWork, supersededText, checks } = input;
  return {
    instructions: [
      `You are planning one ticket for coding agents that will work unattended. ${READ_ONLY_INSTRUCTION}`,
      PLAN_INSTRUCTIONS,
    ],
    context: [
      renderChecksSection(checks),
      renderLessonsSection(input.lessons),
      renderTicketSection(ticket),
      renderBlockersSection(input.blockers),
    ],
    request: [
      supersededText && 'The ticket was edited after work began. This is what it said before:',
      supersededText && wrapInTag('earlier_ticket', joinParagraphs(supersededText.title, supersededText.description)),
      finishedWork.length > 0 &&
        joinParagraphs(
          'The work below is already in the code that you see. Plan only what is still missing, and the undoing of anything that the ticket has stopped asking for. If nothing is, answer with an empty list.',
          wrapInTag('finished_work', formatList(finishedWork)),
        ),
      renderGuidanceSection(input.guidance),
      renderRevisionSection(input.revision),
      renderRetrySection(input.earlierAttempt),
      'Answer with the sub-tasks. Only read for now: do not start on them, and ask for no approval.',
    ],
  };
}
