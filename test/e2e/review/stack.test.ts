import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { waitForPolls } from '../../support/awaiting-review.js';
import type { TestEnvironment } from '../../support/test-environment.js';
import { waitUntil } from '../../support/wait.js';
import { getPullNumber, POLL_SECONDS, QUICK, REVIEW_DISABLED, useSuiteBacklog } from './suite-backlog.js';

const loadBacklog = useSuiteBacklog({ settings: { pollSeconds: POLL_SECONDS } });

const getCommitSubjects = (testEnv: TestEnvironment, range: string) =>
  testEnv.remoteGit('log', '--reverse', '--format=%s', range).split('\n');
const findOpenPull = (testEnv: TestEnvironment, head: string) =>
  testEnv.github.listPulls().find((pull) => pull.head === head && pull.state === 'open');
const waitForReviewOnBase = (testEnv: TestEnvironment, id: string, base: string) =>
  waitUntil(
    () =>
      findOpenPull(testEnv, testEnv.readState(id).branch)?.base === base &&
      testEnv.readState(id).status === 'in_review',
  );

test('a stack follows its parent through feedback, a squash that deletes the branch, and a close', async () => {
  const testEnv = loadBacklog('A', [QUICK, { ...QUICK, blocked_by: ['A-1'] }, { ...QUICK, blocked_by: ['A-2'] }]);
  const initialPullCount = testEnv.github.listPulls().length;
  await testEnv.expectExit(0, 'pull', '--all', '--stack');
  const pullNumbers = ['A-1', 'A-2'].map((id) => getPullNumber(testEnv, id));
  expect(
    testEnv.github
      .listPulls()
      .slice(initialPullCount)
      .map(({ base }) => base),
  ).toEqual(['main', 'a-1/ticket-1', 'a-2/ticket-2']);

  await testEnv.expectExit(0, 'feedback', 'A-1', 'more');
  await waitUntil(
    () =>
      getCommitSubjects(testEnv, 'main..a-3/ticket-3').length === 4 && testEnv.readState('A-3').status === 'in_review',
  );
  expect(getCommitSubjects(testEnv, 'main..a-3/ticket-3')).toEqual([
    'A-1.01: Ticket 1',
    'A-1.fix1: Address feedback: more',
    'A-2.01: Ticket 2',
    'A-3.01: Ticket 3',
  ]);

  const { entry, diff } = await testEnv.runJson('review', 'A-3');
  expect(entry.order_reasons).toEqual([expect.stringContaining('Stacked on A-2')]);
  expect(diff).toMatchObject({
    base: testEnv.remoteGit('rev-parse', 'a-2/ticket-2'),
    commit: testEnv.remoteGit('rev-parse', 'a-3/ticket-3'),
    files: [{ path: 'A-3.01.txt' }],
  });

  // Delay verification past a poll, which sees the pull request closed by the deletion of its base branch.
  const holdPath = join(testEnv.outputDirectory, 'hold');
  testEnv.write(holdPath, '');
  testEnv.configure({ checks: [`while [ -e '${holdPath}' ]; do sleep 0.05; done`] });
  testEnv.github.mergePull(pullNumbers[0], { method: 'squash', deleteBranch: true });
  await waitUntil(() => testEnv.readState('A-2').stage === 'verifying');
  await waitForPolls(testEnv, 2, pullNumbers[1]);
  rmSync(holdPath);
  await waitForReviewOnBase(testEnv, 'A-2', 'main');
  expect(getCommitSubjects(testEnv, 'main..a-2/ticket-2')).toEqual(['A-2.01: Ticket 2']);
  await waitUntil(
    () =>
      getCommitSubjects(testEnv, 'main..a-3/ticket-3').length === 2 && testEnv.readState('A-3').status === 'in_review',
  );

  testEnv.github.closePull(Number(findOpenPull(testEnv, 'a-2/ticket-2')?.number));
  await waitForReviewOnBase(testEnv, 'A-3', 'main');
  expect(getCommitSubjects(testEnv, 'main..a-3/ticket-3')).toEqual(['A-3.01: Ticket 3']);
  expect(testEnv.agent.getCalls('review').filter(({ ticket }) => ticket.id === 'A-3')).toHaveLength(1);
  expect(testEnv.agent.getCalls('build')).toHaveLength(3);
});

test('a ticket with two blockers in review starts from both, and conflicting pull requests get a merge order', async () => {
  const backlog = [{}, {}, { blocked_by: ['B-1', 'B-2'] }, { priority: 'low' }, { priority: 'high' }];
  const testEnv = loadBacklog(
    'B',
    backlog.map((ticket) => ({ ...QUICK, ...ticket })),
    { ...REVIEW_DISABLED, stack: true },
  );
  testEnv.agent.on('build', async (call) => {
    await call.write(
      /B-[45]/.test(call.ticket.id) ? 'shared.txt' : call.ticket.id,
      (await call.runShell(`echo ${call.ticket.id}; ls`)).stdout,
    );
    return { status: 'done' };
  });

  await testEnv.expectExit(0, 'pull', '--all');

  expect(testEnv.remoteGit('show', 'b-3/ticket-3:B-3')).toMatch(/B-1\nB-2/);
  for (const id of ['B-4', 'B-5'])
    await waitUntil(() => /B-5[^\n]*B-4/.test(findOpenPull(testEnv, testEnv.readState(id).branch)?.body ?? ''));
  await waitUntil(async () =>
    (await testEnv.runCli('status')).stdout.includes('conflicts with B-4; merge B-5, then B-4'),
  );
  expect(testEnv.readState('B-1').conflicts_with).toEqual([]);
});

test('closing the middle of a stack rebases the child onto the bottom ticket, which is approved and merged later', async () => {
  const testEnv = loadBacklog(
    'C',
    [QUICK, { ...QUICK, blocked_by: ['C-1'] }, { ...QUICK, blocked_by: ['C-2'] }],
    REVIEW_DISABLED,
  );
  await testEnv.expectExit(0, 'pull', '--all', '--stack');
  testEnv.github.closePull(getPullNumber(testEnv, 'C-2'));
  await waitForReviewOnBase(testEnv, 'C-3', 'c-1/ticket-1');
  expect(getCommitSubjects(testEnv, 'main..c-3/ticket-3')).toEqual(['C-1.01: Ticket 1', 'C-3.01: Ticket 3']);

  await testEnv.expectExit(0, 'answer', 'C-1', 'approve');
  testEnv.github.mergePull(getPullNumber(testEnv, 'C-1'), { method: 'squash', deleteBranch: true });
  await waitUntil(() => testEnv.readState('C-3').ending || findOpenPull(testEnv, 'c-3/ticket-3')?.base === 'main');
  expect(testEnv.readState('C-3').ending).toBe(false);
  expect(getCommitSubjects(testEnv, 'main..c-3/ticket-3')).toEqual(['C-3.01: Ticket 3']);
});
