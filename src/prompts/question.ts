import * as z from 'zod';
import type { Question } from '../domain/task/session-outcome.js';
import { createListSchema, createTextSchema } from './answer-format.js';

/** An agent's question for the developer: a string, or an object with options and a recommendation. */
export const questionSchema = z.preprocess(
  (value) => {
    if (typeof value === 'string') return { question: value };
    const { text, recommendation, ...rest } = value as Record<string, unknown>;
    return { question: text, recommended: recommendation, ...rest };
  },
  z.object({
    question: createTextSchema(2000).default(''),
    options: createListSchema(createTextSchema(300), 6).describe('Two to four short, distinct answers'),
    recommended: createTextSchema(300).optional().describe('The option that you would choose, word for word'),
  }),
);

/** Null if `parsed` is absent or has no text. */
export function toQuestion(parsed: z.output<typeof questionSchema> | undefined): Question | null {
  return parsed?.question ? { ...parsed, recommended: parsed.recommended || null } : null;
}
