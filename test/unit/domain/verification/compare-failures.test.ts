import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import type { CheckRun, TestCase } from '../../../../src/domain/verification/check-run.js';
import { compareFailures, toBaseComparison } from '../../../../src/domain/verification/compare-failures.js';
import { mergeRuns } from '../../../../src/domain/verification/merge-runs.js';

const FAILED_RUN: CheckRun = { command: 'check', isSetup: false, passed: false, output: '', ms: 1, report: null };

/** `-a/x +a/y ~b/z -c` has a failed, a passed and a skipped test, and a file `c` that fails to load. */
function createTestRun(tests: string, isComplete = true): CheckRun {
  const cases = tests.split(' ').map((entry): TestCase => {
    const [file = null, name = null] = entry.slice(1).split('/');
    return { file, name, status: entry.startsWith('+') ? 'passed' : entry.startsWith('-') ? 'failed' : 'skipped' };
  });
  return { ...FAILED_RUN, report: { cases, isComplete } };
}

const createOutputRun = (output: string | null): CheckRun => ({
  ...FAILED_RUN,
  failedSteps: [{ command: 'check', output }],
});

/** Undefined if the comparison is inconclusive. */
const listNewFailures = (baseRun: CheckRun, run: CheckRun, changedPaths: string[] = []): string[] | undefined =>
  toBaseComparison(compareFailures(run, baseRun, changedPaths))?.newFailures;

describe('by test', () => {
  test.each([
    ['the same failure', '-a/x +a/y', '-a/x +a/y +a/z', []],
    ['one failure for another', '-a/x +a/y', '+a/x -a/y', ['a: y']],
    ['a new test', '-a/x', '-a/x -b/x', ['b: x']],
    ['a duplicate name', '-a/x +a/x', '+a/x -a/x', ['a: x']],
    ['a file that no longer loads', '-a/x +b/y', '-a/x -b', ['b fails outside its tests', 'b: y no longer runs']],
    ['a test that is now skipped', '-a/x +b/y', '-a/x ~b/y', ['b: y no longer runs']],
    ['a test whose generated name changed', '-a/x +b/y1', '-a/x +b/y2', []],
    ['no test that ran', '-a', '-a', undefined],
  ])('%s', (_, baseTests, tests, expected) => {
    expect(listNewFailures(createTestRun(baseTests), createTestRun(tests))).toEqual(expected);
  });

  test('a test that the change deletes is left to the review', () => {
    expect(listNewFailures(createTestRun('-a/x +b/y'), createTestRun('-a/x'), ['b'])).toEqual([]);
  });

  test('a runner that stopped early proves nothing', () => {
    expect(listNewFailures(createTestRun('-a/x', false), createTestRun('-a/x', false))).toBeUndefined();
  });

  test('a test that failed in one of two runs is neither new nor known', () => {
    const mergedRun = mergeRuns(createTestRun('-a/x -a/y +a/z'), createTestRun('-a/x +a/y -a/z'));
    expect(listNewFailures(createTestRun('-a/x +a/y +a/z'), mergedRun)).toEqual([]);
    expect(listNewFailures(mergedRun, createTestRun('-a/x -a/y +a/z'))).toEqual(['a: y']);
  });

  test('a step that fails besides the tests is new', () => {
    const run = { ...createTestRun('-a/x'), failedSteps: [{ command: 'lint', output: '' }] };
    expect(listNewFailures(createTestRun('-a/x'), run)).toEqual(['`lint` fails']);
  });

  test('a test that passes on the base and fails on the branch is always new', () => {
    const outcomes = fc.record({
      name: fc.constantFrom('a/x', 'a/y', 'b/x'),
      before: fc.constantFrom('+', '-', '~'),
      after: fc.constantFrom('+', '-', '~'),
    });
    fc.assert(
      fc.property(fc.array(outcomes, { minLength: 1 }), fc.boolean(), (tests, isComplete) => {
        fc.pre(tests.some(({ before, after }) => before === '+' && after === '-'));
        const baseRun = createTestRun(tests.map(({ name, before }) => before + name).join(' '));
        const run = createTestRun(tests.map(({ name, after }) => after + name).join(' '), isComplete);
        expect(listNewFailures(baseRun, run, ['a', 'b'])?.length).toBeGreaterThan(0);
      }),
      { seed: 1 },
    );
  });
});

