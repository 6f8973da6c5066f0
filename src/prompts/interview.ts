import * as z from 'zod';
import { formatList, formatSection, joinParagraphs, toSingleLine } from '../domain/text.js';
import { createAnswerFormat, createListSchema, createTextSchema } from './answer-format.js';
import { READ_ONLY_INSTRUCTION, renderRetrySection, wrapInTag } from './sections.js';

const createItemListSchema = (description: string) =>
  createListSchema(createTextSchema(1500), 40).describe(description);

const prdSchema = z.object({
  title: createTextSchema(200).min(1),
  problem: createTextSchema(6000).default('').describe('Who needs this and why, and how things stand today'),
  scope: createItemListSchema('What will be true afterwards'),
  out_of_scope: createItemListSchema('What a reader might expect, and will not get'),
  decisions: createItemListSchema('Each with its reason, and the alternative that it rules out'),
  assumptions: createItemListSchema('What you took to be true without being told'),
  validation: createItemListSchema('How a person will know that it works'),
});

export interface InterviewTurn {
  questions: string[];
  prd: { title: string; text: string } | null;
}

export const interviewAnswerFormat = createAnswerFormat(
  z
    .object({ questions: createListSchema(createTextSchema(1000), 5), prd: prdSchema.optional() })
    .refine((answer) => answer.prd || answer.questions.length > 0, 'give either questions or a prd'),
  ({ questions, prd }): InterviewTurn => {
    if (!prd) return { questions, prd: null };
    const text = joinParagraphs(
      `# ${toSingleLine(prd.title)}`,
      prd.problem,
      formatSection('Scope', formatList(prd.scope)),
      formatSection('Out of scope', formatList(prd.out_of_scope)),
      formatSection('Decisions', formatList(prd.decisions)),
      formatSection('Assumptions', formatList(prd.assumptions)),
      formatSection('Validation', formatList(prd.validation)),
    );
    return { questions: [], prd: { title: toSingleLine(prd.title), text } };
  },
);

export interface InterviewPromptInput {
  /** The idea, and every question and answer since. */
  transcript: string;
  /** The PRD that is being revised. */
  prd: string;
  mayAsk: boolean;
  earlierAttempt: string | null;
}

const QUESTION_INSTRUCTIONS = `Stress-test the idea before anything is written. Look for the assumption that would cost most if it were wrong: who it is for, what is left out, what happens on failure, what existing data and users need, and how success will be seen.
- Ask nothing that the code can tell you, and nothing whose answer would not change the plan.
- Ask at most three questions a turn, the weightiest first. Give each your recommended answer, so that "yes" is a full reply.
- When what is left is detail that a good engineer would settle alone, stop asking and write the PRD.`;

export function buildInterviewPrompt({
  transcript,
  prd: currentPrd,
  mayAsk,
  earlierAttempt,
}: InterviewPromptInput): string {
  return joinParagraphs(
    `You are a product-minded principal engineer, turning a developer’s idea into a PRD that coding agents will build from. ${READ_ONLY_INSTRUCTION} Read the parts that the idea touches first.`,
    wrapInTag('conversation', transcript),
    currentPrd && 'Revise this PRD in the light of the conversation, and keep what still holds:',
    wrapInTag('prd', currentPrd),
    mayAsk
      ? QUESTION_INSTRUCTIONS
      : 'Nobody will answer questions now. Write the PRD, and list what you had to assume.',
    'The PRD is read by agents who saw none of this conversation. Make it short and definite, use the names that the code uses, and leave no choice open that two of them could make differently.',
    renderRetrySection(earlierAttempt),
    `Answer with ${mayAsk ? 'either `questions` or ' : ''}\`prd\`.`,
  );
}
