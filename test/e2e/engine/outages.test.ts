import { rmSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { getEngineProcesses, waitForProcessExit } from '../../support/processes.js';
import { hangForever, writeDeclaredFiles } from '../../support/scripted-agent.js';
import type { TestEnvironment } from '../../support/test-environment.js';
import { useSuiteEnvironment } from '../../support/use-test-environment.js';
import { createLatch, waitUntil } from '../../support/wait.js';

const getEnvironment = useSuiteEnvironment({
  tracker: 'linear',
  github: true,
  settings: { review: { enabled: false } },
});
const tickets: string[] = [];

/** Clears the faults of earlier tests, waits for their tracker writes, and adds a ready `quick` ticket. */
async function addTicket() {
  const testEnv = getEnvironment();
  testEnv.linear.onRequest(undefined);
  testEnv.github.clearFault();
  rmSync(`${testEnv.remote}/hooks/reference-transaction`, { force: true });
  await waitUntil(() => tickets.every((id) => !testEnv.readState(id)?.unsent_writes));
  const ticket = testEnv.linear.addIssue({ title: 'Work', labels: ['forman', 'quick'] }).identifier;
  tickets.push(ticket);
  const pullCount = testEnv.github.listPulls().length;
  return { testEnv, ticket, countNewPulls: () => testEnv.github.listPulls().length - pullCount };
}

function expectEachWriteOnce({ linear }: TestEnvironment, ticket: string) {
  const states = linear.stateChanges.filter(([id]) => id === ticket).map(([, state]) => state);
  expect(states).toEqual(['In Progress', 'In Review']);
  expect(linear.getComments(ticket)).toHaveLength(1);
  expect(linear.getIssue(ticket).attachments).toHaveLength(1);
}

test('a tracker outage does not block the run, shows in status, and its writes arrive once and in order after a restart', async () => {
  const { testEnv, ticket } = await addTicket();
  testEnv.linear.onRequest(({ mutation }) => mutation && { kind: 'outage' });

  await testEnv.expectExit(0, 'pull');
  const { status, unsent_writes, waiting } = await waitUntil(() =>
    [testEnv.readState(ticket)].find((state) => state.waiting.length > 0),
  );
  expect({ status, unsent_writes }).toEqual({ status: 'in_review', unsent_writes: 4 });
  expect(Date.parse(waiting[0].since)).toBeLessThan(Date.parse(waiting[0].until));
  await testEnv.expectExit(0, 'down');
  expect((await testEnv.expectExit(0, 'status', ticket)).stdout).toMatch(
    /Waiting for the tracker since .*\(4 unsent\)/,
  );
  expect((await testEnv.expectExit(0, 'status')).stdout).toMatch(/tracker since/);

  testEnv.linear.onRequest(undefined);
  await testEnv.expectExit(0, 'up');
  await waitUntil(() => testEnv.readState(ticket).unsent_writes === 0);
  expect(testEnv.readState(ticket).waiting).toEqual([]);
  expectEachWriteOnce(testEnv, ticket);
});

// A slow machine may outlast the reset by itself, so backoff.test.ts checks the retry time without a clock.
test('writes wait for the rate limit reset, and none is duplicated when every first response is lost', async () => {
  const { testEnv, ticket } = await addTicket();
  const sentAt = new Map<string, number>();
  let resetAt = 0;
  testEnv.linear.onRequest(({ mutation, variables }) => {
    if (!mutation) return;
    if (resetAt === 0) {
      resetAt = Date.now() + 1500;
      return { kind: 'rate-limit', resetAt };
    }
    if (sentAt.has(JSON.stringify(variables))) return;
    sentAt.set(JSON.stringify(variables), Date.now());
    return { kind: 'drop-response' };
  });

  await testEnv.expectExit(0, 'pull');
  await waitUntil(() => testEnv.readState(ticket).unsent_writes === 0);
  expect(sentAt.size).toBe(4);
  expect(Math.min(...sentAt.values())).toBeGreaterThanOrEqual(resetAt);
  expectEachWriteOnce(testEnv, ticket);
});

test('a run is not in review during a code host outage, and then opens one pull request', async () => {
  const { testEnv, ticket, countNewPulls } = await addTicket();
  testEnv.agent.on('build', (call) => {
    testEnv.github.startOutage();
    return writeDeclaredFiles(call);
  });

  const pull = testEnv.startCli(['pull']);
  await waitUntil(() => /Waiting for the remote since/.test(pull.output()));
  expect(testEnv.readState(ticket)).toMatchObject({ status: 'in_progress', pr_url: null });
  expect(testEnv.linear.getComments(ticket)).toEqual([]);

  testEnv.github.dropNextResponse(/pulls$/);
  testEnv.github.clearFault();
  expect((await pull.done).code).toBe(0);
  expect(countNewPulls()).toBe(1);
  expect(testEnv.linear.getComments(ticket)).toHaveLength(1);
});

test('a push that succeeds but loses its connection is detected on retry', async () => {
  const { testEnv, countNewPulls } = await addTicket();
  const log = `${testEnv.dir}/pushes`;
  // The hook kills receive-pack after the ref is updated and before it reports success.
  const hook = `#!/bin/sh\ncat >/dev/null\n[ "$1" = committed ] || exit 0\necho push >> '${log}'\nkill -9 $PPID\n`;
  testEnv.write(`${testEnv.remote}/hooks/reference-transaction`, hook, 0o755);

  await testEnv.expectExit(0, 'pull');
  expect(testEnv.read(log)).toBe('push\n');
  expect(countNewPulls()).toBe(1);
});

test('a command with other credentials replaces the worker, and the run continues with its partial work', async () => {
  const { testEnv, ticket, countNewPulls } = await addTicket();
  const buildStarted = createLatch();
  testEnv.agent.on('build', async (call) => {
    if (testEnv.agent.getCalls('build').length > 1) return writeDeclaredFiles(call);
    await call.write('partial.txt', 'half\n');
    buildStarted.open();
    return hangForever();
  });
  await testEnv.expectExit(0, 'pull', '--detach');
  await buildStarted.opened;
  const { server, worker } = getEngineProcesses(testEnv);

  testEnv.github.settings.token = 'another-token-0123456789';
  testEnv.env.GH_TOKEN = testEnv.github.settings.token;
  await testEnv.expectExit(0, 'pull', '--ticket', ticket);

  await waitForProcessExit(Number(worker?.pid));
  expect(getEngineProcesses(testEnv).server?.pid).toBe(Number(server?.pid));
  expect(countNewPulls()).toBe(1);
  expect(testEnv.remoteGit('show', `${testEnv.readState(ticket).branch}:partial.txt`)).toBe('half');
});
