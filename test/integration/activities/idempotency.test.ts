import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { getCostToday } from '../../../src/adapters/storage/spending.js';
import { createFiling } from '../../../src/domain/filing/state.js';
import type { PendingWrite, Run } from '../../../src/domain/run/state.js';
import { createTask } from '../../../src/domain/task/task.js';
import { writeDeclaredFiles } from '../../support/scripted-agent.js';
import { useActivities } from './use-activities.js';

test('repeating prepareBranch creates one branch', async () => {
  const { prepareBranch, listRefs } = await useActivities();
  const first = await prepareBranch();
  const before = listRefs();
  expect(await prepareBranch()).toEqual(first);
  expect(listRefs()).toBe(before);
});

test("repeating refreshBranch merges a user's commit once", async () => {
  const { environment, activities, runIdentity, prepareBranch, runTask, listRefs } = await useActivities();
  const { base } = await prepareBranch();
  await runTask();
  const userCommit = environment.git('commit-tree', 'main^{tree}', '-p', 'main', '-m', 'User commit');
  environment.git('push', 'origin', `${userCommit}:refs/heads/${runIdentity.branch}`);
  const refreshBranch = () => activities.refreshBranch({ run: runIdentity, base, parents: [], mergeBase: false });

  const first = await refreshBranch();
  const before = listRefs();
  expect(await refreshBranch()).toEqual(first);
  expect(listRefs()).toBe(before);
  expect(environment.git('log', '--format=%s', `main..${runIdentity.branch}`)).toBe('ENG-1.01: a\nUser commit');
});

test('refreshBranch ignores a replacement base that is deleted on the remote but exists locally', async () => {
  const { environment, activities, runIdentity, prepareBranch } = await useActivities();
  const { base } = await prepareBranch();
  environment.git('branch', 'grandparent');
  const parent = {
    ticket: 'ENG-3',
    branch: 'parent',
    commit: base.commit,
    replacementBase: { ticket: 'ENG-2', branch: 'grandparent' },
  };

  expect(await activities.refreshBranch({ run: runIdentity, base, parents: [parent], mergeBase: false })).toMatchObject(
    {
      parents: [],
    },
  );
});

test('repeating planTasks runs the planner once', async () => {
  const { environment, activities, createSessionInput, prepareBranch } = await useActivities();
  await prepareBranch();
  const planTasks = () =>
    activities.planTasks({
      ...createSessionInput('plan'),
      finishedWork: [],
      supersededText: null,
    });

  const first = await planTasks();
  expect(first.outcome.kind).toBe('planned');
  expect(await planTasks()).toEqual(first);
  expect(environment.agent.getCalls()).toHaveLength(1);
});

test('repeating runTask runs one agent, records its cost once and makes one commit, even without its journal', async () => {
  const { environment, workspace, runIdentity, prepareBranch, runTask } = await useActivities();
  environment.agent.on('build', async (call) => ({ ...(await writeDeclaredFiles(call)), cost_usd: 2 }));
  await prepareBranch();

  const first = await runTask();
  expect(await runTask()).toEqual(first);
  rmSync(join(workspace.dir, 'sessions'), { recursive: true });
  expect((await runTask()).outcome).toMatchObject({
    kind: 'done',
    commit: environment.git('rev-parse', runIdentity.branch),
  });
  expect(environment.agent.getCalls()).toHaveLength(1);
  expect(getCostToday(workspace)).toBe(2);
  expect(environment.git('rev-list', '--count', `main..${runIdentity.branch}`)).toBe('1');
});

test('repeating inspectBranch returns the same result, even if a check created files', async () => {
  const { prepareBranch, runTask, inspectBranch, listRefs } = await useActivities({
    checks: ['test ! -e artifact && touch artifact'],
  });
  await prepareBranch();
  await runTask();
  const before = listRefs();

  const { checks: _, ...first } = await inspectBranch();
  expect(await inspectBranch()).toMatchObject({ ...first, checks: [{ passed: true }] });
  expect(listRefs()).toBe(before);
});

test('repeating reviewBranch runs the reviewer once, and repeating runTestPlan runs each step once', async () => {
  const { environment, activities, runIdentity, createSessionInput, prepareBranch, runTask, inspectBranch } =
    await useActivities({
      sandbox: { enabled: false },
    });
  const logPath = join(environment.dir, 'step.log');
  const step = { step: 'Try it', cost: 'free', command: `echo executed >> '${logPath}'` };
  environment.agent.on('review', () => ({ verdict: 'approve', test_plan: [step] }));
  await prepareBranch();
  await runTask();
  const reviewInput = { inspection: await inspectBranch(), unchangedGoals: [], earlierFindings: [] };
  const reviewBranch = () => activities.reviewBranch({ ...createSessionInput('review'), ...reviewInput });
  const runTestPlan = () => activities.runTestPlan({ run: runIdentity, session: 'review' });

  expect(await reviewBranch()).toEqual(await reviewBranch());
  expect(environment.agent.getCalls('review')).toHaveLength(1);
  expect(await runTestPlan()).toEqual(await runTestPlan());
  expect(environment.read(logPath)).toBe('executed\n');
});

