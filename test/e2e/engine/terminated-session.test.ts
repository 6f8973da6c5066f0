import { expect, test } from '@jest/globals';
import { createUserClient } from '../../support/engine-clients.js';
import { hangForever } from '../../support/scripted-agent.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

test('a run whose workflow is terminated keeps the usage of the session that was running', async () => {
  const testEnv = await useTestEnvironment();
  testEnv.agent.on('plan', ({ attempt }) => (attempt === 1 ? { subtasks: [], cost_usd: 1 } : hangForever()));
  await testEnv.expectExit(0, 'pull', '--detach');
  await waitUntil(() => testEnv.readState().usage[0]?.sessions === 2);

  const { connection, workflow } = createUserClient(testEnv);
  await workflow.getHandle(testEnv.readState().workflow_id).terminate();
  await connection.close();
  await testEnv.expectExit(2, 'pause', 'T-1');

  await waitUntil(() => testEnv.readState().phase === 'closed');
  expect(testEnv.readState()).toMatchObject({ cost_usd: 1, usage: [{ role: 'plan', sessions: 2, cost_usd: 1 }] });
});
