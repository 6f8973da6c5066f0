import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import {
  getCostToday,
  readPublishedSpending,
  readSpendingView,
  recordSpending,
} from '../../../src/adapters/storage/spending.js';
import { findWorkspace, initializeWorkspace } from '../../../src/adapters/storage/workspace.js';
import { getDispatcherWorkflowId } from '../../../src/domain/dispatch/state.js';
import type { SpendingView } from '../../../src/domain/spending/view.js';
import { ensureServer } from '../../../src/engine/process/server.js';
import { spendingSignal } from '../../../src/workflows/messages.js';
import { createUserClient } from '../../support/engine-clients.js';
import { connectMcpClient } from '../../support/mcp-client.js';
import { writeDeclaredFiles } from '../../support/scripted-agent.js';
import { startScriptedModel } from '../../support/scripted-model/server.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

const QUICK = { labels: ['forman', 'quick'] };

const getTicketCost = ({ tickets }: SpendingView, id: string) => tickets.find(({ name }) => name === id)?.usd;

test('hosts in different time zones share one cap, which holds runs, push and plan new until it is raised', async () => {
  const settings = { budget: { dayUsd: 4, ticketUsd: 5 } };
  const testEnv = await useTestEnvironment({ tickets: [QUICK], settings });
  const { port } = await ensureServer(String(testEnv.env.FORMAN_HOME), testEnv.env, () => {});
  Object.assign(testEnv.env, { TEMPORAL_ADDRESS: `127.0.0.1:${port}`, FORMAN_ENGINE_KEY: 'ab'.repeat(32) });
  // The second host never starts a worker.
  const cwd = join(testEnv.dir, 'second');
  const secondHost = { cwd, env: { FORMAN_HOME: join(testEnv.dir, 'second-home'), TZ: 'Pacific/Kiritimati' } };
  const runOnSecondHost = (...args: string[]) => testEnv.startCli(args, secondHost).done;
  testEnv.git('clone', '--quiet', testEnv.remote, cwd);
  for (const name of ['config.json', 'linear-stub.json'])
    testEnv.write(join(cwd, '.forman', name), testEnv.read(`.forman/${name}`));
  const workspace = await findWorkspace(testEnv.root, testEnv.env);

  testEnv.agent.on('draft', () => ({ tickets: [{ title: 'Shown' }], cost_usd: 6 }));
  testEnv.agent.on('build', async (agentCall) => {
    const result = await writeDeclaredFiles(agentCall);
    await runOnSecondHost('push', '--dry-run', 'An idea');
    await waitUntil(() => getCostToday(workspace) === 6);
    return { ...result, cost_usd: 3 };
  });
  testEnv.agent.on('review', () => ({ verdict: 'approve', cost_usd: 1 }));
  const pull = testEnv.startCli(['pull']);
  await waitUntil(() => pull.output().includes('agents wait until midnight'));
  expect(testEnv.agent.getCalls('review')).toEqual([]);
  const view = readSpendingView(workspace, settings.budget);
  expect(view).toMatchObject({ today_usd: 9, left_usd: 0, paused: { scope: 'all_sessions' } });
  expect(view.hosts).toMatchObject([{ usd: 6 }, { usd: 3, is_this_host: true }]);

  const refusedPush = await testEnv.expectExit(2, 'push', '--yes', 'Another idea');
  expect(refusedPush.stderr).toMatch(/\$9\.00 was spent today.*raise budget\.dayUsd[\s\S]*The draft is kept/);
  const refusedPlan = await testEnv.expectExit(2, 'plan', 'new', '--yes', '--slug', 'big', 'A big idea');
  expect(refusedPlan.stderr).toMatch(/raise budget\.dayUsd[\s\S]*plan new --slug big/);
  expect(testEnv.read('plans/big/interview.md')).toContain('A big idea');

  testEnv.configure({ budget: { dayUsd: 5, ticketUsd: 5 } });
  expect(await pull.done).toMatchObject({ code: 0 });
  expect(testEnv.agent.getCalls().map(({ role }) => role)).toEqual(['build', 'draft', 'review']);
  await waitUntil(() => readPublishedSpending(workspace).some(({ tickets }) => tickets[0].usd === 4));
  const { spending, engine, tickets } = await testEnv.runJson('status');
  process.kill(engine.worker_pid, 'SIGKILL');
  const remoteView: SpendingView = JSON.parse((await runOnSecondHost('spending', '--json')).stdout);
  expect(remoteView).toMatchObject({ today_usd: 10, day: spending.day, time_zone: spending.time_zone });
  expect([getTicketCost(remoteView, 'T-1'), tickets[0].cost_usd]).toEqual([4, 4]);
});

