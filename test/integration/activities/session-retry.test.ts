import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { SessionFailedError } from '../../../src/activities/runtime/failures.js';
import { appendVersion } from '../../../src/adapters/storage/files.js';
import { readSessionRecords } from '../../../src/adapters/storage/session-records.js';
import { getSessionsDirectory } from '../../../src/adapters/storage/sessions.js';
import { getCostToday } from '../../../src/adapters/storage/spending.js';
import { clearUsageLimits } from '../../../src/adapters/storage/usage-limits.js';
import { reduceRun } from '../../../src/domain/run/reducer.js';
import { NO_CHANGE_REASON } from '../../../src/domain/task/session-outcome.js';
import { createTask } from '../../../src/domain/task/task.js';
import { writeDeclaredFiles } from '../../support/scripted-agent.js';
import { useActivities } from './use-activities.js';

const FAILED_ANSWER = { status: 'failed', summary: 'The build broke.', cost_usd: 1 };

test('a failed session throws once, and the next execution runs attempt 2 with the reason', async () => {
  const { environment, workspace, failedAttempts, prepareBranch, runTask } = await useActivities();
  environment.agent.on('build', async (call) =>
    call.attempt === 1 ? FAILED_ANSWER : { ...(await writeDeclaredFiles(call)), cost_usd: 2 },
  );
  await prepareBranch();

  await expect(runTask()).rejects.toThrow(SessionFailedError);
  const report = await runTask();

  const failedAttempt = { costUsd: 1, failure: { kind: 'failed', reason: 'The build broke.' } };
  expect(report).toMatchObject({ outcome: { kind: 'done' }, costUsd: 3, failedAttempt });
  expect(await runTask()).toEqual(report);
  expect(failedAttempts).toMatchObject([{ sessionName: 'work', attempt: failedAttempt }]);
  expect(environment.agent.getCalls().map(({ attempt }) => attempt)).toEqual([1, 2]);
  expect(environment.agent.getCalls()[1]?.prompt).toContain('The build broke.');
  expect(getCostToday(workspace)).toBe(3);
});

test('the second failure is final, and so is the first if canRetry is false', async () => {
  const { environment, activities, createSessionInput, prepareBranch, runTask } = await useActivities();
  environment.agent.on('build', () => FAILED_ANSWER);
  await prepareBranch();

  await expect(runTask()).rejects.toThrow('The build broke.');
  expect(await runTask()).toMatchObject({ outcome: { kind: 'failed' }, costUsd: 2 });

  const task = createTask('ENG-1.02', 'build', { goal: 'b' });
  const report = await activities.runTask({ ...createSessionInput('other'), canRetry: false, task, siblings: [] });
  expect(report).toMatchObject({ outcome: { kind: 'failed' }, costUsd: 1 });
  expect(report.failedAttempt).toBeUndefined();
});

test('a usage limit uses no attempt', async () => {
  const { environment, workspace, prepareBranch, runTask } = await useActivities();
  const limitedAnswer = { status: 'limited', usage: { input_tokens: 10 } };
  const answers = [limitedAnswer, { ...FAILED_ANSWER, usage: { input_tokens: 5 } }, limitedAnswer];
  environment.agent.on('build', (call) => answers.shift() ?? writeDeclaredFiles(call));
  await prepareBranch();

  expect((await runTask()).outcome.kind).toBe('limited');
  clearUsageLimits(workspace);
  await expect(runTask()).rejects.toThrow(SessionFailedError);
  expect((await runTask()).outcome.kind).toBe('limited');
  clearUsageLimits(workspace);
  expect(await runTask()).toMatchObject({ outcome: { kind: 'done' }, usage: { sessions: 2, tokens: { input: 25 } } });
  expect(environment.agent.getCalls().map(({ attempt }) => attempt)).toEqual([1, 1, 2, 2]);
});

test('an outage uses no attempt and keeps partial work, and the fallback agent takes over', async () => {
  const { environment, workspace, prepareBranch, runTask, runIdentity } = await useActivities();
  environment.agent.on('build', async (call) => {
    await call.write('partial.txt', 'half\n');
    return { status: 'outage', cause: 'credit', reason: 'HTTP 402', cost_usd: 1 };
  });
  await prepareBranch();
  expect((await runTask()).outcome).toMatchObject({ kind: 'outage', reason: expect.stringContaining('Add credit') });

  const answer = JSON.stringify({ status: 'done', summary: 'Finished by the fallback.', cost_usd: 2 });
  environment.configure({ fallback: { kind: 'command', command: ['sh', '-c', `echo '${answer}'`] } });

  expect((await runTask()).outcome).toMatchObject({ kind: 'done', summary: 'Finished by the fallback.' });
  expect(readSessionRecords({ workspace, ticket: 'ENG-1' })).toMatchObject([
    { name: 'work', agent: 'command', status: 'interrupted', cost_usd: 1 },
    { name: 'work.failover1', agent: 'fallback command', status: 'answered', cost_usd: 2 },
  ]);
  expect(environment.git('show', `${runIdentity.branch}:partial.txt`)).toBe('half');
  expect(environment.agent.getCalls().filter(({ attempt }) => attempt !== 1)).toEqual([]);
});

