import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { detectPullRequestEvents, startsUnrequestedRound } from '../../../../src/domain/run/external-events.js';
import { selectNextStep } from '../../../../src/domain/run/next-step.js';
import type { FailedCheck } from '../../../../src/domain/run/pull-request.js';
import { detectBaseEvents, MAX_RECHECKS_PER_HOUR } from '../../../../src/domain/run/recheck.js';
import { reduceRun } from '../../../../src/domain/run/reducer.js';
import type { Inspection } from '../../../../src/domain/verification/evidence.js';
import { createInspectedBranch, createRefreshedBranch } from '../../../support/step-results.js';
import { createCheckResult } from '../review-report/fixtures.js';
import { NOW, RunDriver } from './run-driver.js';

const HEAD = 'commit-1';

function inspect(driver: RunDriver, base: string, { passed = true, commit = HEAD, isFlaky = false } = {}) {
  const result = createInspectedBranch(commit, [createCheckResult('npm test', { commit, passed, isFlaky })]);
  const inspection: Inspection = { ...result.inspection, target: { branch: 'main', commit: base } };
  return driver.runStep('runChecks', { ...result, inspection });
}

const createReviewedRun = () => inspect(new RunDriver().planTasks().buildTasks(), 'base').reviewBranch();
const createReadyRun = () => createReviewedRun().publishBranch();
const getCodes = ({ view }: RunDriver) => view.verdict?.reasons.map(({ code }) => code);
const countReportUpdates = ({ run }: RunDriver) =>
  run.pendingWrites.filter(({ write }) => write.kind === 'report').length;

function poll(driver: RunDriver, tip: string, { canSpend = true, now = NOW } = {}) {
  for (const event of detectBaseEvents(driver.run, tip, canSpend, now))
    driver.run = reduceRun(driver.run, { kind: 'external', event }, now);
  return driver;
}

describe('when the base moves under a run in review', () => {
  test('it stays in review, is not ready until the checks pass again, and costs no session or comment', () => {
    const driver = createReadyRun();
    const { decisions, counters, pendingWrites } = driver.run;
    expect(detectBaseEvents(driver.run, 'base', true, NOW)).toEqual([]);

    poll(driver, 'base-2');
    expect([driver.view.status, getCodes(driver)]).toEqual(['in_review', ['base_moved']]);
    inspect(driver, 'base-2');
    expect([driver.view.verdict?.level, selectNextStep(driver.run)]).toEqual(['ready', null]);
    expect(driver.run).toMatchObject({ decisions, pendingWrites, counters: { sessions: counters.sessions } });
  });

  test('a failure is reported, and the fix starts after the base is merged', () => {
    const driver = inspect(poll(createReadyRun(), 'base-2'), 'base-2', { passed: false });
    expect(driver.view.verdict?.level).toBe('draft');
    expect(driver.run.sync).toMatchObject({ kind: 'refreshRequired', mergeBase: true });
    expect(driver.run.tasks.at(-1)?.notes).toContain('newest commits of main');
    expect([countReportUpdates(driver), driver.getComments().at(-1)]).toEqual([
      1,
      expect.stringContaining('is a draft'),
    ]);
  });

  test('a conflict stays in the verdict until the checks have run on the resolved branch', () => {
    const driver = poll(createReadyRun(), 'base-2').runStep('runChecks', { kind: 'baseConflicts', commit: 'base-2' });
    driver.sendExternalEvent({ kind: 'conflict', id: 'conflict:1' });
    expect([getCodes(driver), driver.run.rounds.conflict]).toEqual([['base_conflict'], 1]);

    const refreshed = {
      ...createRefreshedBranch(driver.run.policy, HEAD),
      conflict: { commit: 'base-2', source: 'main' },
    };
    driver.dispatch({ kind: 'stepStarted', step: 'refresh' }, refreshed).endStep().buildTasks();
    expect(getCodes(driver.runStep('build'))).toContain('base_conflict');
    inspect(driver, 'base-2', { commit: 'commit-2' }).reviewBranch().publishBranch();
    expect(driver.view.verdict?.level).toBe('ready');
  });

  test('past the hourly limit the verdict says so, until the hour is over or a person resumes', () => {
    const driver = createReadyRun();
    for (let index = 0; index < MAX_RECHECKS_PER_HOUR; index++) inspect(poll(driver, `base-${index}`), `base-${index}`);
    poll(poll(driver, 'later'), 'latest');
    expect([selectNextStep(driver.run), getCodes(driver), countReportUpdates(driver)]).toEqual([
      null,
      ['base_moved'],
      1,
    ]);

    const postponedRun = driver.run;
    expect(selectNextStep(poll(driver, 'latest', { now: '2026-01-01T01:00:00.000Z' }).run)).toBe('runChecks');
    driver.run = postponedRun;
    inspect(driver.sendCommand({ kind: 'resume' }), 'latest');
    expect([driver.view.verdict?.level, countReportUpdates(driver)]).toEqual(['ready', 2]);
  });

  test("with the day's budget spent, the verdict is lowered and nothing runs", () => {
    const driver = poll(createReadyRun(), 'base-2', { canSpend: false });
    expect([selectNextStep(driver.run), getCodes(driver)]).toEqual([null, ['base_moved']]);
  });

  test('a pull request that was rewritten during a recheck is rewritten again after it', () => {
    const driver = poll(createReadyRun(), 'base-2').sendExternalEvent({ kind: 'mergeOrder', tickets: ['T-2', 'T-1'] });
    const updateCount = countReportUpdates(driver);
    expect(countReportUpdates(inspect(driver, 'base-2'))).toBe(updateCount + 1);
  });

  test('the pull request says so if a pause or an error stops the recheck', () => {
    const paused = poll(createReadyRun(), 'base-2').sendCommand({ kind: 'pause' });
    const failed = poll(createReadyRun(), 'base-2').startStep('runChecks').endStep('The disk is full.');
    for (const driver of [paused, failed]) {
      expect(countReportUpdates(driver)).toBe(1);
      expect(driver.view.verdict?.reasons[0]?.message).toContain('`forman resume T-1`');
    }
  });

  test('the pull request is not left ready while a rewritten branch is unpublished', () => {
    const driver = poll(createReadyRun(), 'base-2').runStep('runChecks', { kind: 'branchMoved' });
    driver.dispatch({ kind: 'stepStarted', step: 'refresh' }, createRefreshedBranch(driver.run.policy, 'rewritten'));
    expect([getCodes(driver), countReportUpdates(driver)]).toEqual([['base_moved', 'unverified_commits'], 1]);
  });

  test('a run that an earlier release stored comments on the first change of its verdict', () => {
    const driver = createReadyRun();
    const { reportedVerdict, head, ...storedRun } = driver.run;
    driver.run = storedRun;
    inspect(poll(driver, 'base-2'), 'base-2', { passed: false });
    expect(driver.getComments().at(-1)).toContain('is a draft');
  });

  test('a flaky check is not forgotten', () => {
    const driver = inspect(poll(createReadyRun(), 'base-2'), 'base-2', { isFlaky: true });
    expect(getCodes(inspect(poll(driver, 'base-3'), 'base-3'))).toEqual(['flaky_check']);
  });

  test('after any sequence of moves, a ready verdict is about the last tip that was polled', () => {
    const step = fc.record({ tip: fc.constantFrom('base', 'a', 'b'), canSpend: fc.boolean(), minutes: fc.nat(20) });
    const property = fc.property(fc.array(step, { maxLength: 30 }), (steps) => {
      const driver = createReadyRun();
      let time = Date.parse(NOW);
      const recheckTimes: number[] = [];
      for (const { tip, canSpend, minutes } of steps) {
        time += minutes * 60_000;
        poll(driver, tip, { canSpend, now: new Date(time).toISOString() });
        if (selectNextStep(driver.run)) {
          recheckTimes.push(time);
          inspect(driver, tip);
        }
        expect(driver.view.verdict?.level === 'ready').toBe(driver.run.inspection?.target?.commit === tip);
        expect(recheckTimes.filter((each) => time - each < 3_600_000).length).toBeLessThanOrEqual(
          MAX_RECHECKS_PER_HOUR,
        );
      }
    });
    fc.assert(property, { seed: 16, numRuns: 60 });
  });
});

