import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { BODY_SCHEMAS } from '../../../src/board/request-bodies.js';
import { FieldError, parseInput } from '../../../src/client/invalid-input.js';

function getErrorText(schema: Parameters<typeof parseInput>[0], input: unknown) {
  try {
    parseInput(schema, input, (name) => `The ${name}`);
    return null;
  } catch (error) {
    if (error instanceof FieldError) return error.message;
    throw error;
  }
}

test.each([
  [{ concurrency: 1.5 }, 'The concurrency must be a whole number.'],
  [{ concurrency: '2', picking: 1 }, 'The concurrency must be a number. The picking must be true or false.'],
  [{ concurrency: 65 }, 'The concurrency must be at most 64.'],
  [[], 'The request must be a JSON object.'],
])('%j is explained as: %s', (input, expected) => {
  expect(getErrorText(BODY_SCHEMAS.settings, input)).toBe(expected);
});

test("no body of any route is rejected in the validator's words", () => {
  const fields = ['text', 'tickets', 'title', 'action', 'path', 'concurrency', 'turns', 'decision', 'key'];
  const bodyArbitrary = fc.dictionary(fc.constantFrom(...fields), fc.jsonValue({ maxDepth: 2 }), { maxKeys: 2 });
  fc.assert(
    fc.property(bodyArbitrary, (body) => {
      for (const schema of Object.values(BODY_SCHEMAS)) {
        const text = getErrorText(schema, body) ?? 'Valid.';
        expect(text).toMatch(/^[A-Z].*\.$/s);
        expect(text).not.toMatch(/Invalid|Too (small|big)|received|Unrecognized|undefined/);
      }
    }),
    { seed: 18, numRuns: 60 },
  );
});
