import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { createPlanScript, writeDeclaredFiles } from '../../support/scripted-agent.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';
import { QUICK_LABELS, REVIEW_DISABLED, useSharedEnvironment } from './use-shared-environment.js';

describe('on a branch that a user also changes', () => {
  const prepareTest = useSharedEnvironment({ github: true, settings: REVIEW_DISABLED });

  test("a user's commits, pushes and force-pushes are kept, and their checkout never moves", async () => {
    const testEnv = prepareTest({ 'T-1': {} });
    const { git, remoteGit } = testEnv;
    const branch = 't-1/ticket-1';
    const otherClone = join(testEnv.dir, 'colleague');
    git('clone', '--quiet', testEnv.remote, otherClone);
    const commitFile = (dir: string, file: string, ...flags: string[]) => {
      const runGit = testEnv.createGitRunner(dir);
      testEnv.write(join(dir, file), `${file}\n`);
      runGit('add', file);
      runGit('commit', '--quiet', `--message=${file}`, ...flags);
      return runGit('rev-parse', 'HEAD');
    };
    const listPushedFiles = () => remoteGit('diff', '--name-only', 'main', branch).split('\n');
    const userCommits: string[] = [];
    testEnv.agent.on('plan', createPlanScript('a', 'b:1'));
    testEnv.agent.on('build', (call) => {
      if (call.subtask.goal === 'b') {
        git('checkout', '--quiet', branch);
        userCommits.push(commitFile(testEnv.root, 'local'), commitFile(otherClone, 'pushed'));
        testEnv.createGitRunner(otherClone)('push', '--quiet', 'origin', `HEAD:refs/heads/${branch}`);
      }
      return writeDeclaredFiles(call);
    });

    await testEnv.expectExit(0, 'pull');
    expect(listPushedFiles()).toEqual(['T-1/a.txt', 'T-1/b.txt', 'local', 'pushed']);
    expect(remoteGit('rev-list', branch).split('\n')).toEqual(expect.arrayContaining(userCommits));
    expect([git('rev-parse', 'HEAD'), git('status', '--porcelain')]).toEqual([userCommits[0], '']);

    // During review, the user squashes the branch and removes a file.
    git('pull', '--quiet', '--ff-only', 'origin', branch);
    git('reset', '--quiet', '--soft', 'main');
    git('rm', '--quiet', '--force', 'pushed');
    const squashed = commitFile(testEnv.root, 'squashed');
    git('push', '--quiet', '--force', 'origin', branch);
    await testEnv.expectExit(0, 'feedback', 'T-1', 'One more thing');

    expect(remoteGit('rev-parse', `${branch}^`)).toBe(squashed);
    expect(listPushedFiles()).not.toContain('pushed');
    expect([git('rev-parse', 'HEAD'), git('status', '--porcelain')]).toEqual([squashed, '']);
  });

  test("a conflict with a user's commit gets one resolve session", async () => {
    const testEnv = prepareTest({ 'T-2': { labels: QUICK_LABELS } });
    const { git, remoteGit } = testEnv;
    const branch = 't-2/ticket-2';
    testEnv.agent.on('build', async (call) => {
      await call.write('README.md', 'a\nb\n');
      return { status: 'done' };
    });
    testEnv.agent.on('resolve', async (call) => {
      const sides = (await call.runShell("grep -v '^[<=>]' README.md | sort")).stdout;
      await call.write('README.md', `${sides}\n`);
      return { status: 'done' };
    });

    await testEnv.expectExit(0, 'pull');

    testEnv.agent.on('fix', async (call) => {
      git('checkout', '--quiet', branch);
      testEnv.write('README.md', 'a\nb\nmine\n');
      git('commit', '--quiet', '--all', '--message=Mine');
      await call.write('README.md', 'a\nb\nfix\n');
      return { status: 'done' };
    });
    await testEnv.expectExit(0, 'feedback', 'T-2', 'One more line');

    expect(remoteGit('show', `${branch}:README.md`)).toBe('a\nb\nfix\nmine');
    expect(remoteGit('rev-list', branch)).toContain(git('rev-parse', 'HEAD'));
    expect(testEnv.agent.getCalls('resolve')).toHaveLength(1);
  });
});

test('gc deletes the data of finished runs and keeps unmerged work, with the engine up or down', async () => {
  const testEnv = await useTestEnvironment({
    remote: false,
    tickets: Array(4).fill({ labels: QUICK_LABELS }),
    settings: REVIEW_DISABLED,
  });
  const { git } = testEnv;
  testEnv.agent.on('build', async (call) => {
    const answer = await writeDeclaredFiles(call);
    if (call.ticket.id === 'T-4') git('checkout', '--quiet', 't-4/ticket-4');
    return ['T-2', 'T-3'].includes(call.ticket.id) ? { status: 'blocked', blocked_reason: 'Stuck.' } : answer;
  });
  const countWorktrees = () => git('worktree', 'list').split('\n').length - 1;
  const hasTicketCommit = (id: string) => git('log', '--all', '--format=%H', '--', `${id}.01.txt`) !== '';
  const getLogPath = (id: string) => join(testEnv.agent.getCalls()[0].cwd, '..', '..', 'logs', `${id}.jsonl`);

  await testEnv.expectExit(1, 'pull', '--all');
  await Promise.all([
    testEnv.expectExit(0, 'done', 'T-1'),
    testEnv.expectExit(0, 'cancel', 'T-2'),
    testEnv.expectExit(0, 'done', 'T-4'),
  ]);
  await waitUntil(() => ['T-1', 'T-2', 'T-4'].every((id) => testEnv.readState(id).phase === 'closed'));
  expect(await testEnv.runJson('gc')).toMatchObject({ logs: 3, kept: ['T-2', 'T-4'] });
  expect(countWorktrees()).toBe(0);
  expect(git('for-each-ref', 'refs/forman/T-1')).toBe('');
  expect(['T-1', 'T-3'].map((id) => existsSync(getLogPath(id)))).toEqual([false, true]);

  await testEnv.expectExit(1, 'resume', 'T-3');
  await testEnv.expectExit(0, 'down');
  expect(countWorktrees()).toBeGreaterThan(0);
  await testEnv.expectExit(0, 'gc');
  expect(countWorktrees()).toBe(0);
  expect(['T-1', 'T-2', 'T-3', 'T-4'].filter(hasTicketCommit)).toHaveLength(4);
  expect((await testEnv.runJson('status')).engine.running).toBe(false);
});
