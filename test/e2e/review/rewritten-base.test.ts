import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import type { Run } from '../../../src/domain/run/state.js';
import { pushAsUser, waitForFixRounds } from '../../support/awaiting-review.js';
import { writePlan } from '../../support/plans.js';
import { killEngine } from '../../support/processes.js';
import { writeDeclaredFiles } from '../../support/scripted-agent.js';
import type { TestEnvironment } from '../../support/test-environment.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';
import { getPullNumber, POLL_SECONDS, QUICK, useSuiteBacklog } from './suite-backlog.js';

const SETTINGS = { pollSeconds: POLL_SECONDS, checks: ['true'] };

const readRun = (testEnv: TestEnvironment, id: string): Run => JSON.parse(testEnv.read(`.forman/${id}/snapshot.json`));
const dropFromBase = (testEnv: TestEnvironment, commit: string) =>
  testEnv.remoteGit('update-ref', 'refs/heads/main', `${commit}^`);
const listRolesOfCalls = (testEnv: TestEnvironment) => testEnv.agent.getCalls().map(({ role }) => role);

/** Waits until run `id` is in review, and its published commit was checked with `targetTip`. */
function waitForRecheck(testEnv: TestEnvironment, id: string, targetTip: string) {
  return waitUntil(() => {
    const { inspection, publishedCommit, phase } = readRun(testEnv, id);
    const isChecked = inspection?.target?.commit === targetTip && publishedCommit === inspection.commit;
    return isChecked && phase.kind === 'awaitingReview';
  });
}

describe('with a code host', () => {
  const loadBacklog = useSuiteBacklog({ settings: SETTINGS });

  test('a purge reaches the tickets and both milestones of a running plan', async () => {
    const testEnv = loadBacklog('A', []);
    const purged = pushAsUser(testEnv, 'main', { 'password.txt': 'hunter2\n' });
    const tickets = [{ id: '1' }, { id: '2', milestone: 'm2' }, { id: '3', milestone: 'm2', dependsOn: ['2'] }];
    writePlan(testEnv, tickets, { slug: 'purge' });
    testEnv.agent.on('build', (call) => {
      if (call.ticket.id === 'purge-3') dropFromBase(testEnv, purged);
      return writeDeclaredFiles(call);
    });
    await testEnv.expectExit(0, 'plan', 'run', 'purge', '--yes');
    const [first, second] = ['purge-m1', 'purge-m2'].map((id) => testEnv.readState(id).branch);
    await waitForRecheck(testEnv, 'purge-m1', testEnv.remoteGit('rev-parse', 'main'));
    await waitForRecheck(testEnv, 'purge-m2', testEnv.remoteGit('rev-parse', first));
    for (const branch of [first, second, testEnv.readState('purge-3').branch])
      expect(testEnv.remoteGit('log', '--patch', branch)).not.toContain('hunter2');
    expect(testEnv.remoteGit('diff', '--name-only', 'main', second).split('\n')).toHaveLength(3);
    await testEnv.expectExit(0, 'plan', 'cancel', 'purge');
  });

  test('a milestone that conflicts with a purge continues once a person has rebased it', async () => {
    const testEnv = loadBacklog('B', []);
    pushAsUser(testEnv, 'main', { 'settings.txt': 'key=\n' });
    const purged = pushAsUser(testEnv, 'main', { 'settings.txt': 'key=hunter2\n' });
    writePlan(testEnv, [{ id: '1' }, { id: '2', dependsOn: ['1'] }], { slug: 'conflict' });
    testEnv.agent.on('build', async (call) => {
      if (call.ticket.id === 'conflict-1') await call.write('settings.txt', 'key=hunter2\nretries=3\n');
      else dropFromBase(testEnv, purged);
      return writeDeclaredFiles(call);
    });
    expect((await testEnv.expectExit(1, 'plan', 'run', 'conflict', '--yes')).output).toContain('Rebase that branch');

    const { branch } = testEnv.readState('conflict-m1');
    testEnv.remoteGit('update-ref', `refs/heads/${branch}`, 'main');
    const rebased = pushAsUser(testEnv, branch, { 'settings.txt': 'key=\nretries=3\n' });
    await testEnv.expectExit(0, 'resume', 'conflict-2');
    await waitUntil(() => testEnv.readState('conflict-m1').status === 'in_review');
    expect(testEnv.remoteGit('merge-base', branch, rebased)).toBe(rebased);
    expect(testEnv.remoteGit('log', '--patch', branch)).not.toContain('hunter2');
    await testEnv.expectExit(0, 'plan', 'cancel', 'conflict');
  });

  test('a stacked branch is published without the purged commit while its parent still has it', async () => {
    const testEnv = loadBacklog('C', [QUICK, { ...QUICK, blocked_by: ['C-1'] }]);
    const purged = pushAsUser(testEnv, 'main', { 'password.txt': 'hunter2\n' });
    testEnv.agent.on('build', async (call) => {
      if (call.ticket.id === 'C-2') {
        await testEnv.expectExit(0, 'answer', 'C-1', 'approve');
        dropFromBase(testEnv, purged);
      }
      await call.write('stack.txt', `${call.ticket.id}\n`);
      return { status: 'done' };
    });
    await testEnv.runCli('pull', '--all', '--stack');
    const { branch, status, status_reason } = testEnv.readState('C-2');
    expect([status, status_reason]).toEqual(['in_review', null]);
    expect(testEnv.remoteGit('log', '--patch', branch)).not.toContain('hunter2');
    expect(testEnv.remoteGit('show', `${branch}:stack.txt`)).toBe('C-2');
  });

  test('a draft that conflicts with the base is published, and keeps the conflict in its verdict', async () => {
    const testEnv = loadBacklog('E', [QUICK]);
    testEnv.agent.on('build', (call) => {
      pushAsUser(testEnv, 'main', { 'E-1.01.txt': 'base\n' });
      return writeDeclaredFiles(call);
    });
    testEnv.configure({ review: { rounds: 0 } });
    await testEnv.expectExit(1, 'pull');
    await testEnv.runCli('answer', 'E-1', '2');
    await waitUntil(() => testEnv.readState('E-1').pr_url);
    const pull = testEnv.github.getPull(getPullNumber(testEnv, 'E-1'));
    expect([pull.draft, pull.body]).toEqual([true, expect.stringContaining('It conflicts with main')]);
  });

  test('a recheck survives a pause and a killed engine, and yields to feedback and to a cancellation', async () => {
    const testEnv = loadBacklog('D', [QUICK]);
    const [holdPath, startedPath] = ['hold', 'started'].map((name) => join(testEnv.outputDirectory, name));
    testEnv.configure({ checks: [`touch '${startedPath}'; while [ -e '${holdPath}' ]; do sleep 0.05; done`] });
    await testEnv.expectExit(0, 'pull');
    const getBody = () => testEnv.github.getPull(getPullNumber(testEnv, 'D-1')).body;
    const startRecheck = async (name: string) => {
      rmSync(startedPath);
      testEnv.write(holdPath, '');
      const tip = pushAsUser(testEnv, 'main', { [name]: 'base\n' });
      await waitUntil(() => existsSync(startedPath));
      return tip;
    };

    const firstTip = await startRecheck('first.txt');
    await testEnv.expectExit(0, 'pause', 'D-1');
    await waitUntil(() => getBody().includes('has moved'));
    await testEnv.expectExit(0, 'resume', 'D-1', '--detach');
    await killEngine(testEnv);
    rmSync(holdPath);
    await testEnv.expectExit(0, 'up');
    await waitForRecheck(testEnv, 'D-1', firstTip);
    await waitUntil(() => !getBody().includes('has moved'));

    const secondTip = await startRecheck('second.txt');
    await testEnv.expectExit(0, 'feedback', 'D-1', 'more', '--detach');
    rmSync(holdPath);
    await waitForFixRounds(testEnv, 1, 'D-1');
    await waitForRecheck(testEnv, 'D-1', secondTip);

    await startRecheck('third.txt');
    await testEnv.expectExit(0, 'cancel', 'D-1');
    await waitUntil(() => testEnv.readState('D-1').status === 'cancelled');
  });
});