test("a dispatcher's memo keeps `watch` and the current spending reports when it continues as new", async () => {
  const testEnv = await useTestEnvironment({ tickets: [] });
  await testEnv.expectExit(0, 'watch');
  const { repo, host } = await initializeWorkspace(await findWorkspace(testEnv.root, testEnv.env), testEnv.env);
  const client = createUserClient(testEnv);
  const dispatcher = client.workflow.getHandle(getDispatcherWorkflowId(repo, host));
  const publishReport = (name: string, publishedAt: number) =>
    dispatcher.signal(spendingSignal, { host: name, periods: [], tickets: [], timeZone: 'UTC', publishedAt });
  const { runId, memo } = await dispatcher.describe();
  await publishReport('offline', Date.now());
  await publishReport('expired', 0);
  while ((await dispatcher.describe()).runId === runId)
    await Promise.all(Array.from({ length: 5 }, () => publishReport('busy', Date.now())));
  const continuedMemo = (await dispatcher.describe()).memo ?? {};
  await client.connection.close();
  expect(Object.keys(continuedMemo).sort()).toEqual(['spending.busy', 'spending.offline', 'watch']);
  expect([memo?.watch, continuedMemo.watch]).toMatchObject([{ tracker: 'stub' }, { tracker: 'stub' }]);
});

test('the hard limit stops a session in progress, and kill -9 loses no cost of the continued session', async () => {
  const testEnv = await useTestEnvironment({ tickets: [QUICK], settings: { agent: undefined } });
  const workspace = await findWorkspace(testEnv.root, testEnv.env);
  const getRecordedUsd = () => getTicketCost(readSpendingView(workspace, { dayUsd: 0, ticketUsd: 0 }), 'T-1') ?? 0;
  let pendingReplyCount = 1;
  const model = await startScriptedModel(() => {
    if (pendingReplyCount === 0) return { hang: true };
    pendingReplyCount--;
    return { tool: 'Bash', input: { command: 'true' } };
  });
  Object.assign(testEnv.env, model.env, { HOME: testEnv.env.HOME });
  // The default hard limit is 125.
  const usd = 124.999_99;
  recordSpending(workspace, { name: 'plan', usd, estimated: false, time: Date.now(), session: 's', sessionUsd: usd });
  try {
    const pull = testEnv.startCli(['pull', '--ticket', 'T-1']);
    await waitUntil(() => pull.output().includes('agents wait until midnight') && testEnv.readState().waiting[0]);
    const stoppedUsd = getRecordedUsd();
    expect(testEnv.readState()).toMatchObject({ cost_usd: stoppedUsd, notes: [expect.stringContaining('was named')] });

    pendingReplyCount = 1;
    testEnv.configure({ budget: { dayUsd: 200 } });
    await waitUntil(() => getRecordedUsd() > stoppedUsd);
    const { client, call } = await connectMcpClient(testEnv.root, testEnv.env);
    pull.child.kill('SIGKILL');
    process.kill((await call('status')).engine.worker_pid, 'SIGKILL');
    await testEnv.expectExit(0, 'cancel', 'T-1');
    const view = await call('spending').finally(() => client.close());
    expect(testEnv.readState()).toMatchObject({ status: 'cancelled', cost_usd: getTicketCost(view, 'T-1') });
  } finally {
    await model.close();
  }
});