test('repeating publishBranch opens one pull request, replies once and runs its hook once', async () => {
  const { environment, activities, run, prepareBranch, runTask, inspectBranch } = await useActivities();
  const logPath = join(environment.outputDirectory, 'hook.log');
  environment.configure({ hooks: { afterTicket: `echo executed >> '${logPath}'` } });
  const { base } = await prepareBranch();
  await runTask();
  const verifiedRun: Run = {
    ...run,
    base,
    inspection: await inspectBranch(),
    tasks: [{ ...createTask('ENG-1.fix1', 'fix', { goal: 'Feedback' }), status: 'done' }],
    tasksAwaitingReply: ['ENG-1.fix1'],
  };

  const first = await activities.publishBranch(verifiedRun);
  expect(first.kind).toBe('published');
  expect(await activities.publishBranch(verifiedRun)).toEqual(first);
  expect(environment.github.listPulls().map(({ comments }) => comments.length)).toEqual([1]);
  expect(environment.read(logPath)).toBe('executed\n');
});

test('repeating sendTrackerWrites sends each write once', async () => {
  const { environment, activities, run } = await useActivities();
  const writes: PendingWrite[] = [
    { once: 'k1.1', write: { kind: 'link', url: 'https://example.invalid/1', title: 'Pull request' } },
    { once: 'k1.2', write: { kind: 'comment', body: 'Ready.' } },
    { once: 'k1.3', write: { kind: 'move', event: 'review' } },
  ];
  const sendWrites = () => activities.sendTrackerWrites({ tracker: 'linear', ticket: run.ticket, writes });

  expect([await sendWrites(), await sendWrites()]).toEqual(
    Array(2).fill({ settledCount: 3, warnings: [], failure: null }),
  );
  expect(environment.linear.getComments('ENG-1')).toEqual(['Ready.']);
  expect(environment.linear.getIssue('ENG-1').attachments).toHaveLength(1);
  expect(environment.linear.stateChanges).toHaveLength(1);
});

test.each([true, false])('repeating cleanUpRun keeps the branch (merged: %s)', async (merged) => {
  const { environment, activities, runIdentity, prepareBranch, runTask, listRefs } = await useActivities();
  await prepareBranch();
  await runTask();

  await activities.cleanUpRun({ run: runIdentity, merged });
  const before = listRefs();
  await activities.cleanUpRun({ run: runIdentity, merged });
  expect(listRefs()).toBe(before);
  expect(environment.git('show', `${runIdentity.branch}:a.txt`)).toBe('ENG-1.01');
});

test('cleanUpRun returns the merge command for a checked-out branch that is behind', async () => {
  const { environment, activities, runIdentity, prepareBranch, runTask } = await useActivities();
  await prepareBranch();
  environment.git('checkout', '--quiet', runIdentity.branch);
  await runTask();

  const [, ref = ''] =
    /git merge (\S+)`/.exec(String(await activities.cleanUpRun({ run: runIdentity, merged: false }))) ?? [];
  environment.git('merge', ref);
  expect(environment.git('log', '-1', '--format=%s')).toBe('ENG-1.01: a');
  expect(await activities.cleanUpRun({ run: runIdentity, merged: false })).toBeNull();
});

test('repeating pickTickets starts a ticket once', async () => {
  const { activities, startedRuns } = await useActivities();
  const pickTickets = () =>
    activities.pickTickets({ picking: { tracker: 'linear', any: false, stack: false }, fresh: true });

  expect((await pickTickets()).tickets).toEqual(['ENG-1']);
  const first = startedRuns.get('ENG-1');
  expect((await pickTickets()).tickets).toEqual(['ENG-1']);
  expect([...startedRuns.values()]).toEqual([first]);
});

test('repeating pollExternalState reports a ticket edit once', async () => {
  const { environment, activities, startedRuns, run } = await useActivities();
  startedRuns.set('ENG-1', { ...run, phase: { kind: 'building' } });
  environment.linear.getIssue('ENG-1').description = 'Something else.';

  expect((await activities.pollExternalState({ poll: true })).errors).toEqual([]);
  expect(startedRuns.get('ENG-1')?.ticket.description).toBe('Something else.');
  const before = JSON.stringify(startedRuns.get('ENG-1'));
  await activities.pollExternalState({ poll: true });
  expect(JSON.stringify(startedRuns.get('ENG-1'))).toBe(before);
});

test('repeating fileTickets creates each ticket, relation and comment once, and withdrawTickets cancels each once', async () => {
  const { environment, activities, run } = await useActivities();
  const { linear } = environment;
  const filing = createFiling({
    key: 'f1',
    tracker: 'linear',
    tickets: ['First', 'Second'].map((title) => ({
      title,
      description: '',
      priority: 'medium',
      labels: ['forman'],
      type: 'standard',
      estimate: null,
      project: null,
      ...(title === 'First' && { relatedTo: { id: run.ticket.id, key: run.ticket.key } }),
    })),
    ordering: [{ blocker: 0, blocked: 1 }],
    origin: run.ticket,
  });

  const first = await activities.fileTickets(filing);
  expect(await activities.fileTickets(filing)).toEqual({ ...first, failure: null });
  expect(linear.issues.map(({ title }) => title)).toEqual(['Work', 'First', 'Second']);
  expect(linear.getIssue('ENG-2').relations).toHaveLength(1);
  expect(linear.getComments('ENG-1')).toHaveLength(1);

  const withdrawTickets = () => activities.withdrawTickets({ ...filing, created: first.created });
  expect(await withdrawTickets()).toEqual(await withdrawTickets());
  expect(linear.stateChanges.map(([id]) => id).sort()).toEqual(['ENG-2', 'ENG-3']);
});
