import type * as z from 'zod';
import { UserError } from '../domain/errors.js';
import { formatCount, toSingleLine } from '../domain/text.js';

/** A request's value is invalid. `field` is its path, such as `tickets.0.title`. */
export class FieldError extends UserError {
  constructor(
    readonly field: string,
    message: string,
  ) {
    super('bad_input', message);
  }
}

const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a JSON object',
};

const MAX_LISTED_FIELDS = 5;

/** Returns the predicate of a sentence whose subject is the invalid value. */
function describeRequirement(issue: z.core.$ZodIssue): string {
  if (issue.input === undefined) return 'is missing';
  switch (issue.code) {
    case 'invalid_type':
      return `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
    case 'invalid_value':
      return `must be one of: ${issue.values.map(String).join(', ')}`;
    case 'too_small': {
      const minimum = Number(issue.minimum);
      if (issue.origin === 'string' || issue.origin === 'array')
        return minimum === 1
          ? 'must not be empty'
          : `must have at least ${formatCount(minimum, issue.origin === 'string' ? 'character' : 'item')}`;
      return `must be ${issue.inclusive ? 'at least' : 'more than'} ${minimum}`;
    }
    case 'too_big': {
      const maximum = Number(issue.maximum);
      if (typeof issue.input === 'string' || Array.isArray(issue.input)) {
        const limit = formatCount(maximum, issue.origin === 'string' ? 'character' : 'item');
        return `must have at most ${limit}, and has ${issue.input.length}`;
      }
      return `must be ${issue.inclusive ? 'at most' : 'less than'} ${maximum}`;
    }
    case 'unrecognized_keys':
      return `has no field named ${toSingleLine(issue.keys.join(' or '), 100)}`;
    default:
      return 'is not in the expected format';
  }
}

/**
 * Parses `input`, or throws a `FieldError` with one sentence for each invalid value. `formatName` returns the subject of
 * that sentence. The message of a `refine` check is used as it is, so it must be a sentence.
 */
export function parseInput<T>(schema: z.ZodType<T>, input: unknown, formatName: (name: string) => string): T {
  const parsed = schema.safeParse(input, { reportInput: true });
  if (parsed.success) return parsed.data;
  const sentences = new Map<string, string>();
  for (const issue of parsed.error.issues) {
    const [field, name] = [issue.path.join('.'), issue.path.findLast((segment) => typeof segment === 'string')];
    const subject = name === undefined ? 'The request' : formatName(name);
    if (!sentences.has(field))
      sentences.set(field, issue.code === 'custom' ? issue.message : `${subject} ${describeRequirement(issue)}.`);
  }
  const [firstField = ''] = sentences.keys();
  throw new FieldError(firstField, [...new Set(sentences.values())].slice(0, MAX_LISTED_FIELDS).join(' '));
}