describe('by output', () => {
  const ESLINT =
    "\nsrc/a.js\n  1:7  error  'x' is unused  no-unused-vars\n\nsrc/b.js\n  2:1  error  Unexpected var  no-var\n\n✖ 2 problems (2 errors, 0 warnings)";
  const TSC =
    "a.ts(3,7): error TS2322: Type 'string' is not assignable.\nb.ts(1,1): error TS2304: Cannot find name 'x'.\nFound 2 errors in 2 files.";
  const RUFF =
    'F401 [*] `os` imported but unused\n --> a.py:1:8\n  |\n1 | import os\n  |        ^^\n2 | x = 1\n  |\nhelp: Remove unused import: `os`\n\nFound 2 errors.\n[*] 2 fixable with the `--fix` option.';

  test.each([
    ['moved lines', ESLINT, ESLINT.replace(' 1:7', '10:9')],
    [
      'fewer problems',
      ESLINT,
      "src/a.js\n  1:7  error  'x' is unused  no-unused-vars\n\n✖ 1 problem (1 error, 0 warnings)",
    ],
    ['fewer type errors', TSC, "a.ts(9,7): error TS2322: Type 'string' is not assignable.\nFound 1 error in a.ts:9"],
    [
      'an edit near the problem',
      RUFF,
      RUFF.replace('x = 1', 'y = 2').replace('2 errors', '1 error').replace('2 fixable', '1 fixable'),
    ],
    ['another duration and more passed checks', 'ok a\nFAIL b (12 ms)', 'ok a\nok c\nFAIL b (340 ms)'],
    ['a lower total', '3 errors', '2 errors'],
  ])('%s adds no failure', (_, baseOutput, output) => {
    expect(listNewFailures(createOutputRun(baseOutput), createOutputRun(output))).toEqual([]);
  });

  test.each([
    [
      'a problem in another file',
      ESLINT,
      ESLINT.replace('a.js', 'c.js'),
      "src/c.js 1:7 error 'x' is unused no-unused-vars",
    ],
    [
      'a problem in another file, named below it',
      RUFF,
      RUFF.replace('a.py', 'b.py'),
      'F401 [*] `os` imported but unused b.py:1:8',
    ],
    [
      'another error code',
      TSC,
      TSC.replace('2322', '2345'),
      "a.ts(3,7): error TS2345: Type 'string' is not assignable.",
    ],
    ['a second instance', 'a.py:1: bad', 'a.py:1: bad\na.py:9: bad', 'a.py:9: bad'],
    ['a file name alone', 'a1.go', 'a1.go\na2.go', 'a2.go'],
    ['a numbered case', 'FAIL case 1', 'FAIL case 2', 'FAIL case 2'],
    ['a numbered test', 'test 2 failed', 'test 1 failed', 'test 1 failed'],
    ['a row of a table', 'Problems\n| a | bad |', 'Problems\n| a | bad |\n| b | bad |', '| b | bad |'],
    [
      'a problem that begins like progress',
      'Checking a.txt: FAILED',
      'Checking a.txt: FAILED\nChecking b.txt: FAILED',
      'Checking b.txt: FAILED',
    ],
    ['an added line of a diff', '1c1\n< a', '1c1\n< a\n> b', '> b'],
    ['a problem that ends like the progress of pytest', 'bad', 'bad\na.txt:1:TODO x', 'a.txt:1:TODO x'],
    ['a problem that begins like a summary', 'bad', 'bad\nTests are missing', 'Tests are missing'],
    ['a higher total', 'bad\n2 errors', 'bad\n3 errors', '3 errors'],
    ['a timeout', 'bad', null, '`check` did not finish'],
  ])('%s is new', (_, baseOutput, output, expected) => {
    expect(listNewFailures(createOutputRun(baseOutput), createOutputRun(output))).toEqual([expected]);
  });

  test.each([
    null,
    '',
    '\n> app@1.0.0 test\n> exit 1\n',
    'sh: 1: jest: not found',
    'AssertionError: 1 == 2\n    at main (check.js:1:1)\n\nNode.js v20.20.2',
    'Traceback (most recent call last):\n  File "check.py", line 1\nAssertionError',
    "a.ts(1,1): error TS1005: ';' expected.",
  ])('the same output %j is inconclusive', (output) => {
    expect(listNewFailures(createOutputRun(output), createOutputRun(output))).toBeUndefined();
  });

  test('numbers that vary between runs of one commit are ignored, but their line is not', () => {
    const runTwice = (template: string, seed: number): CheckRun =>
      mergeRuns(
        createOutputRun(template.replaceAll('#', `${seed}`)),
        createOutputRun(template.replaceAll('#', `${seed + 1}`)),
      );
    expect(listNewFailures(runTwice('seed #\nbad', 1), runTwice('seed #\nbad', 5))).toEqual([]);
    expect(listNewFailures(runTwice('bad', 1), runTwice('bad\nrequest # refused', 5))).toEqual(['request 0 refused']);
  });

  test('any output adds nothing to itself', () => {
    fc.assert(
      fc.property(fc.array(fc.string()), (lines) => {
        const run = createOutputRun(lines.join('\n'));
        expect(listNewFailures(run, run) ?? []).toEqual([]);
      }),
      { seed: 1 },
    );
  });
});
