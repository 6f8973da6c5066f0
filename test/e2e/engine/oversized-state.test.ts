import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { createUserClient } from '../../support/engine-clients.js';
import { writePlan } from '../../support/plans.js';
import { killEngine, waitForProcessExit } from '../../support/processes.js';
import { hangForever } from '../../support/scripted-agent.js';
import { stallNextAgent } from '../../support/stalled-agent.js';
import type { TestEnvironment } from '../../support/test-environment.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

async function startStalledRun() {
  const testEnv = await useTestEnvironment({ settings: { notes: 'summary' } });
  const stalledPids = stallNextAgent(testEnv);
  await testEnv.expectExit(0, 'pull', '--detach');
  return { testEnv, pids: await stalledPids };
}

async function expectCancelled(testEnv: TestEnvironment, pids: number[]) {
  expect(testEnv.readState()).toMatchObject({ status: 'cancelled', phase: 'closed', unsent_writes: 0 });
  expect(JSON.stringify(testEnv.readStub().comments)).toContain('The run has ended. You cancelled it.');
  expect(testEnv.git('for-each-ref', 'refs/forman')).toContain('/ended');
  await waitForProcessExit(...pids);
}

/** Expects the command `args` to succeed while every new worker exits at once. */
async function runWithoutWorker(testEnv: TestEnvironment, ...args: string[]) {
  const preloadPath = join(testEnv.dir, 'fail-worker.cjs');
  testEnv.write(preloadPath, "if (process.argv[1].endsWith('worker.js')) process.exit(1);");
  const result = await testEnv.startCli(args, { env: { NODE_OPTIONS: `--require ${preloadPath}` } }).done;
  expect(result).toMatchObject({ code: 0 });
}

test('a run with a plan and a review of several megabytes reaches review', async () => {
  const testEnv = await useTestEnvironment({ tickets: [{ description: '語'.repeat(100_000) }] });
  const createList = (length: number) => Array.from({ length }, (_, index) => `${index}${'語'.repeat(600)}`);
  const subtask = { goal: 'a', notes: '"'.repeat(10_000), files: createList(100), test_plan: createList(50) };
  testEnv.agent.on('plan', () => ({ subtasks: Array(6).fill(subtask) }));
  testEnv.agent.on('build', async (call) => {
    await call.write(call.subtask.id, 'text');
    return { status: 'done', summary: '語'.repeat(500_000) };
  });
  const findings = createList(1000).map((summary) => ({ severity: 'minor', summary }));
  testEnv.agent.on('review', () => ({ verdict: 'approve', findings }));

  await testEnv.expectExit(0, 'pull');
  expect(Buffer.byteLength(testEnv.read('.forman/T-1/snapshot.json'))).toBeLessThan(1_500_000);
});

test('cancel closes a run whose workflow task keeps failing', async () => {
  const { testEnv, pids } = await startStalledRun();
  const { connection, workflow } = createUserClient(testEnv);
  const { workflowId, taskQueue } = await workflow.getHandle(testEnv.readState().workflow_id).describe();
  const { host, branch } = JSON.parse(testEnv.read('.forman/T-1/snapshot.json'));
  // Every task of a workflow with an unknown state version fails.
  const options = { workflowId, taskQueue, args: [{ version: 0 }], memo: { host, branch } };
  await workflow.start('ticket', { ...options, workflowIdConflictPolicy: 'TERMINATE_EXISTING' });
  await connection.close();

  await testEnv.expectExit(0, 'cancel', 'T-1');
  await expectCancelled(testEnv, pids);
});

test('cancel closes a run whose worker cannot start, and a later worker does not continue it', async () => {
  const { testEnv, pids } = await startStalledRun();
  await killEngine(testEnv, 'worker');
  await runWithoutWorker(testEnv, 'cancel', 'T-1');
  await expectCancelled(testEnv, pids);
  expect((await testEnv.expectExit(2, 'resume', 'T-1')).output).toContain('has no open run');
});

