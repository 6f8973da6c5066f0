import { expect, test } from '@jest/globals';
import { buildTimeline, createTimeScale } from '../../../../src/domain/board/timeline.js';
import type { RunEvent } from '../../../../src/domain/run/events.js';
import { reduceRun } from '../../../../src/domain/run/reducer.js';
import { MAX_RECORDED_SPANS } from '../../../../src/domain/run/timeline.js';
import { runSchema } from '../../../../src/domain/schemas/run.js';
import { createRefreshedBranch } from '../../../support/step-results.js';
import { NOW, RunDriver } from './run-driver.js';

const FAILED_CHECK = { command: 'npm test', passed: false, output: 'failed', seconds: 1 };

const toTime = (minute: number) => new Date(Date.parse(NOW) + minute * 60_000).toISOString();
const toMinute = (time: string | null) => (time ? (Date.parse(time) - Date.parse(NOW)) / 60_000 : '');

class TimedDriver extends RunDriver {
  private minute?: number;

  setMinute(minute: number) {
    this.minute = minute;
    return this;
  }

  override dispatch(...events: RunEvent[]) {
    for (const event of events) this.run = reduceRun(this.run, event, toTime(this.minute ?? 0));
    return this;
  }

  listSpans() {
    return buildTimeline(this.run)
      .filter(({ id }) => id !== 'refresh' && id !== 'prepare')
      .map(({ id, from, to, status }) => `${id} ${toMinute(from)}-${toMinute(to)} ${status}`);
  }
}

test('each attempt, pause, verification, feedback round and recheck has its own times', () => {
  const driver = new TimedDriver().setMinute(1).planTasks();
  driver.setMinute(2).startTasks().setMinute(3).sendCommand({ kind: 'pause' });
  driver.setMinute(4).dispatch({ kind: 'stepEnded', isCancelled: true, error: null });
  driver.setMinute(60).sendCommand({ kind: 'resume' }).startTasks().setMinute(62).finishTasks();
  driver.setMinute(63).runChecks([FAILED_CHECK]).startTasks().setMinute(65).finishTasks();
  driver.setMinute(66).runChecks().setMinute(67).reviewBranch().setMinute(68).publishBranch();
  driver.setMinute(100).sendCommand({ kind: 'feedback', text: 'Rename it' }).startTasks().setMinute(105).finishTasks();
  driver.setMinute(106).runChecks().reviewBranch().publishBranch();
  driver.setMinute(200).sendExternalEvent({ kind: 'baseTip', commit: 'moved', canSpend: true }).runChecks();
  driver.setMinute(300).sendCommand({ kind: 'approve' });
  expect(driver.listSpans()).toEqual([
    'plan 1-1 done',
    'T-1.01 2-4 pending',
    'paused 3-60 done',
    'T-1.01 60-62 done',
    'runChecks 63-63 failed',
    'T-1.fix1 63-65 done',
    'runChecks 66-66 done',
    'review 67-67 done',
    'publish 68-68 done',
    'awaitingReview 68-100 done',
    'T-1.fix2 100-105 done',
    'runChecks 106-106 done',
    'review 106-106 done',
    'publish 106-106 done',
    'awaitingReview 106-300 done',
    'recheck 200-200 done',
  ]);
  expect(runSchema.parse(JSON.parse(JSON.stringify(driver.run))).timeline).toEqual(driver.run.timeline);
});

test('an outage is one span however often it is retried, and a failed step is followed by the wait for a person', () => {
  const driver = new TimedDriver().setMinute(1).startStep('plan');
  const wait = { on: 'remote', reason: 'Down.', since: toTime(1), until: toTime(9) } as const;
  for (const minute of [2, 3, 4])
    driver.setMinute(minute).dispatch({ kind: 'waitChanged', wait }, { kind: 'waitChanged', wait: null });
  driver.setMinute(5).endStep('The planner crashed.');
  expect(driver.listSpans()).toEqual(['plan 1-5 failed', 'waiting 1-4 done', 'blocked 5- in_progress']);
});

test('a long run keeps its latest spans and the times of its tasks', () => {
  const driver = new TimedDriver().planTasks().setMinute(1).startTasks().setMinute(2).finishTasks();
  const refreshed = createRefreshedBranch(driver.run.policy, driver.head);
  for (let count = 0; count < MAX_RECORDED_SPANS; count++)
    driver.setMinute(3).dispatch({ kind: 'stepStarted', step: 'refresh' }, refreshed).endStep();
  expect(driver.run.timeline).toHaveLength(MAX_RECORDED_SPANS);
  expect(driver.listSpans()).toEqual(['T-1.01 1-2 done']);
});

test('a long idle interval leaves most of the axis to the work', () => {
  const getPosition = createTimeScale([
    { from: 0, to: 500, idle: false },
    { from: 500, to: 1_000_000, idle: true },
    { from: 1_000_000, to: 1_000_500, idle: false },
  ]);
  expect([0, 500, 1_000_000, 1_000_500].map((time) => getPosition(time) * 1100)).toEqual(
    [0, 500, 600, 1100].map((position) => expect.closeTo(position)),
  );
});
