import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { findWorkspace } from '../../../src/adapters/storage/workspace.js';
import { connectMcpClient } from '../../support/mcp-client.js';
import { createPlanScript, hangForever } from '../../support/scripted-agent.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

const SECRET = 'sk-test-0123456789abcdefghij';

test('status and logs account for a failed, an answered and a killed session, until gc removes the logs', async () => {
  const testEnv = await useTestEnvironment({ tickets: [{ description: 'Show \u001b[31mprices.' }] });
  testEnv.env.SHOP_API_KEY = SECRET;
  testEnv.agent.on('plan', async (call) => {
    const usage = { input_tokens: 1500, cache_read_input_tokens: 20, output_tokens: 300 };
    if (call.attempt > 1) return { ...createPlanScript('a')(call), notes: SECRET, cost_usd: 0.25, usage };
    await call.printLine(`\u001b]0;title\u0007No access with ${SECRET}`);
    return call.exit(3);
  });
  testEnv.agent.on('build', hangForever);

  await testEnv.expectExit(0, 'pull', '--detach');
  await waitUntil(() => testEnv.agent.getCalls('build').length > 0 && testEnv.readState().usage.length === 2);
  const status = await testEnv.runJson('status', 'T-1');
  const tokens = { input: 1500, cache_write: 0, cache_read: 20, output: 300 };
  const usage = [
    { role: 'plan', sessions: 2, cold_sessions: 2, sessions_without_tokens: 1, tokens, cost_usd: 0.25 },
    { role: 'build', sessions: 1, tokens: null, cost_usd: 0 },
  ];
  expect(status).toMatchObject({ usage, tickets: [{ cost_usd: 0.25, usage }] });

  process.kill(status.engine.worker_pid, 'SIGKILL');
  await waitUntil(() => !testEnv.agent.getCalls('build')[0].alive);
  expect((await testEnv.expectExit(0, 'status', 'T-1')).stdout).toMatch(
    /plan +2 +2 +1\.5k +0 +20 +300 +\$0\.25\n +build +1 +1 +unknown[\s\S]*total +3 +3 /,
  );
  const activity = await testEnv.expectExit(0, 'logs', 'T-1');
  expect(activity.stdout).toContain('plan session failed: The agent exited with status 3: No access with [redacted]');
  expect(activity.stderr).toContain('--prompts');
  const { stdout: prompts } = await testEnv.expectExit(0, 'logs', 't-1', '--prompts');
  expect(prompts).toMatch(/1-plan {2}failed[\s\S]*1-plan\.retry {2}answered[\s\S]*2-T-1\.01 {2}interrupted/);
  expect(prompts).toContain('"notes": "[redacted]"');
  for (const text of [SECRET, '\u001b']) expect(prompts).not.toContain(text);

  const { client, call } = await connectMcpClient(testEnv.root, testEnv.env);
  const { sessions } = await call('logs', { ticket: 'T-1', session: 't-1.01' });
  const unknownSession = await call('logs', { ticket: 'T-1', session: '../x' });
  await client.close();
  const messages = [{ kind: 'prompt', text: testEnv.agent.getCalls('build')[0].prompt.replace('\u001b[31m', '') }];
  expect(sessions).toMatchObject([{ name: '2-T-1.01', task: 'T-1.01', agent: 'command', messages }]);
  expect(unknownSession).toMatchObject({ code: 'unknown_session', error: expect.stringContaining('1-plan.retry') });

  await testEnv.expectExit(0, 'cancel', 'T-1');
  await waitUntil(() => testEnv.readState().phase === 'closed');
  expect(testEnv.readState().usage).toMatchObject(usage);
  const recordsDirectory = join((await findWorkspace(testEnv.root, testEnv.env)).dir, 'session-logs', 'T-1');
  expect(existsSync(recordsDirectory)).toBe(true);
  await testEnv.expectExit(0, 'gc');
  expect(existsSync(recordsDirectory)).toBe(false);
});