test('a base that moves during the review delays publishing by one run of the checks', () => {
  const driver = createReviewedRun().runStep('publish', { kind: 'baseMoved', commit: 'base-2' });
  expect(getCodes(driver)).toEqual(['base_moved']);
  expect(inspect(driver, 'base-2').run.recheck?.hasDelayedPublishing).toBe(true);
  expect(driver.publishBranch().view.verdict?.level).toBe('ready');
});

test("a person's push is checked again without a review", () => {
  const driver = createReadyRun().sendExternalEvent({ kind: 'pushed', id: 'pushed:theirs' });
  const refreshed = { ...createRefreshedBranch(driver.run.policy, 'theirs'), pushed: 'theirs' };
  driver.dispatch({ kind: 'stepStarted', step: 'refresh' }, refreshed).endStep();
  expect(getCodes(driver)).toEqual(['unverified_commits']);
  inspect(driver, 'base', { commit: 'theirs' });
  expect([driver.view.verdict?.level, selectNextStep(driver.run), countReportUpdates(driver)]).toEqual([
    'ready',
    null,
    1,
  ]);
});

test("a failure of the code host's checks lowers the verdict for as long as it lasts", () => {
  const driver = createReadyRun();
  const pollPullRequest = (failedChecks: FailedCheck[]) => {
    const view = {
      state: 'open',
      head: HEAD,
      base: 'main',
      mergeCommit: null,
      conflicted: false,
      feedback: [],
    } as const;
    const events = detectPullRequestEvents(driver.run, { ...view, failedChecks }, false);
    // With the day's budget spent, the event that would start a fix is held back.
    for (const event of events) if (!startsUnrequestedRound(driver.run, event)) driver.sendExternalEvent(event);
    return [getCodes(driver), countReportUpdates(driver)];
  };
  const failure = { id: '1', name: 'build', url: null };
  expect([[failure], [failure], []].map(pollPullRequest)).toEqual([
    [['ci_failed'], 1],
    [['ci_failed'], 1],
    [[], 2],
  ]);
});
