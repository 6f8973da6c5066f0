import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { killEngine, listTestProcesses } from '../../support/processes.js';
import { type ModelScript, type ScriptedModel, startScriptedModel } from '../../support/scripted-model/server.js';
import { waitUntil } from '../../support/wait.js';
import { QUICK_LABELS, REVIEW_DISABLED, useSharedEnvironment } from '../pull/use-shared-environment.js';

const prepareTest = useSharedEnvironment({ settings: { ...REVIEW_DISABLED, routing: { build: { kind: 'claude' } } } });

let model: ScriptedModel;
let activeScript: ModelScript;
// The worker keeps the environment variables of its first command, so all tests use one model server.
beforeAll(async () => {
  model = await startScriptedModel((conversation) => activeScript(conversation));
});
afterAll(() => model.close());

/** Adds the ticket `id`, whose build agent is the real Claude program, backed by a model that runs `script`. */
function prepareClaudeTest(id: string, script: ModelScript, settings?: object) {
  activeScript = script;
  model.requests.length = 0;
  const testEnv = prepareTest({ [id]: { labels: QUICK_LABELS } }, settings);
  Object.assign(testEnv.env, model.env, { HOME: testEnv.env.HOME });
  return testEnv;
}

test('Claude exits when the worker crashes, then resumes its session with its partial work', async () => {
  let crashed = false;
  const testEnv = prepareClaudeTest('T-1', ({ turn }) => {
    if (turn === 0) return { tool: 'Bash', input: { command: 'echo half >> partial.txt; echo remember-me' } };
    return crashed ? { answer: { status: 'done' } } : { hang: true };
  });
  await testEnv.expectExit(0, 'pull', '--detach');
  await waitUntil(() => model.requests.length === 2);

  await killEngine(testEnv, 'worker');
  await waitUntil(() => listTestProcesses(testEnv).every(({ command }) => /start-dev|temporal-ui/.test(command)));
  crashed = true;

  await testEnv.expectExit(0, 'pull');
  expect(model.requests.filter(({ turn }) => turn === 0)).toHaveLength(1);
  expect(model.requests.at(-1)?.results[0].text).toContain('remember-me');
  expect(testEnv.remoteGit('diff', '--name-only', 'main', 't-1/ticket-1')).toBe('partial.txt');
  expect(testEnv.remoteGit('show', 't-1/ticket-1:partial.txt')).toBe('half');
  expect(testEnv.readState().subtasks[0].attempts).toBe(1);
});

test('a rejected model credential ends `pull` with the remedy, and the run continues once it is accepted', async () => {
  const testEnv = prepareClaudeTest('T-2', () => ({ status: 401, message: 'invalid x-api-key' }));
  expect((await testEnv.expectExit(1, 'pull')).stdout).toContain('ANTHROPIC_API_KEY');
  expect((await testEnv.expectExit(1, 'pull', '--all')).stdout).toContain('keeps trying in the background');

  activeScript = ({ turn }) =>
    turn === 0 ? { tool: 'Bash', input: { command: 'touch made.txt' } } : { answer: { status: 'done' } };

  await testEnv.expectExit(0, 'pull', '--ticket', 'T-2');
  expect(testEnv.readState('T-2').subtasks[0].attempts).toBe(1);
});

test('a session that reaches the turn limit is retried with a higher limit and keeps its changes', async () => {
  const testEnv = prepareClaudeTest(
    'T-3',
    ({ turn }) =>
      turn < 4 ? { tool: 'Bash', input: { command: `echo ${turn} >> turns.txt` } } : { answer: { status: 'done' } },
    { limits: { turns: 3 } },
  );

  await testEnv.expectExit(0, 'pull');

  expect(testEnv.readState('T-3').subtasks[0].attempts).toBe(2);
  expect(testEnv.remoteGit('show', 't-3/ticket-3:turns.txt').split('\n').join(' ')).toBe('0 1 2 0 1 2 3');
});
