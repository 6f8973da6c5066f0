import { describe, expect, test } from '@jest/globals';
import type { CheckResult, RegressionProof } from '../../../../src/domain/verification/evidence.js';
import { createBlockedResult, createInspectedBranch, MAJOR_FINDING } from '../../../support/step-results.js';
import { createCheckResult } from '../review-report/fixtures.js';
import { RunDriver } from './run-driver.js';

const createBuiltRun = (rounds = 3) => new RunDriver({ rounds }).planTasks().buildTasks();
const getCodes = ({ view }: RunDriver) => view.verdict?.reasons.map(({ code }) => code);

function inspect(driver: RunDriver, check: Partial<CheckResult>, status?: RegressionProof['status']) {
  const result = createInspectedBranch(driver.head, [createCheckResult('npm test', { commit: driver.head, ...check })]);
  const regressionProof = status && { status, tests: ['sum.test.js'], cases: [], explanation: 'It passes there.' };
  return driver.runStep('runChecks', { ...result, inspection: { ...result.inspection, regressionProof } });
}

const failOnBase = (newFailures: string[]): Partial<CheckResult> => ({
  passed: false,
  failsOnBase: true,
  baseComparison: { method: 'test', newFailures, knownFailures: ['old test'] },
});

test.each<[string, Partial<CheckResult>]>([
  ['flaky_check', { isFlaky: true }],
  ['base_failing', failOnBase([])],
])('%s is reviewed and published without a fix', (code, check) => {
  const driver = inspect(createBuiltRun(), check).reviewBranch().publishBranch();
  expect([driver.view.verdict?.level, getCodes(driver), driver.view.fixes]).toEqual(['needs_attention', [code], []]);
});

test('a new failure on a failing base gets every fix round, which names it', () => {
  const driver = inspect(inspect(createBuiltRun(), failOnBase(['new test'])).buildTasks(), failOnBase(['new test']));
  expect(getCodes(driver)).toEqual(expect.arrayContaining(['check_failed', 'base_failing']));
  expect([driver.view.fixes.length, driver.run.tasks.at(-1)?.notes]).toEqual([
    2,
    expect.stringContaining('- new test'),
  ]);
});

test('a draft is reviewed once, and its findings start no fix', () => {
  const driver = inspect(createBuiltRun(0), { passed: false }).sendAnswer('T-1:1', 'open as draft');
  driver.reviewBranch([MAJOR_FINDING]).publishBranch();
  expect(getCodes(driver)).toEqual(['check_failed', 'major_finding', 'published_as_draft']);
});

describe('tests that pass on the base', () => {
  const createRunInProofRound = () => inspect(createBuiltRun(), {}, 'passes_on_base');

  test.each<[RegressionProof['status'], string[]]>([
    ['proven', []],
    ['passes_on_base', ['tests_pass_on_base']],
    ['no_tests', ['tests_pass_on_base']],
  ])('get one round, after which %s gives %j', (status, expectedCodes) => {
    const driver = inspect(createRunInProofRound().buildTasks(), {}, status).reviewBranch().publishBranch();
    expect([getCodes(driver), driver.view.fixes.length]).toEqual([expectedCodes, 1]);
  });

  test('do not halt the run if the agent cannot write a better one', () => {
    const driver = createRunInProofRound().buildTasks(createBlockedResult('It needs a real printer.'));
    inspect(driver, {}, 'passes_on_base').reviewBranch().publishBranch();
    expect([driver.view.status, getCodes(driver)]).toEqual(['in_review', ['tests_pass_on_base']]);
  });
});
