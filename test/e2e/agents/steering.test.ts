import { expect, test } from '@jest/globals';
import { startBoard } from '../../support/board.js';
import { describeInChromium, expectAccessible, PHONE, useBrowser } from '../../support/browser.js';
import { connectMcpClient } from '../../support/mcp-client.js';
import { killEngine, listTestProcesses, waitForProcessExit } from '../../support/processes.js';
import { testWithTool } from '../../support/required-tools.js';
import { createPlanScript, hangForever, writeDeclaredFiles } from '../../support/scripted-agent.js';
import { AGENT_PROGRAMS } from '../../support/scripted-model/agent-programs.js';
import { createSequenceScript, startScriptedModel } from '../../support/scripted-model/server.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { createLatch, waitUntil } from '../../support/wait.js';
import { QUICK_LABELS, REVIEW_DISABLED } from '../pull/use-shared-environment.js';

test('feedback restarts a command agent on its partial work, and skip drops a running sub-task', async () => {
  const testEnv = await useTestEnvironment({ github: true });
  const { agent } = testEnv;
  const latches = { b: createLatch(), c: createLatch() };
  agent.on('plan', createPlanScript('a', 'b', 'c', 'd:3'));
  agent.on('build', async (call) => {
    const { goal } = call.subtask;
    if (goal === 'a' || goal === 'd' || call.prompt.includes('Use a set.')) return writeDeclaredFiles(call);
    await call.write(`partial-${goal}.txt`, 'Started.\n');
    latches[goal].open();
    return hangForever();
  });
  agent.on('review', ({ prompt }) => (prompt.includes('Add a test.') ? { verdict: 'approve' } : hangForever()));

  const pull = testEnv.expectExit(0, 'pull');
  await Promise.all([latches.b.opened, latches.c.opened]);
  const skipResult = await testEnv.runJson('skip', 't-1.03');
  expect(skipResult.subtasks[2]).toMatchObject({ status: 'done', skipped: true, commit: null });
  expect(agent.getCalls('c')).toMatchObject([{ alive: false }]);
  const workRef = /refs\/forman\/\S+\d/.exec(skipResult.receipt.message)?.[0];
  expect(testEnv.git('show', `${workRef}:partial-c.txt`)).toBe('Started.');
  await waitUntil(() => testEnv.readState().subtasks[3].status === 'done');
  expect(agent.getCalls('d')[0].prompt).toContain('I skipped the sub-task T-1.03');

  const { stdout } = await testEnv.expectExit(0, 'feedback', 'T-1', 'Use a set.', '--detach');
  expect(stdout).toContain('Your feedback goes now to T-1.02.');
  await waitUntil(() => agent.getCalls('review').length > 0);
  expect(agent.getCalls('b')).toMatchObject([
    { attempt: 1, alive: false },
    { attempt: 1, prompt: expect.stringMatching(/uncommitted work.*T-1.01, T-1.04 finished without/s) },
  ]);
  expect(agent.getCalls('review')[0].prompt).toMatch(/skipped the sub-task T-1.03.*Use a set\./s);
  expect(testEnv.readState().fixes).toEqual([]);

  // The first review never answers, so the run finishes only if the feedback stops it.
  await testEnv.expectExit(0, 'feedback', 'T-1.01', 'Add a test.', '--detach');
  expect((await pull).output).toContain('1 sub-task was skipped: T-1.03.');
  const { branch, verdict } = testEnv.readState();
  expect(verdict.level).toBe('needs_attention');
  expect(testEnv.remoteGit('diff', '--name-only', `main..${branch}`).split('\n')).toEqual([
    'T-1.fix1.txt',
    'T-1/a.txt',
    'T-1/b.txt',
    'T-1/d.txt',
    'partial-b.txt',
  ]);
  expect(testEnv.github.listPulls()[0].body).toContain('was skipped');
});

