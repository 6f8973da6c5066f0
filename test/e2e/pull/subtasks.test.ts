import { expect, test } from '@jest/globals';
import { createPlanScript, writeDeclaredFiles } from '../../support/scripted-agent.js';
import { createLatch, waitUntil } from '../../support/wait.js';
import { REVIEW_DISABLED, useSharedEnvironment } from './use-shared-environment.js';

const prepareTest = useSharedEnvironment({
  branch: 'trunk',
  github: true,
  files: { '.gitignore': '.env.local\ndeps\n' },
  settings: REVIEW_DISABLED,
});

test('a sub-task waits for its dependencies and for siblings that declare the same file, not for slower siblings', async () => {
  const testEnv = prepareTest({ 'T-1': {} });
  const buildLatch = createLatch();
  const files = { first: ['shared.txt'], second: ['shared.txt'], other: ['other.txt'] };
  testEnv.agent.on('plan', () => ({
    subtasks: [
      ...Object.entries(files).map(([goal, files]) => ({ goal, files })),
      { goal: 'next', files: ['next.txt'], depends_on: [3] },
    ],
  }));
  testEnv.agent.on('build', async (call) => {
    if (call.subtask.goal === 'first') await buildLatch.opened;
    await call.runShell(`echo ${call.subtask.goal} >> ${call.subtask.files[0]}`);
    return { status: 'done' };
  });

  const pull = testEnv.expectExit(0, 'pull');
  await waitUntil(() => testEnv.readState()?.subtasks[3]?.status === 'done');
  expect(testEnv.readState().subtasks.map(({ status }) => status)).toEqual(['in_progress', 'pending', 'done', 'done']);
  buildLatch.open();
  await pull;
  expect(testEnv.remoteGit('show', 't-1/ticket-1:shared.txt')).toBe('first\nsecond');
});

test('with a concurrency of 1, all sub-tasks run sequentially', async () => {
  const testEnv = prepareTest({ 'T-2': {} }, { concurrency: 1 });
  const listings: string[] = [];
  testEnv.agent.on('plan', createPlanScript('a', 'b'));
  testEnv.agent.on('build', async (call) => {
    listings.push((await call.runShell('echo $(ls T-2)')).stdout.trim());
    return writeDeclaredFiles(call);
  });
  await testEnv.expectExit(0, 'pull');
  expect(listings).toEqual(['', 'a.txt']);
});

test('an undeclared conflict gets one resolve session, and the branch keeps one commit per sub-task', async () => {
  const testEnv = prepareTest({ 'T-3': {} });
  testEnv.agent.on('plan', createPlanScript('a', 'b'));
  testEnv.agent.on('build', async (call) => {
    await waitUntil(() => testEnv.agent.getCalls('build').length === 2);
    if (call.subtask.goal === 'b') await waitUntil(() => testEnv.readState('T-3').subtasks[0].status === 'done');
    await call.write('README.md', `from ${call.subtask.goal}\n`);
    return writeDeclaredFiles(call);
  });
  testEnv.agent.on('resolve', async (call) => {
    expect(call.prompt).toContain('README.md');
    expect((await call.runShell('cat README.md')).stdout).toMatch(/<<<<<<<[\s\S]*from a[\s\S]*from b/);
    await call.write('README.md', 'from both\n');
    return { status: 'done' };
  });

  await testEnv.expectExit(0, 'pull');

  expect(testEnv.agent.getCalls('resolve')).toHaveLength(1);
  expect(testEnv.remoteGit('log', '--format=%s', 'trunk..t-3/ticket-3')).toBe('T-3.02: b\nT-3.01: a');
  expect(testEnv.remoteGit('show', 't-3/ticket-3:README.md', 't-3/ticket-3:T-3/b.txt')).toBe('from both\nT-3.02');
});

