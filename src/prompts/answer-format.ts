import * as z from 'zod';
import { stripControlCharacters, truncate } from '../domain/text.js';

// Answers are parsed leniently, so that a paid session is not discarded because of a null or a missing array.

/** A string that is stripped of terminal control sequences and truncated to `max` characters. */
export const createTextSchema = (max: number) =>
  z.string().overwrite((text) => truncate(stripControlCharacters(text).trim(), max));

function limitItems(items: unknown[], max: number, hasPriority: (item: unknown) => boolean): unknown[] {
  if (items.length <= max) return items;
  return [...items.filter(hasPriority), ...items.filter((item) => !hasPriority(item))].slice(0, max);
}

/** An array that is truncated to `max` items, those with priority first. A single value is accepted as an array of one. */
export const createListSchema = <T extends z.ZodType>(
  item: T,
  max: number,
  hasPriority: (item: unknown) => boolean = () => false,
) =>
  z
    .preprocess(
      (value) => (Array.isArray(value) ? limitItems(value, max, hasPriority) : value === '' ? [] : [value]),
      z.array(item),
    )
    .default([]);

export const createEnumSchema = <const T extends readonly [string, ...string[]]>(values: T) =>
  z.preprocess((value) => (typeof value === 'string' ? value.trim().toLowerCase() : value), z.enum(values));

export interface AnswerFormat<T> {
  /** JSON Schema, for the agent. */
  schema: Record<string, unknown>;
  parse(answer: unknown): { value: T } | { error: string };
}

export function getValidationError(format: AnswerFormat<unknown>, answer: unknown): string | null {
  const result = format.parse(answer);
  return 'error' in result ? result.error : null;
}

/** Every request pays for the schema's text. */
function removeUninformativeKeywords({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
  if (jsonSchema.default === '') delete jsonSchema.default;
}

export function createAnswerFormat<S extends z.ZodType, T>(
  answerSchema: S,
  convert: (parsed: z.output<S>) => T,
): AnswerFormat<T> {
  const { $schema: _, ...schema } = z.toJSONSchema(answerSchema, {
    io: 'input',
    override: removeUninformativeKeywords,
  });
  return {
    schema,
    parse(answer) {
      if (typeof answer !== 'object' || answer === null) return { error: 'The answer was not a JSON object.' };
      const parsed = answerSchema.safeParse(JSON.parse(JSON.stringify(answer), (_key, value) => value ?? undefined));
      if (parsed.success) return { value: convert(parsed.data) };
      const issues = parsed.error.issues
        .slice(0, 5)
        .map(({ path, message }) => `${path.join('.') || 'answer'}: ${message}`);
      return { error: `The answer was not valid. ${issues.join('; ')}` };
    },
  };
}
