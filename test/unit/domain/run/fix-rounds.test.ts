import { describe, expect, test } from '@jest/globals';
import { validateCommand } from '../../../../src/domain/run/commands.js';
import { selectNextStep } from '../../../../src/domain/run/next-step.js';
import { MAJOR_FINDING } from '../../../support/step-results.js';
import { createCheckResult } from '../review-report/fixtures.js';
import { RunDriver } from './run-driver.js';

const createBuiltRun = () => new RunDriver().planTasks().buildTasks();

/** Fails `command` with each of `outputs` in rotation until no further round starts, and returns the number of fix tasks. */
function countFixRounds(command: string, outputs: string[], failsOnBase = true, driver = createBuiltRun()): number {
  for (let index = 0; ; index++) {
    driver.runChecks([
      createCheckResult(command, { passed: false, output: outputs[index % outputs.length], failsOnBase }),
    ]);
    if (selectNextStep(driver.run) !== 'build') return driver.view.fixes.length;
    driver.buildTasks();
  }
}

test.each<[string, number, string, string[]]>([
  ['lacks its own program', 0, 'mypy src', ['/bin/sh: 1: mypy: not found']],
  ['lacks its own program, as reported by bash', 0, 'mypy', ['sh: line 1: mypy: command not found']],
  ['lacks a program that could be a dependency', 1, 'npm test', ['sh: 1: jest: not found']],
  ['lacks a script that could be written', 1, './check', ['sh: 1: ./check: not found']],
  ['differs only in durations and order', 1, 'npm test', ['a failed, 9 ms\nb failed', 'b failed\na failed, 12 ms']],
  ['has fewer failures each round', 3, 'npm test', ['a b c d failed', 'a b c failed', 'a b failed', 'a failed']],
])('a check that fails on the base and %s gets %i fix rounds', (_, expectedRounds, command, outputs) => {
  expect(countFixRounds(command, outputs)).toBe(expectedRounds);
});

test('a check that fails only on the branch gets every fix round', () => {
  expect(countFixRounds('npm test', ['a failed'], false)).toBe(3);
});

test('a failure that the base has too, and that cannot be compared, is reviewed once a fix round makes no difference', () => {
  const driver = createBuiltRun();
  countFixRounds('./check', ['failed'], true, driver);
  driver.reviewBranch().publishBranch();
  expect(driver.view.verdict?.reasons).toContainEqual({
    code: 'base_failing',
    message: expect.stringContaining('may hide'),
  });
  driver.sendCommand({ kind: 'feedback', text: 'Rename it' }).buildTasks();
  expect(countFixRounds('./check', ['failed'], true, driver)).toBe(2);
});

test('a set-up that fails on the base too halts the run, and a resume allows one more fix round', () => {
  const driver = createBuiltRun();
  const failSetup = () =>
    driver.runChecks([createCheckResult('npm ci', { passed: false, failsOnBase: true, isSetup: true })]);
  for (const fixCount of [1, 2]) {
    failSetup().buildTasks();
    expect(failSetup().view).toMatchObject({ status: 'failed', fixes: { length: fixCount } });
    driver.sendCommand({ kind: 'resume' });
  }
});

describe('when the reviewer still reports a blocking finding after policy.rounds fix rounds', () => {
  const rejectTwice = (driver: RunDriver) =>
    driver.runChecks().reviewBranch([MAJOR_FINDING]).buildTasks().runChecks().reviewBranch([MAJOR_FINDING]);
  const createRunAtRoundLimit = () => rejectTwice(new RunDriver({ rounds: 1 }).planTasks().buildTasks());

  test('the run fails with a decision and no pull request', () => {
    expect(createRunAtRoundLimit().view).toMatchObject({
      status: 'failed',
      pr_url: null,
      decisions: [{ id: 'T-1:1', kind: 'rounds', options: ['try again', 'open as a draft', 'cancel'] }],
    });
  });

  test('"try again" allows the same number of rounds and closes the decision', () => {
    const { run, view } = rejectTwice(createRunAtRoundLimit().sendAnswer('T-1:1', 'try again'));
    expect(view).toMatchObject({ status: 'failed', decisions: [{ id: 'T-1:2' }] });
    expect(view.fixes).toHaveLength(2);
    expect(validateCommand(run, { kind: 'answer', decision: 'T-1:1', text: 'cancel' })?.code).toBe('unknown_decision');
  });

  test('option 2 publishes a draft', () => {
    const { run } = createRunAtRoundLimit().sendAnswer('T-1:1', '2').publishBranch();
    expect(run).toMatchObject({ isDraft: true, phase: { kind: 'awaitingReview' }, decisions: [{ kind: 'gate' }] });
  });

  test('"cancel" ends the run', () => {
    const { view } = createRunAtRoundLimit().sendAnswer('T-1', 'cancel').cleanUp();
    expect(view).toMatchObject({ status: 'cancelled', decisions: [] });
  });
});
