import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { pushAsUser, waitForFixRounds } from '../../support/awaiting-review.js';
import { writeDeclaredFiles } from '../../support/scripted-agent.js';
import { createLatch, waitUntil } from '../../support/wait.js';
import { getPullNumber, POLL_SECONDS, QUICK, useSuiteBacklog } from './suite-backlog.js';

const loadBacklog = useSuiteBacklog({ settings: { pollSeconds: POLL_SECONDS } });

test('a pull request that the base breaks becomes a draft until it is fixed', async () => {
  const check = 'test ! -e needs-fix.txt || test -e fixed.txt || test ! -e A-1.01.txt';
  const testEnv = loadBacklog('A', [QUICK], { checks: [check] });
  const fix = createLatch();
  testEnv.agent.on('fix', async (call) => {
    expect((await call.runShell('test -e needs-fix.txt')).code).toBe(0);
    await fix.opened;
    await call.write('fixed.txt', 'fixed\n');
    return { status: 'done' };
  });
  await testEnv.expectExit(0, 'pull');
  const getPull = () => testEnv.github.getPull(getPullNumber(testEnv, 'A-1'));

  pushAsUser(testEnv, 'main', { 'needs-fix.txt': 'base\n' });
  await waitUntil(() => getPull().draft);
  for (const text of [getPull().body, testEnv.read('.forman/A-1/pull-request.md')]) {
    expect(text).toContain('1 check failed');
    expect(text).not.toMatch(/\bready\b/i);
  }
  fix.open();
  await waitForFixRounds(testEnv, 1, 'A-1');
  expect([getPull().draft, getPull().body]).toEqual([false, expect.not.stringContaining('check failed')]);
});

test('a base that moves during the review is checked before the pull request opens, with no second review', async () => {
  const testEnv = loadBacklog('B', [QUICK], { checks: ['true'] });
  let tip = '';
  testEnv.agent.on('review', () => {
    tip = pushAsUser(testEnv, 'main', { 'during-review.txt': 'base\n' });
    return { verdict: 'approve' };
  });
  await testEnv.expectExit(0, 'pull');
  expect(testEnv.github.getPull(getPullNumber(testEnv, 'B-1')).body).toContain(tip.slice(0, 7));
  expect(testEnv.agent.getCalls().map(({ role }) => role)).toEqual(['build', 'review']);
});

test("a purge rewrites a waiting branch, and a recheck leaves a person's unpushed commit alone", async () => {
  const testEnv = loadBacklog('C', [QUICK], { checks: ['true'] });
  const purged = pushAsUser(testEnv, 'main', { 'password.txt': 'hunter2\n' });
  await testEnv.expectExit(0, 'pull');
  const { branch } = testEnv.readState('C-1');
  const getRemoteTip = () => testEnv.remoteGit('rev-parse', branch);
  const waitForRecheck = (tip: string) =>
    waitUntil(() => {
      const { inspection, publishedCommit, phase } = JSON.parse(testEnv.read('.forman/C-1/snapshot.json'));
      return (
        inspection.target.commit === tip && publishedCommit === inspection.commit && phase.kind === 'awaitingReview'
      );
    });

  testEnv.remoteGit('update-ref', 'refs/heads/main', `${purged}^`);
  await waitForRecheck(testEnv.remoteGit('rev-parse', 'main'));
  expect(testEnv.remoteGit('for-each-ref', '--contains', purged, 'refs/heads')).toBe('');
  expect(testEnv.remoteGit('diff', '--name-only', 'main', branch)).toBe('C-1.01.txt');

  const publishedTip = getRemoteTip();
  const worktree = mkdtempSync(join(testEnv.dir, 'worktree-'));
  testEnv.git('worktree', 'add', '--quiet', worktree, branch);
  testEnv.createGitRunner(worktree)('commit', '--quiet', '--allow-empty', '--message=Unfinished');
  await waitForRecheck(pushAsUser(testEnv, 'main', { 'harmless.txt': 'base\n' }));
  expect(getRemoteTip()).toBe(publishedTip);
  expect(testEnv.agent.getCalls().map(({ role }) => role)).toEqual(['build', 'review']);
});

test('an agent resolves a conflict with a purge, and the purged commit is never pushed', async () => {
  const testEnv = loadBacklog('D', [QUICK], { checks: ['true'] });
  pushAsUser(testEnv, 'main', { 'settings.txt': 'key=\n' });
  const purged = pushAsUser(testEnv, 'main', { 'settings.txt': 'key=hunter2\n' });
  testEnv.agent.on('build', async (call) => {
    testEnv.remoteGit('update-ref', 'refs/heads/main', `${purged}^`);
    await call.write('settings.txt', 'key=hunter2\nretries=3\n');
    return writeDeclaredFiles(call);
  });
  testEnv.agent.on('resolve', async (call) => {
    await call.write('settings.txt', 'key=\nretries=3\n');
    return { status: 'done' };
  });
  await testEnv.expectExit(0, 'pull');
  const { branch } = testEnv.readState('D-1');
  expect(testEnv.remoteGit('show', `${branch}:settings.txt`)).toBe('key=\nretries=3');
  expect(testEnv.remoteGit('log', '--patch', branch)).not.toContain('hunter2');
});
