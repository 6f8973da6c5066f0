import { expect, test } from '@jest/globals';
import type { CheckRun } from '../../../../src/domain/verification/check-run.js';
import { describeLostTests } from '../../../../src/domain/verification/lost-tests.js';

/** `tests` has entries of the form `file/name`, with a leading `~` if the test is skipped. */
function createRun(tests: string | null): CheckRun {
  const cases = tests?.split(' ').map((entry) => {
    const [file = null, name = null] = entry.replace('~', '').split('/');
    return { file, name, status: entry.startsWith('~') ? ('skipped' as const) : ('passed' as const) };
  });
  const report = cases ? { cases, isComplete: true } : null;
  return { command: 'npm test', isSetup: false, passed: true, output: '', ms: 1, report };
}

test.each([
  [
    'a file that is no longer run, beside a new one',
    'b/z c/x c/y c/w',
    '1 test ran on the base and not on this branch (a: only)',
  ],
  ['a skipped test', 'a/x ~a/only b/z', '(a: only)'],
  ['no change', 'a/x a/only b/z', null],
  ['a command that starts no runner', null, '3 tests'],
  ['a renamed file', 'c/x c/only b/z', null],
  ['a renamed test', 'a/x a/renamed b/z', null],
])('%s', (_, tests, expected) => {
  const description = describeLostTests([createRun(tests)], [createRun('a/x a/only b/z')]);
  expect(description).toEqual(expected && expect.stringContaining(expected));
});