test('feedback reaches the planner, and feedback and a skip survive worker crashes', async () => {
  const testEnv = await useTestEnvironment({ settings: REVIEW_DISABLED });
  const { agent } = testEnv;
  const latches = { a: createLatch(), b: createLatch() };
  agent.on('plan', (call) => (call.prompt.includes('Two parts.') ? createPlanScript('a', 'b')(call) : hangForever()));
  agent.on('build', async (call) => {
    if (call.prompt.includes('Use a set.')) return writeDeclaredFiles(call);
    await call.write(`partial-${call.subtask.goal}.txt`, 'Started.\n');
    latches[call.subtask.goal].open();
    return hangForever();
  });
  async function crashWorker() {
    await killEngine(testEnv, 'worker');
    await waitForProcessExit(...agent.getCalls().map(({ pid }) => pid));
  }

  // This template leaves out the default prompt.
  testEnv.write('.forman/prompts/plan.md', 'Plan this: {{ticket}}');
  await testEnv.expectExit(0, 'pull', '--detach');
  await waitUntil(() => agent.getCalls('plan').length > 0);
  await testEnv.expectExit(0, 'feedback', 'T-1', 'Two parts.', '--detach');
  await Promise.all([latches.a.opened, latches.b.opened]);
  await crashWorker();
  await testEnv.expectExit(0, 'skip', 'T-1.02');
  await testEnv.expectExit(0, 'feedback', 'T-1', 'Use a set.', '--detach');
  await crashWorker();
  await testEnv.expectExit(0, 'pull');

  const { subtasks, fixes, branch, run_key } = testEnv.readState();
  expect({ subtasks, fixes }).toMatchObject({ subtasks: [{ attempts: 1 }, { skipped: true }], fixes: [] });
  expect(agent.getCalls('a').at(-1).prompt).toMatch(/Two parts\..*Use a set\./s);
  expect(testEnv.remoteGit('diff', '--name-only', `main..${branch}`)).toBe('T-1/a.txt\npartial-a.txt');
  expect(testEnv.git('show', `refs/forman/T-1/${run_key}/work/T-1.02:partial-b.txt`)).toBe('Started.');
});

const { codex } = AGENT_PROGRAMS;

testWithTool('Codex', codex.installed)(
  'the real Codex is restarted once, in its conversation, for a burst of feedback',
  async () => {
    const testEnv = await useTestEnvironment({
      tickets: [{ labels: QUICK_LABELS }],
      settings: { agent: { kind: 'codex', model: codex.model }, ...REVIEW_DISABLED },
    });
    const model = await startScriptedModel(
      createSequenceScript(
        codex.createShellReply('echo hello >> greeting.txt; sleep 600'),
        codex.createAnswerReply({ status: 'done' }),
      ),
    );
    Object.assign(testEnv.env, codex.createEnvironment(model.url, String(testEnv.env.HOME)));
    const mcp = await connectMcpClient(testEnv.root, testEnv.env);
    try {
      await testEnv.expectExit(0, 'pull', '--detach');
      await waitUntil(() => listTestProcesses(testEnv).some(({ command }) => command.startsWith('sleep 600')));
      const texts = ['First.', 'Second.', 'Third.'];
      await Promise.all(texts.map((text) => mcp.call('feedback', { ticket: 't-1.01', text, wait_seconds: 0 })));
      await testEnv.expectExit(0, 'pull', '--ticket', 'T-1');

      expect(model.requests).toHaveLength(2);
      expect(model.requests[1].turn).toBe(1);
      for (const text of texts) expect(JSON.stringify(model.requests[1].body)).toContain(text);
      expect(testEnv.remoteGit('show', 't-1/ticket-1:greeting.txt')).toBe('hello');
      expect(testEnv.readState()).toMatchObject({ subtasks: [{ attempts: 1 }], fixes: [] });
    } finally {
      await Promise.all([mcp.client.close(), model.close()]);
    }
  },
);

describeInChromium('the board', () => {
  const { openPage } = useBrowser();

  test('and MCP skip blocked sub-tasks, and the run continues', async () => {
    const testEnv = await useTestEnvironment({ settings: REVIEW_DISABLED });
    testEnv.agent.on('plan', createPlanScript('a', 'b', 'c'));
    testEnv.agent.on('build', (call) =>
      call.subtask.goal === 'a' ? writeDeclaredFiles(call) : { status: 'blocked', blocked_reason: 'No access.' },
    );
    expect((await testEnv.expectExit(1, 'pull')).stdout).toContain('`forman skip T-1.02`');
    const mcp = await connectMcpClient(testEnv.root, testEnv.env);
    try {
      expect((await mcp.call('skip', { subtask: 'T-1.01' })).error).toContain('has finished');
      expect((await mcp.call('skip', { subtask: 'T-1' })).error).toContain('is not the id of a sub-task');
      expect((await mcp.call('skip', { subtask: 'T-1.02' })).receipt.message).toContain('T-1.02 is skipped.');
    } finally {
      await mcp.client.close();
    }

    const board = await startBoard(testEnv);
    const page = await openPage(`${board.url}#ticket=T-1`, PHONE);
    await page.getByRole('button', { name: 'Skip T-1.03' }).waitFor();
    await expectAccessible(page);
    await page.getByRole('button', { name: 'Skip T-1.03' }).click();
    await page.getByRole('button', { name: 'Skip sub-task' }).click();
    await page.getByText('2 sub-tasks were skipped: T-1.02, T-1.03.').first().waitFor();
    expect(testEnv.agent.getCalls('build')).toHaveLength(3);
  });
});
