import { expect, test } from '@jest/globals';
import { createPlanScript, writeDeclaredFiles } from '../../support/scripted-agent.js';
import type { TestEnvironment } from '../../support/test-environment.js';
import { QUICK_LABELS, REVIEW_DISABLED, useSharedEnvironment } from './use-shared-environment.js';

const prepareTest = useSharedEnvironment({ github: true });

const listTicketPulls = ({ github }: TestEnvironment, id: string) =>
  github.listPulls().filter(({ head }) => head.startsWith(`${id.toLowerCase()}/`));

test('a ticket becomes one pull request with one commit per sub-task, and the checkout is untouched', async () => {
  const testEnv = prepareTest({ 'T-1': {} }, { checks: ['test -f T-1/c.txt'] });
  testEnv.agent.on('plan', createPlanScript('a', 'b', 'c:1,2'));
  testEnv.write('README.md', 'uncommitted\n');
  const head = testEnv.git('rev-parse', 'HEAD');

  const { stdout } = await testEnv.expectExit(0, 'pull');

  const state = testEnv.readState();
  expect(state).toMatchObject({ status: 'in_review', branch: 't-1/ticket-1' });
  expect(stdout).toContain(state.pr_url);
  expect(listTicketPulls(testEnv, 'T-1')).toHaveLength(1);
  expect(testEnv.remoteGit('log', '--format=%s', 'main..t-1/ticket-1').split('\n').sort()).toEqual([
    'T-1.01: a',
    'T-1.02: b',
    'T-1.03: c',
  ]);
  expect(testEnv.agent.getCalls('c')[0].prompt).toContain('Log of T-1.01.');
  expect(testEnv.readStub().status_changes).toEqual([
    ['T-1', 'in_progress'],
    ['T-1', 'in_review'],
  ]);
  expect(testEnv.readStub().comments).toEqual([['T-1', expect.stringContaining(String(state.pr_url))]]);
  expect(testEnv.git('rev-parse', 'HEAD')).toBe(head);
  expect(testEnv.git('status', '--porcelain')).toBe('M README.md');
  expect(testEnv.remoteGit('rev-parse', 'main')).toBe(head);
});

test('a blocked sub-task halts the run with one comment, and resume skips what is done', async () => {
  const testEnv = prepareTest({ 'T-2': {} }, REVIEW_DISABLED);
  testEnv.agent.on('plan', createPlanScript('a', 'b', 'c:1'));
  testEnv.agent.on('build', async (call) => {
    if (call.subtask.goal !== 'a' || call.prompt.includes('the key is in the vault')) return writeDeclaredFiles(call);
    await call.write('partial.txt', 'half\n');
    return { status: 'blocked', blocked_reason: 'No key.', cost_usd: 0.25 };
  });

  expect((await testEnv.expectExit(1, 'pull')).stdout).toContain('No key.');
  expect(testEnv.readState('T-2').subtasks.map(({ status }) => status)).toEqual(['blocked', 'done', 'pending']);
  expect(testEnv.readStub().comments).toHaveLength(1);
  expect(testEnv.git('ls-tree', '-r', '--name-only', 't-2/ticket-2')).not.toContain('partial.txt');

  await testEnv.expectExit(0, 'resume', 't-2', '--note', 'the key is in the vault');
  expect(['plan', 'a', 'b', 'c'].map((filter) => testEnv.agent.getCalls(filter).length)).toEqual([1, 2, 1, 1]);
  expect(testEnv.remoteGit('show', 't-2/ticket-2:partial.txt')).toBe('half');
  expect(testEnv.readState('T-2').cost_usd).toBe(0.25);
});

test('a failed check gets a fix session with its output, and a check that also fails on the base is reported until the base is fixed', async () => {
  const testEnv = prepareTest(
    { 'T-3': {}, 'T-4': { labels: QUICK_LABELS } },
    { checks: ['test ! -d T-3 || cat fixed.txt'], review: { enabled: false, rounds: 2 } },
  );
  testEnv.agent.on('fix', async (call) => {
    await call.write('fixed.txt', `${call.subtask.id}\n`);
    return { status: 'done' };
  });

  expect((await testEnv.expectExit(0, 'pull')).output).not.toContain('base branch too');
  expect(testEnv.agent.getCalls('fix').map(({ prompt }) => prompt)).toEqual([expect.stringContaining('No such file')]);
  expect(testEnv.remoteGit('ls-tree', '--name-only', 't-3/ticket-3')).toContain('fixed.txt');

  testEnv.configure({ checks: ['echo always broken; test -f base.txt'] });
  const { stdout } = await testEnv.expectExit(0, 'pull');
  expect(stdout).toMatch(/needs attention[\s\S]*failed here and on the base branch, which may hide a new failure/);
  expect(testEnv.agent.getCalls('fix')).toHaveLength(2);
  expect(testEnv.readStub().comments.at(-1)).toEqual(['T-4', expect.stringContaining('on the base branch')]);

  testEnv.write('base.txt', 'fixed\n');
  testEnv.git('add', 'base.txt');
  testEnv.git('commit', '--quiet', '--message', 'Fix the check');
  testEnv.git('push', '--quiet', 'origin', 'main');
  await testEnv.expectExit(0, 'resume', 'T-4');
  expect(testEnv.readState('T-4').verdict?.reasons.map(({ code }) => code)).not.toContain('base_failing');
  expect(testEnv.agent.getCalls('fix')).toHaveLength(2);
});

test('an empty diff never becomes a pull request, and an existing pull request is reused', async () => {
  const testEnv = prepareTest({ 'T-5': { labels: QUICK_LABELS } }, REVIEW_DISABLED);
  testEnv.agent.on('build', () => ({ status: 'done' }));

  expect((await testEnv.expectExit(1, 'pull')).stdout).toContain('changes nothing');
  expect(listTicketPulls(testEnv, 'T-5')).toEqual([]);
  expect(testEnv.remoteGit('branch', '--list', 't-5/*')).toBe('');

  testEnv.agent.on('build', async (call) => {
    await call.write('real.txt', 'work\n');
    return { status: 'done' };
  });
  // A user opens the pull request between forman's push and its first GitHub request.
  testEnv.github.onRequest(() => {
    if (listTicketPulls(testEnv, 'T-5').length === 0 && testEnv.remoteGit('branch', '--list', 't-5/*'))
      testEnv.github.openPull({ head: 't-5/ticket-5', base: 'main', title: 'Mine' });
  });
  await testEnv.expectExit(0, 'resume', 'T-5');
  expect(listTicketPulls(testEnv, 'T-5')).toHaveLength(1);
  expect(testEnv.readState('T-5').pr_url).toBe(listTicketPulls(testEnv, 'T-5')[0].url);
});
