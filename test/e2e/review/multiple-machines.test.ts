import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { ensureServer } from '../../../src/engine/process/server.js';
import { createPlanScript, hangForever, writeDeclaredFiles } from '../../support/scripted-agent.js';
import { useIsolatedEnvironment, useTestEnvironment } from '../../support/use-test-environment.js';
import { createLatch, waitUntil } from '../../support/wait.js';

test('two machines share a backlog, and one takes over a run after the worker of the other is killed', async () => {
  const testEnv = await useIsolatedEnvironment({
    tracker: 'linear',
    github: true,
    settings: { concurrency: 1, pollSeconds: 2, review: { enabled: false } },
  });
  for (const number of [1, 2]) testEnv.linear.addIssue({ title: `Ticket ${number}`, labels: ['forman'] });
  const { env: serverEnv } = await useTestEnvironment();
  const { port } = await ensureServer(String(serverEnv.FORMAN_HOME), serverEnv, () => {});
  testEnv.env.TEMPORAL_ADDRESS = `127.0.0.1:${port}`;
  const secondMachine = { cwd: join(testEnv.dir, 'second'), env: { FORMAN_HOME: join(testEnv.dir, 'second-home') } };
  testEnv.git('clone', '--quiet', testEnv.remote, secondMachine.cwd);
  testEnv.write(join(secondMachine.cwd, '.forman/config.json'), testEnv.read('.forman/config.json'));
  const isOnSecondMachine = ({ cwd }: { cwd: string }) => cwd.includes('second-home');
  const bothBusy = createLatch();
  let isUnblocked = false;
  testEnv.agent.on('plan', createPlanScript('a', 'b:1'));
  testEnv.agent.on('build', async (call) => {
    if (call.subtask.goal === 'a') return writeDeclaredFiles(call);
    if (isOnSecondMachine(call)) return hangForever();
    await bothBusy.opened;
    return isUnblocked ? writeDeclaredFiles(call) : { status: 'blocked', blocked_reason: 'Not yet.' };
  });

  const worker = testEnv.startCli(['worker'], secondMachine);
  await waitUntil(() => worker.output().includes('Working on'));
  await testEnv.expectExit(0, 'watch');
  await waitUntil(() => testEnv.agent.getCalls('b').length === 2);
  const [remoteTicket, localTicket] = [true, false].map(
    (isRemote) => testEnv.agent.getCalls('b').find((call) => isOnSecondMachine(call) === isRemote)?.ticket.id as string,
  );
  bothBusy.open();
  await waitUntil(() => testEnv.readState(localTicket).status === 'blocked');
  expect((await testEnv.expectExit(2, 'move', remoteTicket)).stderr).toContain('still working');

  isUnblocked = true;
  const remoteStatus = JSON.parse((await testEnv.startCli(['status', '--json'], secondMachine).done).stdout);
  expect(remoteStatus.tickets.map(({ status }: { status: string }) => status).sort()).toEqual([
    'blocked',
    'in_progress',
  ]);
  expect((await testEnv.startCli(['resume', localTicket], secondMachine).done).code).toBe(0);

  await waitUntil(() => testEnv.remoteGit('for-each-ref', `refs/forman/${remoteTicket}`));
  worker.child.kill('SIGKILL');
  await waitUntil(() => testEnv.agent.getCalls().every(({ alive }) => !alive));
  const orphanStatus = await testEnv.expectExit(0, 'status', remoteTicket);
  expect(orphanStatus.stderr).toContain(`forman move ${remoteTicket}`);
  expect(orphanStatus.stdout).toContain(`✓ ${remoteTicket}.01`);

  await testEnv.expectExit(0, 'move', remoteTicket);

  expect(testEnv.github.listPulls()).toHaveLength(2);
  expect(testEnv.remoteGit('log', '--format=%s', `main..${testEnv.readState(remoteTicket).branch}`)).toBe(
    `${remoteTicket}.02: b\n${remoteTicket}.01: a`,
  );
  expect(['plan', 'a'].map((filter) => testEnv.agent.getCalls(filter).length)).toEqual([2, 2]);
  expect(testEnv.linear.getComments(remoteTicket)).toHaveLength(1);
  await waitUntil(() => testEnv.remoteGit('for-each-ref', 'refs/forman') === '');
  expect(existsSync(join(testEnv.dir, 'state', 'server'))).toBe(false);
  await testEnv.expectExit(0, 'down');
});
