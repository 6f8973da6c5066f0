import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { createRequestId, getRequestScope } from '../../../src/client/rpc/request-id.js';
import { openRequestJournal } from '../../../src/client/rpc/request-journal.js';
import { UserError } from '../../../src/domain/errors.js';

const HOUR_MS = 3_600_000;
const root = mkdtempSync(join(tmpdir(), 'forman-journal-'));
const createDirectory = () => mkdtempSync(join(root, 'journal-'));
afterAll(() => rmSync(root, { recursive: true }));

const attemptArbitrary = fc.record({
  content: fc.constantFrom('first text', 'edited text'),
  fault: fc.constantFrom('none', 'beforeEffect', 'afterEffect', 'afterOperation'),
  isRestarted: fc.boolean(),
});

test('any faults, edits and restarts leave at most one effect, and a success reports that effect', async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(attemptArbitrary, { minLength: 1, maxLength: 6 }), async (attempts) => {
      const directory = createDirectory();
      let journal = openRequestJournal(directory, HOUR_MS);
      /** By request id, as Temporal deduplicates Updates. */
      const effects = new Map<string, string>();
      for (const { content, fault, isRestarted } of attempts) {
        if (isRestarted) journal = openRequestJournal(directory, HOUR_MS);
        const failAt = (point: string) => {
          if (fault === point) throw new UserError('no_answer', point);
        };
        const sendWrite = async () => {
          const requestId = createRequestId();
          await getRequestScope()?.runOperation(requestId, async () => {
            failAt('beforeEffect');
            if (!effects.has(requestId)) effects.set(requestId, content);
            failAt('afterEffect');
          });
          failAt('afterOperation');
          return requestId;
        };
        const requestId = await journal.runOnce({ key: 'key', content }, sendWrite).catch((error: UserError) => {
          expect(error.code).toBe(content === attempts[0]?.content ? 'no_answer' : 'already_sent');
          return null;
        });
        if (requestId) expect([...effects]).toEqual([[requestId, content]]);
        expect(effects.size).toBeLessThanOrEqual(1);
      }
    }),
    { seed: 18, numRuns: 60 },
  );
});

test('concurrent attempts run the action once', async () => {
  const journal = openRequestJournal(createDirectory(), HOUR_MS);
  let callCount = 0;
  const results = [1, 2, 3].map(() => journal.runOnce({ key: 'key' }, async () => ++callCount));
  expect(await Promise.all(results)).toEqual([1, 1, 1]);
});

test('a refused request can be corrected under the same key', async () => {
  const journal = openRequestJournal(createDirectory(), HOUR_MS);
  const refusal = new UserError('bad_input', 'It is empty.');
  await expect(journal.runOnce({ key: 'key', content: '' }, () => Promise.reject(refusal))).rejects.toBe(refusal);
  expect(await journal.runOnce({ key: 'key', content: 'text' }, async () => 'sent')).toBe('sent');
});

test('expired records are deleted', async () => {
  const directory = createDirectory();
  await openRequestJournal(directory, HOUR_MS).runOnce({ key: 'old' }, async () => 1);
  await openRequestJournal(directory, -HOUR_MS).runOnce({ key: 'new' }, async () => 2);
  expect(readdirSync(directory)).toHaveLength(1);
});
