import { expect, test } from '@jest/globals';
import { validateCommand } from '../../../../src/domain/run/commands.js';
import { selectNextStep, selectTasksToStart } from '../../../../src/domain/run/next-step.js';
import { getHandBackRequest, type HandBack } from '../../../../src/domain/run/takeover.js';
import { runSchema } from '../../../../src/domain/schemas/run.js';
import { createInitialRun } from '../../../support/initial-run.js';
import { createDoneResult, createPlannedTask, createRefreshedBranch } from '../../../support/step-results.js';
import { createRunInReview, RunDriver } from './run-driver.js';

const TAKEOVER = { kind: 'takeover', path: '/worktree' } as const;
const EDITED = { paths: ['a.txt'], pathCount: 1, hasUncommittedChanges: true };

const REFRESH_STARTED = { kind: 'stepStarted', step: 'refresh' } as const;

const startBuild = () => new RunDriver().planTasks([createPlannedTask('a'), createPlannedTask('b')]).startTasks();

/** Returns the result of the refresh that a resume has started. */
function createRefreshResult({ run }: RunDriver, changes: Partial<HandBack> = {}) {
  const unchanged = { commitCount: 0, paths: [], pathCount: 0, hasUncommittedChanges: false, otherRefs: [] };
  const handBack = { ...unchanged, ...getHandBackRequest(run), ...changes };
  return { ...createRefreshedBranch(run.policy, run.publishedCommit ?? 'head'), handBack };
}

function handBack(driver: RunDriver, changes: Partial<HandBack> = {}) {
  driver.sendCommand({ kind: 'resume' });
  return driver.dispatch(REFRESH_STARTED, createRefreshResult(driver, changes)).endStep();
}

test('a takeover needs a branch and a known sub-task', () => {
  expect(validateCommand(createInitialRun('T-1'), TAKEOVER)?.message).toContain('has no branch yet');
  expect(validateCommand(startBuild().run, { ...TAKEOVER, task: 'T-1.07' })?.message).toContain('T-1.01, T-1.02');
});

test('a takeover pauses the run until an explicit resume, whatever its plan does', () => {
  const driver = startBuild().sendCommand({ ...TAKEOVER, task: 't-1.02' });
  expect(driver.view).toMatchObject({ stopping: true, takeover: { task: 'T-1.02', path: '/worktree' } });
  driver.endStep().sendCommand(TAKEOVER).sendCommand({ kind: 'pause', isByPlan: true });
  driver.sendCommand({ kind: 'resume', ifHalted: true });
  expect(selectNextStep(driver.run)).toBeNull();
  expect(driver.view.actions).toContain('resume');
  expect(runSchema.parse(driver.run).takeover).toMatchObject({ id: 1, task: 'T-1.02' });

  handBack(driver, EDITED);
  expect(driver.view.takeover).toBeUndefined();
  expect(driver.run.tasks.map(({ guidance }) => guidance)).toEqual([[], [expect.stringContaining('changed a.txt')]]);
});

test('changes for a task that finished while it was being stopped are committed before the other tasks', () => {
  const driver = startBuild().sendCommand(TAKEOVER).finishSession('T-1.01', 0);
  driver.dispatch({ kind: 'taskFinished', taskId: 'T-1.01', result: createDoneResult('commit') }).endStep();
  expect(selectTasksToStart(handBack(driver, EDITED).run)).toMatchObject([
    { id: 'T-1.takeover1', userChanges: 'complete' },
  ]);
});

test('a run returns to review at once if the user changed nothing', () => {
  expect(handBack(createRunInReview().sendCommand(TAKEOVER)).view.stage).toBe('in_review');
});

test('a takeover during the hand-back gets a new worktree once that has finished', () => {
  const driver = createRunInReview().sendCommand(TAKEOVER).sendCommand({ kind: 'resume' }).dispatch(REFRESH_STARTED);
  const result = createRefreshResult(driver, EDITED);
  driver.sendCommand(TAKEOVER).dispatch(result).endStep();
  expect(driver.run.takeover).toMatchObject({ id: 2, status: 'held' });
  expect(driver.view.fixes).toMatchObject([{ id: 'T-1.takeover1' }]);
});
