import { describe, expect, test } from '@jest/globals';
import { getCostToday } from '../../../src/adapters/storage/spending.js';
import { findWorkspace } from '../../../src/adapters/storage/workspace.js';
import { getHistoryLengths, waitForPolls } from '../../support/awaiting-review.js';
import { createPlanScript, writeDeclaredFiles } from '../../support/scripted-agent.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { createLatch, waitUntil } from '../../support/wait.js';
import { getPullNumber, POLL_SECONDS, QUICK, REVIEW_DISABLED, useSuiteBacklog } from './suite-backlog.js';

describe('with one worker', () => {
  const loadBacklog = useSuiteBacklog({ settings: { pollSeconds: POLL_SECONDS } });

  test('pull --all runs every ready ticket within the concurrency limit and skips a halted one, and idle polls use no quota or history', async () => {
    const backlog = [{}, {}, {}, { blocked_by: ['A-1'] }, { labels: [] }];
    const testEnv = loadBacklog('A', backlog, { ...REVIEW_DISABLED, concurrency: 2 });
    const slotsFull = createLatch();
    let maxConcurrent = 0;
    testEnv.agent.on('plan', createPlanScript('a', 'b'));
    testEnv.agent.on('build', async (call) => {
      maxConcurrent = Math.max(maxConcurrent, testEnv.agent.getCalls().filter(({ answered }) => !answered).length);
      if (maxConcurrent === 2) slotsFull.open();
      await slotsFull.opened;
      return call.subtask.id === 'A-3.01'
        ? { status: 'blocked', blocked_reason: 'No access.' }
        : { ...(await writeDeclaredFiles(call)), cost_usd: 0.5 };
    });

    const { stdout } = await testEnv.expectExit(1, 'pull', '--all');

    expect(maxConcurrent).toBe(2);
    expect(stdout).toContain('3 tickets: 2 need attention, 1 halted, $2.50');
    expect(stdout).toMatch(/A-4 +blocked by A-1 \(in review/);
    expect(testEnv.github.listPulls().filter(({ head }) => head.startsWith('a-'))).toHaveLength(2);
    expect((await testEnv.expectExit(0, 'pull', '--all')).stdout).toMatch(/A-3 +halted/);
    expect(testEnv.agent.getCalls('A-3.01')).toHaveLength(1);

    await waitForPolls(testEnv, 3, getPullNumber(testEnv, 'A-1'));
    const [quota, lengths] = [testEnv.github.getQuotaUsed(), await getHistoryLengths(testEnv)];
    await waitForPolls(testEnv, 3, getPullNumber(testEnv, 'A-1'));
    expect([testEnv.github.getQuotaUsed(), await getHistoryLengths(testEnv)]).toEqual([quota, lengths]);
  });

  test('with concurrency 1, tickets run in priority order, and limits stop ticket selection', async () => {
    const backlog = [{ priority: 'low' }, { priority: 'urgent' }, { priority: 'high' }, {}];
    const testEnv = loadBacklog(
      'B',
      backlog.map((ticket) => ({ ...QUICK, ...ticket })),
      { concurrency: 1, limits: { openPullRequests: 2 } },
    );
    const initialCostUsd = getCostToday(await findWorkspace(testEnv.root, testEnv.env));
    testEnv.agent.on('review', () => ({ verdict: 'approve', cost_usd: 2 }));
    expect((await testEnv.runJson('next')).ready).toEqual(['B-2', 'B-3', 'B-4', 'B-1']);

    expect((await testEnv.expectExit(0, 'pull', '--all')).stdout).toContain('limits.openPullRequests');
    expect(testEnv.agent.getCalls().map(({ ticket }) => ticket.id)).toEqual(['B-2', 'B-2', 'B-3', 'B-3']);

    testEnv.configure({ limits: {}, budget: { dayUsd: initialCostUsd + 5 } });
    expect((await testEnv.expectExit(0, 'pull', '--all')).stdout).toMatch(
      new RegExp(`B-1 +\\$${(initialCostUsd + 6).toFixed(2)} was spent today`),
    );
    expect((await testEnv.expectExit(0, 'pull')).stdout).toContain('budget.dayUsd');
    expect(testEnv.readState('B-1')).toBeUndefined();
  });

  test('increasing concurrency takes effect during a run, with no agent interrupted', async () => {
    const testEnv = loadBacklog('C', [{}], { ...REVIEW_DISABLED, concurrency: 1 });
    const bothStarted = createLatch();
    testEnv.agent.on('plan', createPlanScript('a', 'b'));
    testEnv.agent.on('build', async (call) => {
      if (testEnv.agent.getCalls('build').length === 2) bothStarted.open();
      await bothStarted.opened;
      return writeDeclaredFiles(call);
    });
    const pull = testEnv.expectExit(0, 'pull');
    await waitUntil(() => testEnv.agent.getCalls('build').length === 1 && testEnv.readState('C-1').phase === 'build');
    expect(testEnv.readState('C-1').subtasks.map(({ status }) => status)).toEqual(['in_progress', 'pending']);

    testEnv.configure({ concurrency: 2 });

    await pull;
    expect(testEnv.agent.getCalls('build')).toHaveLength(2);
  });
});

test('watch survives a restart, pauses in an outage with the reason, and starts a dependant once its blocker is merged', async () => {
  const testEnv = await useTestEnvironment({
    tracker: 'linear',
    github: true,
    settings: { ...REVIEW_DISABLED, pollSeconds: POLL_SECONDS },
  });
  await testEnv.expectExit(0, 'watch');
  await testEnv.expectExit(0, 'down');
  await testEnv.expectExit(0, 'up');

  testEnv.linear.injectFault({ kind: 'outage' }, { times: Number.POSITIVE_INFINITY });
  await waitUntil(() => JSON.parse(testEnv.read('.forman/dispatcher.json')).pause);
  await waitUntil(async () => /Picking is paused since \d\d:\d\d/.test((await testEnv.runCli('status')).stdout));
  const first = testEnv.linear.addIssue({ title: 'First', ...QUICK });
  testEnv.linear.addIssue({ title: 'Second', ...QUICK, blockedBy: [first.identifier] });
  testEnv.linear.clearFaults();
  await waitUntil(() => testEnv.readState('ENG-1')?.status === 'in_review');
  expect(testEnv.readState('ENG-2')).toBeUndefined();

  const merged = testEnv.github.mergePull(1);
  await waitUntil(() => testEnv.readState('ENG-2')?.status === 'in_review');
  expect(testEnv.remoteGit('rev-parse', 'eng-2/second^')).toBe(merged);

  await testEnv.expectExit(0, 'watch', '--stop');
  expect((await testEnv.runJson('status')).picking).toMatchObject({ on: false, paused: null });

  await testEnv.expectExit(0, 'watch');
  await testEnv.expectExit(0, 'down');
  await testEnv.expectExit(0, 'watch', '--stop');
  const stopped = { engine: { server_pid: null, worker_pid: null }, picking: { on: false } };
  expect(await testEnv.runJson('status')).toMatchObject(stopped);
  testEnv.linear.addIssue({ title: 'Third', ...QUICK });
  await testEnv.expectExit(0, 'up');
  await waitForPolls(testEnv, 2, 2);
  expect([(await testEnv.runJson('status')).picking.on, testEnv.readState('ENG-3')]).toEqual([false, undefined]);
  await testEnv.expectExit(0, 'pull', '--all', '--detach');
  await waitUntil(() => testEnv.readState('ENG-3'));
});
