import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { killEngine, listTestProcesses, waitForProcessExit } from '../../support/processes.js';
import { testWithTool } from '../../support/required-tools.js';
import { AGENT_PROGRAMS } from '../../support/scripted-model/agent-programs.js';
import { createSequenceScript, startScriptedModel } from '../../support/scripted-model/server.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

const { codex, gemini } = AGENT_PROGRAMS;

testWithTool('Codex and Gemini CLI', codex.installed && gemini.installed)(
  'the real Codex builds, its retry uses retryModel and survives a worker crash, and the real Gemini CLI reviews',
  async () => {
    const build = { kind: 'codex', model: 'small', retryModel: 'large', price: { input: 100, output: 1000 } };
    const testEnv = await useTestEnvironment({
      settings: { routing: { build, review: { kind: 'gemini', model: 'critic' } } },
    });
    const scripts = {
      small: createSequenceScript(codex.createAnswerReply({ status: 'failed', summary: 'Too hard.' })),
      large: createSequenceScript(
        codex.createShellReply('echo hello >> greeting.txt; sleep 600'),
        codex.createAnswerReply({ status: 'done' }),
      ),
      critic: createSequenceScript(gemini.createAnswerReply({ verdict: 'approve', summary: 'It greets.' })),
    };
    const model = await startScriptedModel((request) => scripts[request.body.model as keyof typeof scripts](request));
    const home = String(testEnv.env.HOME);
    Object.assign(testEnv.env, codex.createEnvironment(model.url, home), gemini.createEnvironment(model.url, home));

    await testEnv.expectExit(0, 'pull', '--detach');
    await waitUntil(() => listTestProcesses(testEnv).some(({ command }) => command.startsWith('sleep 600')));
    const agentProcesses = listTestProcesses(testEnv).filter(({ command }) => /codex|sleep 600/.test(command));
    await killEngine(testEnv, 'worker');
    await waitForProcessExit(...agentProcesses.map(({ pid }) => pid));
    const { output } = await testEnv.expectExit(0, 'pull').finally(model.close);

    expect(model.requests.map(({ body }) => body.model)).toEqual(['small', 'large', 'large', 'critic']);
    expect(JSON.stringify(model.requests[3].body)).toContain('+hello');
    expect(testEnv.remoteGit('show', 't-1/ticket-1:greeting.txt')).toBe('hello');
    expect(testEnv.readState().subtasks[0].cost_usd).toBeCloseTo(0.6);
    expect(output).toContain('~$0.60');
    expect(testEnv.read('.forman/T-1/pull-request.md')).toContain('$0.60 spent (estimated from tokens)');
  },
);

// Without the sandbox, the limited agent can leave a file behind.
test('drafting fails over at a usage limit, and its retry skips the limited agent', async () => {
  const testEnv = await useTestEnvironment({ settings: { sandbox: { enabled: false } } });
  const startLog = join(testEnv.outputDirectory, 'starts');
  const script = `echo started >> '${startLog}'; echo half > half.txt; echo '{"status": "limited"}'`;
  testEnv.configure({ agent: { kind: 'command', command: ['sh', '-c', script] }, fallback: testEnv.agent.settings });
  const leftovers: boolean[] = [];
  testEnv.agent.on('draft', ({ attempt, cwd }) => {
    leftovers.push(existsSync(join(cwd, 'half.txt')));
    return { tickets: attempt === 1 ? [] : [{ title: 'Greet the user' }] };
  });

  const { output } = await testEnv.expectExit(0, 'push', 'say hello', '--yes', '--dry-run');

  expect(output).toContain('Greet the user');
  expect(testEnv.read(startLog)).toBe('started\n');
  expect(leftovers).toEqual([false, false]);
});
