import { describe, expect, test } from '@jest/globals';
import { isRunning, listTestProcesses } from '../../support/processes.js';
import { createPlanScript, hangForever, writeDeclaredFiles } from '../../support/scripted-agent.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';
import { QUICK_LABELS, REVIEW_DISABLED, useSharedEnvironment } from '../pull/use-shared-environment.js';

const createLimitedResult = (durationMs: number) => ({
  status: 'limited',
  retry_at: new Date(Date.now() + durationMs).toISOString(),
});

test('a usage limit pauses every ticket, across a restart, until its reset or a resume', async () => {
  const testEnv = await useTestEnvironment({ tickets: [{}, {}], settings: REVIEW_DISABLED });
  const { agent } = testEnv;
  const buildLimit = createLimitedResult(3_600_000);
  agent.on('plan', (call) => (agent.getCalls().length === 1 ? createLimitedResult(0) : createPlanScript('a')(call)));
  agent.on('build', async (call) => {
    await call.write('partial.txt', 'half\n');
    return buildLimit;
  });
  const isWaitingForBuildLimit = (id: string) =>
    testEnv.readState(id)?.waiting.some(({ on, until }) => on === 'usage limit' && until === buildLimit.retry_at);

  const pull = testEnv.startCli(['pull', '--ticket', 'T-1']);
  await waitUntil(() => isWaitingForBuildLimit('T-1') && /Waiting until .*usage limit/.test(pull.output()));
  pull.child.kill('SIGKILL');
  await testEnv.expectExit(0, 'down');

  await testEnv.expectExit(0, 'pull', '--ticket', 'T-2', '--detach');
  await waitUntil(() => ['T-1', 'T-2'].every(isWaitingForBuildLimit));
  expect(agent.getCalls().map(({ role }) => role)).toEqual(['plan', 'plan', 'build']);

  agent.on('build', writeDeclaredFiles);
  await testEnv.expectExit(0, 'resume', 'T-1');
  expect(agent.getCalls().filter(({ attempt }) => attempt !== 1)).toEqual([]);
  expect(testEnv.remoteGit('show', 't-1/ticket-1:partial.txt')).toBe('half');
});

describe('the limits of one ticket', () => {
  const prepareTest = useSharedEnvironment();

  test('an agent is stopped at the idle timeout and at the time limit', async () => {
    const testEnv = prepareTest({ 'T-1': { labels: QUICK_LABELS } }, { limits: { agentIdleSeconds: 0.3 } });
    testEnv.agent.on('build', hangForever);
    expect((await testEnv.expectExit(1, 'pull')).stdout).toMatch(/stopped after .* of silence/);

    testEnv.configure({ limits: { agentSeconds: 0.3 } });
    testEnv.agent.on('build', async (call) => {
      for (;;) await call.printLine('more');
    });
    expect((await testEnv.expectExit(1, 'resume', 'T-1')).stdout).toContain('stopped at the time limit');
    expect(testEnv.agent.getCalls().filter(({ pid }) => isRunning(pid))).toEqual([]);
  });

  test('a silent hook and an overlong check are killed with their child processes', async () => {
    const testEnv = prepareTest({ 'T-2': { labels: QUICK_LABELS } });
    const startChild = `sleep 601 & echo started >> '${testEnv.outputDirectory}/children'`;
    testEnv.configure({
      limits: { commandIdleSeconds: 1 },
      hooks: { beforeTask: `${startChild}; sleep 600` },
      review: { rounds: 0 },
    });
    await testEnv.expectExit(1, 'pull');
    expect(testEnv.readState('T-2').halt?.reason).toMatch(/beforeTask hook failed.*silence/s);

    const check = `test -f T-2.01.txt || exit 0; ${startChild}; while :; do echo more; sleep 0.05; done`;
    testEnv.configure({ limits: { commandSeconds: 1 }, hooks: {}, checks: [check] });
    await testEnv.expectExit(1, 'resume', 'T-2');
    expect(testEnv.readState('T-2').halt?.reason).toMatch(/checks still fail.*time limit/s);
    expect(testEnv.read(`${testEnv.outputDirectory}/children`)).toContain('started\nstarted');
    await waitUntil(() => !listTestProcesses(testEnv).some(({ command }) => command.startsWith('sleep 601')));
  });

  test('no session starts once the budget is spent, until resume --budget raises it', async () => {
    const testEnv = prepareTest({ 'T-3': {} }, { budget: { ticketUsd: 3 } });
    const { agent } = testEnv;
    agent.on('plan', (call) => ({ ...createPlanScript('a')(call), cost_usd: 1 }));
    agent.on('build', async (call) => ({
      ...(call.attempt === 1 ? { status: 'failed' } : await writeDeclaredFiles(call)),
      cost_usd: 1,
    }));
    agent.on('review', () => ({ verdict: 'approve', cost_usd: 1 }));

    expect((await testEnv.expectExit(1, 'pull')).stdout).toContain('forman resume T-3 --budget');
    await testEnv.expectExit(1, 'resume', 'T-3');
    expect(agent.getCalls().map(({ role }) => role)).toEqual(['plan', 'build', 'build']);

    await testEnv.expectExit(0, 'resume', 'T-3', '--budget', '7');
    expect(testEnv.readState('T-3')).toMatchObject({ cost_usd: 4, budget_usd: 7 });
  });
});
