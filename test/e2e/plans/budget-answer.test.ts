import { expect, test } from '@jest/globals';
import { connectMcpClient } from '../../support/mcp-client.js';
import { writePlan } from '../../support/plans.js';
import { writeDeclaredFiles } from '../../support/scripted-agent.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

test('a budget answer overrides an earlier edit that the plan has not read, and MCP cancels the plan', async () => {
  const testEnv = await useTestEnvironment({
    tickets: [],
    settings: { review: { enabled: false }, pollSeconds: 3600 },
  });
  const tickets = [{ id: '1' }, { id: '2', dependsOn: ['1'] }, { id: '3', dependsOn: ['2'], needsPerson: true }];
  testEnv.agent.on('build', async (call) => ({ ...(await writeDeclaredFiles(call)), cost_usd: 2 }));
  writePlan(testEnv, tickets, { budgetUsd: 1 });
  await testEnv.expectExit(1, 'plan', 'run', '--yes');
  writePlan(testEnv, tickets, { budgetUsd: 1.5 });
  const [decision] = (await testEnv.runJson('inbox')).decisions;
  await testEnv.runCli('answer', decision.id, '30');
  await waitUntil(() => testEnv.readState('shop-2')?.status === 'done');
  const { plans, spending } = await testEnv.runJson('status');
  expect(plans).toMatchObject([{ budget_usd: 30, cost_usd: 4 }]);
  expect(spending.today_usd).toBe(4);

  const { client, call } = await connectMcpClient(testEnv.root, testEnv.env);
  const cancelled = await call('plan_cancel', { slug: 'shop' });
  await client.close();
  expect(cancelled).toMatchObject({ status: 'cancelled', cost_usd: 4, progress: { done: 0, cancelled: 3 } });
  expect(testEnv.readState('shop-m1')).toMatchObject({ phase: 'closed', cost_usd: 4 });
});
