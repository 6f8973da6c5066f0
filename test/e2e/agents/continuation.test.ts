import { expect, test } from '@jest/globals';
import { killEngine, listTestProcesses } from '../../support/processes.js';
import { type ModelScript, startScriptedModel } from '../../support/scripted-model/server.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

test('a ticket with a fix round and a worker crash takes two cold sessions, and each request is paid once', async () => {
  let hasCrashed = false;
  const script: ModelScript = ({ role, turn, isContinued, prompt }) => {
    if (role === 'plan') return { answer: { subtasks: [{ goal: 'Greet', files: ['greeting.txt'] }] } };
    if (role === 'review') {
      const findings = isContinued ? [] : [{ severity: 'major', summary: 'FINDING_TEXT' }];
      return { answer: { verdict: isContinued ? 'approve' : 'changes', summary: 'REVIEW_TEXT', findings } };
    }
    const word = prompt.includes('FINDING_TEXT') ? 'fixed' : 'built';
    if (turn === 0) return { tool: 'Bash', input: { command: `echo ${word} >> greeting.txt` } };
    return hasCrashed ? { answer: { status: 'done', summary: 'BUILDER_TEXT' } } : { hang: true };
  };
  const model = await startScriptedModel(script);
  const testEnv = await useTestEnvironment({ settings: { agent: { kind: 'claude' } } });
  Object.assign(testEnv.env, model.env, { HOME: testEnv.env.HOME });

  await testEnv.expectExit(0, 'pull', '--detach');
  await waitUntil(() => model.requests.length === 3);
  await killEngine(testEnv, 'worker');
  await waitUntil(() => !listTestProcesses(testEnv).some(({ command }) => command.includes('claude')));
  hasCrashed = true;
  await testEnv.expectExit(0, 'pull').finally(model.close);

  expect(testEnv.remoteGit('show', 't-1/ticket-1:greeting.txt')).toBe('built\nfixed');
  expect(model.requests.filter(({ isContinued }) => !isContinued).map(({ role }) => role)).toEqual(['plan', 'review']);
  const [lastBuild, lastReview] = ['work', 'review'].map((name) =>
    model.requests.findLast(({ role }) => role === name),
  );
  expect(lastBuild?.userText.match(/<ticket>/g)).toHaveLength(1);
  expect(JSON.stringify(lastReview?.body)).not.toContain('echo built');
  expect(lastReview?.prompt).toContain('+fixed');
  expect(lastReview?.prompt).not.toMatch(/REVIEW_TEXT|changed_since_your_last_turn/);
  const { cost_usd: costUsd, subtasks } = testEnv.readState();
  expect(subtasks.map(({ attempts }) => attempts)).toEqual([1]);
  // The builder made two of the seven requests that got a response.
  expect(costUsd).toBeCloseTo(((subtasks[0].cost_usd ?? 0) / 2) * 7, 5);
});