test('a task that reports done without changing its declared files fails only on attempt 1', async () => {
  const { environment, prepareBranch, runTask } = await useActivities();
  environment.agent.on('build', () => ({ status: 'done', summary: 'Already there.' }));
  await prepareBranch();

  await expect(runTask()).rejects.toThrow(NO_CHANGE_REASON);
  expect((await runTask()).outcome).toMatchObject({ kind: 'done', commit: null });
});

test("the retry counts the first attempt's cost against the open run's current budget", async () => {
  const { environment, activities, run, startedRuns, createSessionInput, prepareBranch } = await useActivities();
  environment.agent.on('plan', () => ({ subtasks: [], cost_usd: 10 }));
  await prepareBranch();
  const planTasks = () =>
    activities.planTasks({ ...createSessionInput('1-plan'), finishedWork: [], supersededText: null });

  await expect(planTasks()).rejects.toThrow(SessionFailedError);
  expect((await planTasks()).outcome).toEqual({ kind: 'overBudget', limitUsd: 10 });

  const planningRun = reduceRun(run, { kind: 'sessionStarted', owner: 'plan' }, run.pulledAt);
  startedRuns.set('ENG-1', { ...planningRun, raisedBudgetUsd: 1000, guidance: ['Keep it small.'] });
  expect(await planTasks()).toMatchObject({ outcome: { kind: 'failed' }, costUsd: 20 });
  expect(environment.agent.getCalls()[1]?.prompt).toContain('Keep it small.');
});

test('runTestPlan finds a review that succeeded on the retry', async () => {
  const { environment, activities, runIdentity, createSessionInput, prepareBranch, runTask, inspectBranch } =
    await useActivities({ sandbox: { enabled: false } });
  const answer = { verdict: 'approve', test_plan: [{ step: 'Print', cost: 'free', command: 'echo ok' }] };
  environment.agent.on('review', ({ attempt }) => (attempt === 1 ? 'not JSON' : answer));
  await prepareBranch();
  await runTask();
  const inspection = await inspectBranch();
  const input = { ...createSessionInput('review'), inspection, unchangedGoals: [], earlierFindings: [] };

  await expect(activities.reviewBranch(input)).rejects.toThrow(SessionFailedError);
  await activities.reviewBranch(input);

  const testPlan = await activities.runTestPlan({ run: runIdentity, session: 'review' });
  expect(testPlan).toMatchObject([{ result: { passed: true } }]);
});

test('a stored answer is not requested again, and a later invalid journal line is skipped', async () => {
  const { environment, workspace, runIdentity, prepareBranch, runTask } = await useActivities();
  await prepareBranch();
  const path = join(getSessionsDirectory(workspace, runIdentity), 'work', 'journal.jsonl');
  const stored = { kind: 'answered', answer: { status: 'blocked', reason: 'It needs an API key.' } };
  appendVersion(path, { sessionId: 'id', costUsd: 4, cwd: '/worktree', running: false, said: stored, outcome: null });
  appendVersion(path, { costUsd: 'invalid' });

  expect(await runTask()).toMatchObject({ outcome: { kind: 'blocked' }, costUsd: 4, sessionId: 'id' });
  expect(environment.agent.getCalls()).toEqual([]);
});

test('a failed task is not retried once its ticket has been edited', async () => {
  const { environment, activities, run, startedRuns, createSessionInput, prepareBranch } = await useActivities();
  environment.agent.on('build', () => FAILED_ANSWER);
  await prepareBranch();
  const task = createTask('ENG-1.01', 'build', { goal: 'a' });
  const runTask = () => activities.runTask({ ...createSessionInput('2-ENG-1.01'), task, siblings: [] });
  await expect(runTask()).rejects.toThrow(SessionFailedError);

  startedRuns.set('ENG-1', { ...run, phase: { kind: 'planning', supersededText: run.ticket } });
  expect(await runTask()).toMatchObject({ outcome: { kind: 'interrupted' }, costUsd: 1 });
  expect(environment.agent.getCalls()).toHaveLength(1);
});
