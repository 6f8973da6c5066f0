import { expect, test } from '@jest/globals';
import { startScriptedModel } from '../../support/scripted-model/server.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';
import { QUICK_LABELS, REVIEW_DISABLED } from './use-shared-environment.js';

test('the real Claude program gets feedback in mid session, even during its answer, with no extra session', async () => {
  const testEnv = await useTestEnvironment({
    tickets: [{ labels: QUICK_LABELS }],
    settings: { agent: { kind: 'claude' }, ...REVIEW_DISABLED },
  });
  const readLog = async () => (await testEnv.expectExit(0, 'logs', 'T-1')).stdout;
  async function sendFeedback(text: string) {
    await testEnv.expectExit(0, 'feedback', 'T-1', text, '--detach');
    await waitUntil(async () => (await testEnv.runCli('logs', 'T-1', '--prompts')).stdout.includes(text));
  }
  const model = await startScriptedModel(async () => {
    switch (model.requests.length) {
      case 1:
        await sendFeedback('Use a set.');
        return { tool: 'Bash', input: { command: 'echo set > a.txt' } };
      case 2:
        await sendFeedback('Add a test.');
        return { answer: { status: 'done', summary: 'Superseded.' } };
      case 3:
        return { tool: 'Bash', input: { command: 'echo test >> a.txt' } };
      default:
        return { answer: { status: 'done', summary: 'Applied both.' } };
    }
  });
  Object.assign(testEnv.env, model.env, { HOME: testEnv.env.HOME });

  await testEnv.expectExit(0, 'pull').finally(model.close);

  const conversations = model.requests.map(({ body }) => JSON.stringify(body.messages));
  expect(conversations.map((text) => text.includes('Use a set.'))).toEqual([false, true, true, true]);
  expect(conversations.map((text) => text.includes('Add a test.'))).toEqual([false, false, true, true]);
  expect(conversations[3]).toContain('echo set > a.txt');
  const { subtasks, fixes, branch } = testEnv.readState();
  expect({ subtasks, fixes }).toMatchObject({ subtasks: [{ attempts: 1, log: 'Applied both.' }], fixes: [] });
  expect(testEnv.remoteGit('show', `${branch}:a.txt`)).toBe('set\ntest');
  expect((await readLog()).match(/session (started|resumed)|feedback delivered[^:]*/g)).toEqual([
    'session started',
    'feedback delivered to the running session',
    'feedback delivered to the running session',
  ]);
});
