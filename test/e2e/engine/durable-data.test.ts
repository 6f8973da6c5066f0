import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { readCheckoutRecord } from '../../../src/adapters/storage/known-checkouts.js';
import { getEngineProcesses, killEngine, waitForProcessExit } from '../../support/processes.js';
import { writeDeclaredFiles } from '../../support/scripted-agent.js';
import { stallNextAgent } from '../../support/stalled-agent.js';
import type { TestEnvironment } from '../../support/test-environment.js';
import { restoreUpgradeFixture } from '../../support/upgrade-fixture/restore.js';
import { useIsolatedEnvironment, useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

async function useLocalTicket(options = {}) {
  const testEnv = await useTestEnvironment({ tracker: 'local', settings: { review: { enabled: false } }, ...options });
  testEnv.write('.forman/tickets/T-1.md', '# Work\n');
  return testEnv;
}

async function readStatus(testEnv: TestEnvironment, root: string) {
  return (await testEnv.runJson('--repo', root, 'status')).tickets[0];
}

test('tickets, settings and reports survive `git clean -fdx`, during a run and after the engine has stopped', async () => {
  const testEnv = await useLocalTicket();
  testEnv.agent.on('build', async (call) => {
    testEnv.write('.forman/tickets/T-2.md', '# Written during the run\n');
    await waitUntil(() => existsSync(join(testEnv.root, '.git/forman/backup/files/.forman/tickets/T-2.md')));
    // git fails if the worker writes a file meanwhile. Like a user, repeat it.
    await waitUntil(() => spawnSync('git', ['clean', '-fdx'], { cwd: testEnv.root, env: testEnv.env }).status === 0);
    return writeDeclaredFiles(call);
  });
  await testEnv.expectExit(0, 'pull');
  await testEnv.expectExit(0, 'done', 'T-1');
  await killEngine(testEnv, 'worker');
  const names = ['config.json', 'tickets/T-1.md', 'tickets/T-2.md', 'T-1/state.json', 'T-1/packet.html'];
  const readFiles = () => names.map((name) => testEnv.read(`.forman/${name}`));
  const expectedFiles = readFiles();

  testEnv.git('clean', '-fdx');
  await testEnv.expectExit(0, 'status');
  expect(readFiles()).toEqual(expectedFiles);
  expect(testEnv.git('status', '--porcelain')).toBe('');
});

test('the data of version 1 is adopted after a rename, and then survives a clean', async () => {
  const testEnv = await useIsolatedEnvironment();
  const workerDirectory = restoreUpgradeFixture(testEnv.dir);
  const newRoot = join(testEnv.dir, 'renamed');
  renameSync(testEnv.root, newRoot);
  const readData = async () => ({
    tickets: (await testEnv.startCli(['status', '--json'], { cwd: newRoot }).done).stdout,
    stub: testEnv.read(join(newRoot, '.forman/linear-stub.json')),
  });
  const expectedData = await readData();
  expect(JSON.parse(expectedData.tickets).tickets.length).toBeGreaterThan(5);

  testEnv.createGitRunner(newRoot)('clean', '-fdx');
  expect(await readData()).toEqual(expectedData);
  expect(readCheckoutRecord(workerDirectory)?.root).toBe(newRoot);
});

test('a worker and a following command move with their checkout, and no attempt is used', async () => {
  const testEnv = await useLocalTicket();
  const stalled = stallNextAgent(testEnv);
  const pull = testEnv.startCli(['pull']);
  const agentPids = await stalled;
  const newRoot = join(testEnv.dir, 'home', 'renamed');
  renameSync(testEnv.root, newRoot);

  const { code, output } = await pull.done;
  expect(code === 0 || output).toBe(true);
  await waitForProcessExit(...agentPids);
  expect(existsSync(testEnv.root)).toBe(false);
  expect(testEnv.remoteGit('show', 't-1/work:partial.txt')).toBe('half');
  expect(testEnv.agent.getCalls('build').map(({ attempt }) => attempt)).toEqual([1, 1]);
});

test('the first command follows a rename that happens while the server starts', async () => {
  const testEnv = await useIsolatedEnvironment({ settings: { review: { enabled: false } } });
  const pull = testEnv.startCli(['pull', '--detach']);
  await waitUntil(() => getEngineProcesses(testEnv).server);
  renameSync(testEnv.root, `${testEnv.root}-renamed`);
  expect(await pull.done).toMatchObject({ code: 0, output: expect.stringContaining('Started T-1') });
  expect(existsSync(testEnv.root)).toBe(false);
});

test('after a move across file systems, `resume` continues the run, and a clone at the old path has none', async () => {
  const testEnv = await useLocalTicket();
  const stalled = stallNextAgent(testEnv);
  await testEnv.expectExit(0, 'pull', '--detach');
  await stalled;
  await testEnv.expectExit(0, 'pause', 'T-1');
  const workerPid = Number(getEngineProcesses(testEnv).worker?.pid);
  const newRoot = join(testEnv.dir, 'moved');
  cpSync(testEnv.root, newRoot, { recursive: true });
  rmSync(testEnv.root, { recursive: true });
  testEnv.createGitRunner(testEnv.dir)('clone', '--quiet', testEnv.remote, testEnv.root);
  await waitForProcessExit(workerPid);

  expect(await readStatus(testEnv, testEnv.root)).toBeUndefined();
  await testEnv.expectExit(0, '--repo', newRoot, 'resume', 'T-1');
  expect(await readStatus(testEnv, newRoot)).toMatchObject({ status: 'in_review' });
  expect(testEnv.agent.getCalls('plan')).toHaveLength(1);
  expect(existsSync(join(testEnv.root, '.forman'))).toBe(false);
});

test('hand-written tickets with one id and title in two clones get their own runs, branches and pull requests', async () => {
  const testEnv = await useLocalTicket({ github: true });
  const roots = [testEnv.root, join(testEnv.dir, 'second')];
  testEnv.git('clone', '--quiet', testEnv.remote, roots[1]);
  cpSync(join(testEnv.root, '.forman'), join(roots[1], '.forman'), { recursive: true });
  // Neither pushes before the other has chosen its branch name.
  testEnv.agent.on('build', async (call) => {
    await waitUntil(() => testEnv.agent.getCalls('build').length === 2);
    return writeDeclaredFiles(call);
  });

  await Promise.all(roots.map((root) => testEnv.expectExit(0, '--repo', root, 'pull', '--ticket', 'T-1')));
  const [first, second] = await Promise.all(roots.map((root) => readStatus(testEnv, root)));
  for (const field of ['workflow_id', 'branch']) expect(first[field]).not.toBe(second[field]);
  expect(testEnv.github.listPulls()).toHaveLength(2);
});

test('a committed ticket has one run in all clones', async () => {
  const testEnv = await useTestEnvironment({
    tracker: 'local',
    files: { 'backlog/T-1.md': '# Work\n' },
    settings: { ticketsDir: 'backlog', review: { enabled: false } },
  });
  const secondRoot = join(testEnv.dir, 'second');
  testEnv.git('clone', '--quiet', testEnv.remote, secondRoot);
  testEnv.write(join(secondRoot, '.forman/config.json'), testEnv.read('.forman/config.json'));
  for (const root of [testEnv.root, secondRoot]) await testEnv.expectExit(0, '--repo', root, 'pull', '--ticket', 'T-1');
  expect(testEnv.agent.getCalls('plan')).toHaveLength(1);
});

test("a goal that is an uncommitted ticket runs its children under the clone's workflow ids", async () => {
  const testEnv = await useLocalTicket();
  testEnv.write('.forman/tickets/T-1.md', '---\ntype: goal\n---\n# Goal\n');
  testEnv.agent.on('architect', () => ({ tickets: ['A', 'B', 'C'].map((title) => ({ title })) }));
  await testEnv.expectExit(0, 'pull');
  expect(testEnv.readState('T-2').workflow_id).toBe(testEnv.readState('T-1').workflow_id.replace('T-1', 'T-2'));
  expect(testEnv.remoteGit('ls-tree', '-r', '--name-only', 't-1/goal')).toContain('T-2.01.txt');
});