describe('without a code host', () => {
  test('a run follows a renamed base, a conflict, a push and a squash merge', async () => {
    const testEnv = await useTestEnvironment({ tickets: [QUICK], settings: SETTINGS });
    testEnv.agent.on('resolve', async (call) => {
      await call.write('T-1.01.txt', 'resolved\n');
      return { status: 'done' };
    });
    await testEnv.expectExit(0, 'pull');
    const { branch } = testEnv.readState();

    const conflictingTip = pushAsUser(testEnv, 'main', { 'T-1.01.txt': 'base\n' });
    await waitForRecheck(testEnv, 'T-1', conflictingTip);
    const pushed = pushAsUser(testEnv, branch, { 'manual.txt': 'manual\n' });
    await waitUntil(() => readRun(testEnv, 'T-1').inspection?.commit === pushed);

    testEnv.remoteGit('branch', '--move', 'main', 'trunk');
    await waitForRecheck(testEnv, 'T-1', pushAsUser(testEnv, 'trunk', { 'renamed.txt': 'base\n' }));
    expect(listRolesOfCalls(testEnv)).toEqual(['build', 'review', 'resolve', 'review']);

    const git = testEnv.createGitRunner(mkdtempSync(join(testEnv.dir, 'clone-')));
    git('clone', '--quiet', testEnv.remote, '.');
    git('merge', '--squash', `origin/${branch}`);
    git('commit', '--message=Squash');
    git('push');
    await waitUntil(() => testEnv.readState().status === 'done');
    expect(testEnv.readState().status_reason).toBe('It was merged.');
  });

  test('a run without a remote follows an amended local base', async () => {
    const testEnv = await useTestEnvironment({ remote: false, tickets: [QUICK], settings: SETTINGS });
    await testEnv.expectExit(0, 'pull');
    const { branch } = testEnv.readState();
    testEnv.write('README.md', '# amended\n');
    testEnv.git('commit', '--all', '--amend', '--no-edit');
    await waitForRecheck(testEnv, 'T-1', testEnv.git('rev-parse', 'main'));
    expect(testEnv.git('rev-parse', `${branch}^`)).toBe(testEnv.git('rev-parse', 'main'));
    expect(listRolesOfCalls(testEnv)).toEqual(['build', 'review']);
  });
});
