import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { startBoard } from '../../support/board.js';
import { writeDeclaredFiles } from '../../support/scripted-agent.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';
import { QUICK_LABELS, REVIEW_DISABLED } from '../pull/use-shared-environment.js';

test('an outage makes runs wait and pauses picking with one notice, and the backlog continues after it', async () => {
  const tickets = Array.from({ length: 5 }, () => ({ labels: QUICK_LABELS }));
  const testEnv = await useTestEnvironment({ tickets, settings: { ...REVIEW_DISABLED, concurrency: 3 } });
  const noticesPath = join(testEnv.outputDirectory, 'notices');
  testEnv.configure({ hooks: { notify: `echo "$FORMAN_KIND" >> '${noticesPath}'` } });
  // Four tickets compete for three agent slots, so their sessions can start in any order.
  const getFirstTicket = () => testEnv.agent.getCalls()[0].ticket.id;
  testEnv.agent.on('build', async (call) => {
    // The first session starts before the outage and finishes during it, which makes room for the fifth ticket.
    if (call.ticket.id === getFirstTicket())
      return waitUntil(() => existsSync(noticesPath)).then(() => writeDeclaredFiles(call));
    await call.write(`${call.ticket.id}-partial.txt`, 'half\n');
    return { status: 'outage', cause: 'credit', reason: 'HTTP 402' };
  });

  const pull = testEnv.startCli(['pull', '--all']);
  await waitUntil(() => /Picking is paused/.test(pull.output()));
  await waitUntil(() => testEnv.readState(getFirstTicket())?.status === 'in_review');
  const waitingTicket = getFirstTicket() === 'T-2' ? 'T-3' : 'T-2';
  await waitUntil(() => new RegExp(`${waitingTicket}: Waiting for the model .*Add credit`).test(pull.output()));
  const { decisions } = await testEnv.runJson('inbox');
  expect(decisions).toMatchObject([{ kind: 'outage', question: expect.stringMatching(/Add credit.*T-[1-4]/s) }]);
  expect((await testEnv.runCli('status')).stdout).toMatch(/paused.*no credit left/);
  expect((await (await startBoard(testEnv)).getWorkspace()).summary.pauseReason).toContain('no credit left');
  expect(testEnv.readState('T-5')).toBeUndefined();

  testEnv.agent.on('build', writeDeclaredFiles);
  expect((await pull.done).code).toBe(0);
  expect(testEnv.readState('T-5').status).toBe('in_review');
  expect(testEnv.remoteGit('show', `${testEnv.readState(waitingTicket).branch}:${waitingTicket}-partial.txt`)).toBe(
    'half',
  );
  expect(testEnv.agent.getCalls().filter(({ attempt }) => attempt !== 1)).toEqual([]);
  expect(testEnv.read(noticesPath).match(/outage/g)).toHaveLength(1);
});
