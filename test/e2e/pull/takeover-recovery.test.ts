import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { quote } from 'shell-quote';
import { killEngine } from '../../support/processes.js';
import { hasTmux, startInTerminal } from '../../support/pty.js';
import { testWithTool } from '../../support/required-tools.js';
import { createPlanScript, hangForever, writeDeclaredFiles } from '../../support/scripted-agent.js';
import { CLI_PATH, type TestEnvironment } from '../../support/test-environment.js';
import { useSuiteEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

const SECRET = 'sk-live-0123456789abcdefghij';
const getTestEnv = useSuiteEnvironment({ tickets: Array.from({ length: 5 }, () => ({})) });
const takeOver = async (testEnv: TestEnvironment, id: string): Promise<string> =>
  JSON.parse((await testEnv.expectExit(0, 'takeover', id, '--json')).stdout).path;
const showPublishedFile = (testEnv: TestEnvironment, id: string, name: string) =>
  testEnv.remoteGit('show', `${testEnv.readState(id).branch}:${name}`);

test('a takeover survives a worker crash, gc and pull, and a secret stops only its hand-back', async () => {
  const testEnv = getTestEnv();
  expect(await testEnv.runJson('takeover', 'T-1')).toMatchObject({ code: 'no_run' });
  testEnv.write('.env', `PAYMENT_TOKEN=${SECRET}\n`);
  const question = { text: 'Which store?', options: ['Redis', 'Memory'], recommended: 'Redis' };
  testEnv.agent.on('build', async (call) => {
    await call.write('store.txt', 'undecided\n');
    return { status: 'blocked', question };
  });
  await testEnv.expectExit(1, 'pull', 'T-1');
  expect((await testEnv.expectExit(2, 'takeover', 'T-1')).output).toContain('needs a terminal');
  expect((await testEnv.expectExit(2, 'takeover', 'T-1.09', '--json')).output).toContain('It has T-1.01.');
  expect(testEnv.readState().stage).toBe('blocked');

  const path = await takeOver(testEnv, 'T-1');
  const git = testEnv.createGitRunner(path);
  testEnv.write(join(path, 'store.txt'), `Memory ${SECRET}\n`);
  await killEngine(testEnv, 'worker');
  await testEnv.expectExit(0, 'gc');
  await testEnv.expectExit(1, 'pull', 'T-1');
  expect(await takeOver(testEnv, 'T-1')).toBe(path);
  for (const args of [['status'], ['status', 'T-1'], ['inbox']])
    expect((await testEnv.runCli(...args)).output).toMatch(/taken over.*`forman resume T-1` hands it back/s);

  git('add', '--all');
  git('commit', '--quiet', '--message=Choose a store');
  testEnv.write(join(path, 'store.txt'), 'Memory\n');
  const { output } = await testEnv.expectExit(1, 'resume', 'T-1');
  expect(output).toMatch(/store\.txt in commit \w+ holds the value of a secret/);
  expect(output).not.toContain(SECRET);

  git('commit', '--quiet', '--all', '--amend', '--no-edit');
  git('switch', '--quiet', 'main');
  expect((await testEnv.expectExit(1, 'resume', 'T-1')).output).toContain('git switch t-1/ticket-1');
  git('switch', '--quiet', '-');
  testEnv.write(join(path, 'README.md'), 'an idea\n');
  git('stash');
  testEnv.agent.on('build', () => ({ status: 'done' }));
  await testEnv.expectExit(0, 'resume', 'T-1');

  expect(testEnv.remoteGit('log', '--format=%s', 'main..t-1/ticket-1')).toBe('Choose a store');
  expect(testEnv.agent.getCalls('build')).toHaveLength(2);
  expect(testEnv.agent.getCalls('build')[1].prompt).not.toContain('The answer: Redis');
  const stashRef = /refs\/forman\/\S+\w/.exec(testEnv.readState().notes.join(' '))?.[0];
  expect(testEnv.git('show', `${stashRef}:README.md`)).toBe('an idea');
  expect(testEnv.git('stash', 'list')).toBe('');
  await testEnv.expectExit(0, 'cancel', 'T-1');
  expect((await testEnv.expectExit(2, 'takeover', 'T-1', '--json')).output).toContain('T-1 has no open run');
});

testWithTool('tmux', hasTmux)('changes after a resume from the open shell return with the next takeover', async () => {
  const testEnv = getTestEnv();
  await testEnv.expectExit(0, 'pull', 'T-2');
  const terminal = startInTerminal(testEnv, ['takeover', 'T-2', '--shell'], { SHELL: '/bin/sh' }, 300);
  await terminal.waitForText('It is not confined');
  const resumeCommand = quote([process.execPath, CLI_PATH, 'resume', 'T-2']);
  terminal.typeLine(`echo early > early.txt; ${resumeCommand}; echo late > late.txt; exit`);
  expect((await terminal.waitForExit()).screen).toContain('T-2 was resumed before your last changes');
  expect(showPublishedFile(testEnv, 'T-2', 'early.txt')).toBe('early');

  expect(existsSync(join(await takeOver(testEnv, 'T-2'), 'late.txt'))).toBe(true);
  await testEnv.expectExit(0, 'resume', 'T-2');
  expect(showPublishedFile(testEnv, 'T-2', 'late.txt')).toBe('late');
});

test('a takeover selects a sub-task, and an agent resolves its conflict with a sibling', async () => {
  const testEnv = getTestEnv();
  testEnv.agent.on('plan', createPlanScript('a', 'b'));
  testEnv.agent.on('build', hangForever);
  await testEnv.expectExit(0, 'pull', 'T-3', '--detach');
  await waitUntil(() => testEnv.agent.getCalls('build').length === 2);
  expect(await testEnv.runJson('takeover', 'T-3')).toMatchObject({ task: 'T-3.01' });
  const path = await takeOver(testEnv, 'T-3.02');
  testEnv.write(join(path, 'T-3/a.txt'), 'by hand\n');
  expect(await testEnv.runJson('takeover', 'T-3.01')).toMatchObject({ code: 'busy' });

  testEnv.agent.on('build', async (call) => {
    if (call.subtask.goal === 'b') await waitUntil(() => testEnv.readState('T-3').subtasks[0].commit);
    return writeDeclaredFiles(call);
  });
  testEnv.agent.on('resolve', async (call) => {
    await call.runShell("sed '/^[<=>]\\{7\\}/d' T-3/a.txt > merged; mv merged T-3/a.txt");
    return { status: 'done' };
  });
  await testEnv.expectExit(0, 'resume', 'T-3');
  expect(showPublishedFile(testEnv, 'T-3', 'T-3/a.txt').split('\n').sort()).toEqual(['T-3.01', 'by hand']);
});

test('the user concludes a merge that the agent could not resolve', async () => {
  const testEnv = getTestEnv();
  testEnv.agent.on('build', async (call) => {
    testEnv.write('README.md', 'from the base\n');
    testEnv.write('base.txt', 'base\n');
    testEnv.git('add', 'README.md', 'base.txt');
    testEnv.git('commit', '--quiet', '--message=Move the base');
    testEnv.git('push', '--quiet', 'origin', 'main');
    await call.write('README.md', 'from the agent\n');
    return { status: 'done' };
  });
  testEnv.agent.on('resolve', () => ({ status: 'blocked', blocked_reason: 'Both are right.' }));
  await testEnv.expectExit(1, 'pull', 'T-4');

  const path = await takeOver(testEnv, 'T-4');
  expect(testEnv.read(join(path, 'README.md'))).toContain('<<<<<<<');
  testEnv.write(join(path, 'README.md'), 'both\n');
  testEnv.createGitRunner(path)('commit', '--quiet', '--all', '--message=Merge by hand');
  await testEnv.expectExit(0, 'resume', 'T-4');

  expect(testEnv.agent.getCalls('resolve')).toHaveLength(1);
  expect(testEnv.remoteGit('log', '-1', '--merges', '--format=%s', 't-4/ticket-4')).toBe('Merge by hand');
  expect([showPublishedFile(testEnv, 'T-4', 'README.md'), showPublishedFile(testEnv, 'T-4', 'base.txt')]).toEqual([
    'both',
    'base',
  ]);
});

test('an amended commit and a deleted worktree are handed back', async () => {
  const testEnv = getTestEnv();
  await testEnv.expectExit(0, 'pull', 'T-5');
  const path = await takeOver(testEnv, 'T-5');
  testEnv.write(join(path, 'T-5/a.txt'), 'amended\n');
  testEnv.createGitRunner(path)('commit', '--quiet', '--all', '--amend', '--message=Do it properly');
  await testEnv.expectExit(0, 'resume', 'T-5');
  expect(showPublishedFile(testEnv, 'T-5', 'T-5/a.txt')).toBe('amended');

  rmSync(await takeOver(testEnv, 'T-5'), { recursive: true });
  await testEnv.expectExit(0, 'resume', 'T-5');
  expect(testEnv.read(join(await takeOver(testEnv, 'T-5'), 'T-5/a.txt'))).toBe('amended\n');
});