test('plan cancel closes a plan and its runs when the worker cannot start', async () => {
  const testEnv = await useTestEnvironment();
  writePlan(testEnv, [{ id: '1' }]);
  testEnv.agent.on('build', hangForever);
  await testEnv.expectExit(0, 'plan', 'run', '--yes', '--detach');
  await waitUntil(() => testEnv.agent.getCalls('build').length > 0);

  await killEngine(testEnv, 'worker');
  await runWithoutWorker(testEnv, 'plan', 'cancel');
  expect(['shop-1', 'shop-m1'].map((id) => testEnv.readState(id).status)).toEqual(['cancelled', 'cancelled']);
});

test('a typed cancel without a worker posts its pull request comments, and a later worker tells a tracker that was unreadable', async () => {
  const testEnv = await useTestEnvironment({ github: true });
  await testEnv.expectExit(0, 'pull');
  await killEngine(testEnv, 'worker');
  const snapshot = JSON.parse(testEnv.read('.forman/T-1/snapshot.json'));
  const pendingWrites = [{ once: 'pending', write: { kind: 'comment', body: 'forman: Pending.' }, pullRequest: 1 }];
  testEnv.write('.forman/T-1/snapshot.json', JSON.stringify({ ...snapshot, pendingWrites }));

  const stubText = testEnv.read('.forman/linear-stub.json');
  testEnv.write('.forman/linear-stub.json', '{');

  await runWithoutWorker(testEnv, 'answer', 'T-1:1', 'Cancel');
  expect(testEnv.readState()).toMatchObject({ status: 'cancelled', tracker_unreachable: true });
  const listComments = () => testEnv.github.getPull(1).comments.map(({ body }) => body);
  const expectedComments = ['Pending.', 'was cancelled'].map((text) => expect.stringContaining(text));
  expect(listComments()).toEqual(expectedComments);

  testEnv.write('.forman/linear-stub.json', stubText);
  await testEnv.expectExit(0, 'up');
  await waitUntil(() => testEnv.readState().unsent_writes === 0);
  expect(testEnv.readStub().tickets[0].status).toBe('todo');
  expect(listComments()).toEqual(expectedComments);
});

test('a terminated workflow releases its ticket, and a new run takes over its unsent comment', async () => {
  const testEnv = await useTestEnvironment({ github: true });
  await testEnv.expectExit(0, 'pull');
  const { workflow_id: workflowId, run_key: firstKey } = testEnv.readState();
  const { connection, workflow } = createUserClient(testEnv);
  await workflow.getHandle(workflowId).terminate();
  await connection.close();

  testEnv.github.startOutage();
  await testEnv.expectExit(2, 'pause', 'T-1');
  await waitUntil(() => testEnv.readStub().tickets[0].status === 'todo');
  expect(await testEnv.runJson('pull', '--ticket', 'T-1', '--detach')).toMatchObject({ pr_url: null, ending: false });
  expect(testEnv.readState().run_key).not.toBe(firstKey);

  testEnv.github.clearFault();
  await testEnv.expectExit(0, 'resume', 'T-1');
  // A termination skips the clean-up, so the new run continues the branch and its pull request, which is still open.
  expect(testEnv.readState().pr_url).toMatch(/\/1$/);
  expect(testEnv.readState().decisions).toMatchObject([{ id: 'T-1:2' }]);
  expect(testEnv.github.getPull(1).comments).toMatchObject([{ body: expect.stringContaining('was cancelled') }]);
  await waitUntil(() => testEnv.readStub().tickets[0].status === 'in_review');
});

test("plan cancel without a worker withdraws a goal's unstarted tickets", async () => {
  const testEnv = await useTestEnvironment({ settings: { tracker: 'local' } });
  testEnv.write('.forman/tickets/T-1.md', '---\ntype: goal\n---\n# Goal\n');
  testEnv.agent.on('architect', () => ({
    tickets: ['A', 'B', 'C'].map((title, index) => ({ id: `${index + 1}`, title, depends_on: index ? ['1'] : [] })),
  }));
  testEnv.agent.on('build', hangForever);
  await testEnv.expectExit(0, 'pull', '--detach');
  await waitUntil(() => testEnv.agent.getCalls('build').length > 0);

  await killEngine(testEnv, 'worker');
  await runWithoutWorker(testEnv, 'plan', 'cancel');
  expect(testEnv.read('.forman/tickets/T-4.md')).toContain('status: cancelled');
});
