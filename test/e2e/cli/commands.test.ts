import { readdirSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { createPlanScript, hangForever, writeDeclaredFiles } from '../../support/scripted-agent.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { createLatch, waitUntil } from '../../support/wait.js';

test('without a code host the run ends at a pushed branch, and its files are readable with the engine stopped', async () => {
  const testEnv = await useTestEnvironment({ settings: { checks: ['true'] } });
  testEnv.agent.on('plan', () => ({ subtasks: [{ goal: 'Add it', definition_of_done: ['It is there'] }] }));
  testEnv.agent.on('build', async (call) => {
    await call.printLine('Thinking \u001b[31mhard');
    return writeDeclaredFiles(call);
  });

  const { stdout, stderr } = await testEnv.expectExit(0, 'pull');
  expect(stderr).toMatch(/http:\/\/127\.0\.0\.1:\d+\/namespaces\/default\/workflows\/T-1@app-/);
  expect(stderr).toContain('T-1 checks: true passed');
  expect(stdout).toContain('.forman/T-1/pull-request.md');
  expect(stdout).toContain(testEnv.read('.forman/T-1/pull-request.md').trim());
  expect(testEnv.remoteGit('show', 't-1/ticket-1:T-1.01.txt')).toBe('T-1.01');
  expect(testEnv.readStub().comments).toEqual([['T-1', expect.stringContaining('t-1/ticket-1')]]);
  await testEnv.expectExit(0, 'down');

  expect(readdirSync(`${testEnv.root}/.forman/T-1`)).toEqual(
    expect.arrayContaining(['state.json', 'manifest.md', 'T-1.01.md']),
  );
  expect(testEnv.readState()).toMatchObject({ version: 1, ticket: 'T-1', status: 'in_review', pr_url: null });
  expect(testEnv.read('.forman/T-1/manifest.md')).toContain('- [x] `T-1.01` Add it');
  expect(testEnv.read('.forman/T-1/T-1.01.md')).toMatch(/It is there[\s\S]*Log of T-1\.01/);
  expect(testEnv.read('.git/info/exclude')).toMatch(/^\/?\.forman\/$/m);
  expect(testEnv.git('check-ignore', '.env')).toBe('.env');
  expect(testEnv.git('status', '--porcelain')).toBe('');

  expect((await testEnv.expectExit(0, 'status')).stdout).toMatch(/T-1 +in review +1\/1[\s\S]*Engine: stopped/);
  expect((await testEnv.expectExit(0, 'status', 't-1')).stdout).toMatch(/✓ T-1\.01 +Add it/);
  expect((await testEnv.expectExit(0, 'logs', 'T-1')).stdout).toMatch(/T-1\.01 +Thinking hard/);
  expect((await testEnv.runJson('logs', 'T-1')).entries).toContainEqual(expect.objectContaining({ source: 'T-1.01' }));
  const flags = ['--repo', testEnv.root, '--json', '--linear', 'stub'];
  for (const args of [flags.concat('status'), ['status', ...flags]]) {
    const status = JSON.parse((await testEnv.startCli(args, { cwd: testEnv.dir }).done).stdout);
    expect(status).toMatchObject({ engine: { running: false, worker_pid: null }, tickets: [testEnv.readState()] });
  }
});

test('Ctrl-C only stops following, pull follows again, and cancel stops the agents and keeps the branch', async () => {
  const testEnv = await useTestEnvironment({ tickets: [{}, {}] });
  const buildLatch = createLatch();
  testEnv.agent.on('plan', createPlanScript('a', 'b:1'));
  testEnv.agent.on('build', async (call) => {
    await call.printLine(`Busy with ${call.subtask.goal}`);
    await (call.subtask.goal === 'a' ? buildLatch.opened : hangForever());
    return writeDeclaredFiles(call);
  });

  const first = testEnv.startCli(['pull', '--json']);
  await waitUntil(() => first.output().includes('T-1.01 started'));
  first.child.kill('SIGINT');
  const interrupted = await first.done;
  expect(interrupted.code).toBe(130);
  expect(interrupted.stderr).toMatch(/forman pull --ticket T-1.*forman cancel T-1/);
  expect(JSON.parse(interrupted.stdout)).toMatchObject({ code: 'interrupted' });

  const [second, logs] = [testEnv.startCli(['pull']), testEnv.startCli(['logs', 'T-1', '--follow'])];
  await waitUntil(() => second.output().includes('Following T-1'));
  buildLatch.open();
  await waitUntil(() => logs.output().includes('Busy with b'));

  expect(await testEnv.runJson('cancel', 'T-1')).toMatchObject({ ticket: 'T-1', status: 'cancelled' });
  expect([(await second.done).code, (await logs.done).code]).toEqual([1, 0]);
  await waitUntil(() => !testEnv.agent.getCalls('b')[0].alive);
  expect(testEnv.agent.getCalls('a')).toHaveLength(1);
  expect(testEnv.git('log', '--format=%s', 'main..t-1/ticket-1')).toBe('T-1.01: a');
  expect(await testEnv.runJson('resume', 'T-1')).toMatchObject({ code: 'no_run' });
  expect(testEnv.readState('T-2')).toBeUndefined();
});