test('work starts from the fetched default branch, with the copied files, between the hooks', async () => {
  const testEnv = prepareTest({ 'T-4': {} });
  const log = `${testEnv.outputDirectory}/hooks.log`;
  testEnv.git('commit', '--allow-empty', '--message=Newer');
  testEnv.git('push', testEnv.remote, 'trunk');
  testEnv.git('reset', '--hard', 'HEAD~');
  testEnv.write('.env.local', 'MODE=dev\n');
  testEnv.configure({
    copyFiles: ['.env.local'],
    hooks: {
      setup: 'cp .env.local deps',
      beforeTask: `echo before $FORMAN_SUBTASK >> ${log}`,
      afterTask: `echo after $FORMAN_SUBTASK >> ${log}; echo tidy > formatted.txt`,
      afterTicket: `echo ticket $FORMAN_TICKET $FORMAN_PR_URL >> ${log}`,
    },
  });
  testEnv.agent.on('build', async (call) => {
    await call.runShell(`cat deps >> ${log}`);
    return writeDeclaredFiles(call);
  });

  await testEnv.expectExit(0, 'pull');

  const [pull] = testEnv.github.listPulls().filter(({ head }) => head === 't-4/ticket-4');
  expect(pull.base).toBe('trunk');
  expect(testEnv.remoteGit('log', '--format=%s', pull.head)).toBe('T-4.01: a\nNewer\nStart');
  expect(testEnv.read(log)).toBe(`before T-4.01\nMODE=dev\nafter T-4.01\nticket T-4 ${pull.url}\n`);
  expect(testEnv.remoteGit('ls-tree', '-r', '--name-only', pull.head)).toBe('.gitignore\nT-4/a.txt\nformatted.txt');
});

test('a failed sub-task is retried once on its partial work, a blocked one is not, and resume reruns only the selected ones', async () => {
  const testEnv = prepareTest({ 'T-5': {} });
  const countAttempts = () => ['flaky', 'stuck', 'fine'].map((goal) => testEnv.agent.getCalls(goal).length);
  const passingGoals = new Set(['fine']);
  testEnv.agent.on('plan', createPlanScript('flaky', 'stuck', 'fine'));
  testEnv.agent.on('build', async (call) => {
    const { goal } = call.subtask;
    if (passingGoals.has(goal)) return { ...(await writeDeclaredFiles(call)), cost_usd: 1 };
    if (goal === 'stuck') return { status: 'blocked', blocked_reason: 'No database.' };
    await call.runShell(`echo ${call.attempt} >> partial.txt`);
    return { status: 'failed', summary: 'It would not compile.', cost_usd: 0.25 };
  });

  await testEnv.expectExit(1, 'pull');
  expect(countAttempts()).toEqual([2, 1, 1]);
  expect(testEnv.agent.getCalls('flaky')[1].prompt).toContain('It would not compile.');
  expect(testEnv.readStub().comments).toEqual([['T-5', expect.stringMatching(/would not compile[\s\S]*No database/)]]);
  expect(testEnv.readStub().tickets.at(-1).status).toBe('in_progress');
  expect((await testEnv.expectExit(0, 'pull')).stdout).toContain('halted; `forman resume T-5` continues it');

  passingGoals.add('flaky');
  const { stderr } = await testEnv.expectExit(1, 'resume', 'T-5', '--failed-only');
  expect(countAttempts()).toEqual([3, 1, 1]);
  expect(stderr).toContain('T-5.01 done');
  expect(stderr).not.toContain('T-5.03 done');

  passingGoals.add('stuck');
  expect((await testEnv.expectExit(0, 'pull', '--ticket', 'T-5')).stderr).toContain('Resumed T-5');
  expect(countAttempts()).toEqual([3, 2, 1]);
  expect(testEnv.remoteGit('show', 't-5/ticket-5:partial.txt')).toBe('1\n2');
  expect(testEnv.readState('T-5').subtasks.map(({ cost_usd }) => cost_usd)).toEqual([1.5, 1, 1]);
  expect(testEnv.read('.forman/T-5/manifest.md')).toContain('**Total: $3.5000**');
});
