import type { AnswerFormat } from './answer-format.js';
import { replanAnswerFormat } from './plan.js';
import { workAnswerFormat } from './work.js';

const getProperties = ({ schema }: AnswerFormat<unknown>): object => Object(schema.properties);

function describeFields(format: AnswerFormat<unknown>): string {
  return Object.keys(getProperties(format)).join(', ');
}

/**
 * Accepts the answers of both a planner and a builder. An answer schema is part of the prefix that a model caches, so a
 * builder that continued the planner's conversation under another schema would pay for all of it again.
 */
export const PLAN_AND_WORK_SCHEMA: Record<string, unknown> = {
  type: 'object',
  description: `When asked to plan, use only: ${describeFields(replanAnswerFormat)}. When given a brief, use only: ${describeFields(workAnswerFormat)}.`,
  properties: { ...getProperties(replanAnswerFormat), ...getProperties(workAnswerFormat) },
};
