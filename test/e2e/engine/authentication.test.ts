import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test } from '@jest/globals';
import type { Client } from '@temporalio/client';
import { ApplicationFailure, type Payload } from '@temporalio/common';
import { findWorkspace } from '../../../src/adapters/storage/workspace.js';
import { loadLocalKey } from '../../../src/engine/encryption/keys.js';
import { ensureServer } from '../../../src/engine/process/server.js';
import { createKeylessClient, createUserClient } from '../../support/engine-clients.js';
import { writeDeclaredFiles } from '../../support/scripted-agent.js';
import { getTemporalExecutable } from '../../support/temporal.js';
import type { TestEnvironment } from '../../support/test-environment.js';
import { useIsolatedEnvironment, useSuiteEnvironment, useTestEnvironment } from '../../support/use-test-environment.js';
import { createLatch, waitUntil } from '../../support/wait.js';

const SETTINGS = { review: { enabled: false } };
const QUICK_TICKET = { labels: ['forman', 'quick'] };
const FORGED_TEXT = 'forged instruction';

describe('a client without the engine key', () => {
  const tickets = [
    { ...QUICK_TICKET, title: 'Quokka census', description: 'Count each wombat.' },
    QUICK_TICKET,
    QUICK_TICKET,
    QUICK_TICKET,
  ];
  const getEnvironment = useSuiteEnvironment({ tickets, settings: SETTINGS });
  let client: Client;
  afterEach(() => client.connection.close());

  async function connect(testEnv: TestEnvironment, ticket: string) {
    client = createKeylessClient(testEnv);
    const { workflow_id: workflowId } = await waitUntil(() => testEnv.readState(ticket));
    const logPath = join((await findWorkspace(testEnv.root, testEnv.env)).dir, 'worker.log');
    const handle = client.workflow.getHandle(workflowId);
    return {
      handle,
      fetchEvents: async () => (await handle.fetchHistory()).events ?? [],
      countDropped: () =>
        testEnv
          .read(logPath)
          .split('\n')
          .filter((line) => line.includes('Dropped') && line.includes(workflowId)).length,
      sendRawSignal: (signalName: string, payloads: Payload[] | null | undefined) =>
        client.workflowService.signalWorkflowExecution({
          namespace: 'default',
          workflowExecution: { workflowId },
          signalName,
          input: { payloads },
        }),
    };
  }
  const expectNoForgedText = (testEnv: TestEnvironment, ticket: string) =>
    expect(
      JSON.stringify(testEnv.agent.getCalls().map(({ prompt }) => prompt)) +
        testEnv.read(`.forman/${ticket}/snapshot.json`),
    ).not.toContain(FORGED_TEXT);

  test('reads no ticket text, and can send only a resume with no data', async () => {
    const testEnv = getEnvironment();
    testEnv.agent.on('build', (call) =>
      call.attempt === 1 ? { status: 'blocked', blocked_reason: 'No numbat here.' } : writeDeclaredFiles(call),
    );
    await testEnv.expectExit(1, 'pull', 'T-1');
    const { handle, sendRawSignal, countDropped, fetchEvents } = await connect(testEnv, 'T-1');
    const [start] = await fetchEvents();

    await handle.signal('feedback', { text: FORGED_TEXT });
    await handle.signal('answer', FORGED_TEXT);
    await handle.signal('resume', { note: FORGED_TEXT });
    await handle.signal('approve');
    await handle.signal('__temporal_reserved');
    await sendRawSignal('feedback', [
      {
        metadata: { encoding: Buffer.from('json/plain'), 'forman-status': Buffer.from('verified') },
        data: Buffer.from('{'),
      },
    ]);
    // Authentic for this workflow, but not as a signal.
    await sendRawSignal('feedback', [start.userMetadata?.details ?? {}]);
    await expect(
      handle.executeUpdate('command', { args: [{ kind: 'feedback', text: FORGED_TEXT }] }),
    ).rejects.toThrow();
    await waitUntil(() => countDropped() === 8);
    expect(await handle.query('run')).toBe('encrypted');
    expect(testEnv.readState().status).toBe('blocked');

    const { address } = (await testEnv.runJson('status')).engine;
    const args = ['workflow', 'signal', '--address', address, '--workflow-id', handle.workflowId, '--name', 'resume'];
    execFileSync(await getTemporalExecutable(), args, { env: testEnv.env });
    await waitUntil(() => testEnv.readState().status === 'in_review');
    expectNoForgedText(testEnv, 'T-1');
    expect((await fetchEvents()).filter((event) => event.workflowTaskFailedEventAttributes)).toEqual([]);
    const serverDirectory = join(String(testEnv.env.FORMAN_HOME), 'server');
    // The write-ahead log is read first, because a checkpoint moves its contents to the database.
    const database = readdirSync(serverDirectory)
      .filter((name) => name.startsWith('temporal.db'))
      .reverse()
      .map((name) => readFileSync(join(serverDirectory, name), 'latin1'))
      .join('');
    expect(database).toContain(handle.workflowId);
    expect(database.match(/quokka|wombat|numbat/i)?.[0]).toBeUndefined();
  });

  test("cannot repeat the user's message, send it to another run, or start a workflow", async () => {
    const testEnv = getEnvironment();
    await testEnv.expectExit(0, 'pull', 'T-2');
    await testEnv.expectExit(0, 'pull', 'T-3');
    const userClient = createUserClient(testEnv);
    await userClient.workflow
      .getHandle(testEnv.readState('T-2').workflow_id)
      .signal('feedback', { text: 'Rename it.' });
    await userClient.connection.close();
    await waitUntil(() => testEnv.readState('T-2').fixes[0]?.status === 'done');
    const otherRun = await connect(testEnv, 'T-3');
    await client.connection.close();
    const { handle, sendRawSignal, countDropped, fetchEvents } = await connect(testEnv, 'T-2');
    const events = await fetchEvents();
    const signal = events
      .map((event) => event.workflowExecutionSignaledEventAttributes)
      .find((attributes) => attributes?.signalName === 'feedback');
    const callCount = testEnv.agent.getCalls().length;

    await sendRawSignal('feedback', signal?.input?.payloads);
    await sendRawSignal('resume', signal?.input?.payloads);
    await otherRun.sendRawSignal('feedback', signal?.input?.payloads);
    await waitUntil(() => countDropped() === 2 && otherRun.countDropped() === 1);
    expect([testEnv.readState('T-2').fixes.length, testEnv.readState('T-3').fixes.length]).toEqual([1, 0]);

    const { taskQueue, input } = events[0].workflowExecutionStartedEventAttributes ?? {};
    const run = JSON.parse(testEnv.read('.forman/T-2/snapshot.json'));
    for (const type of ['ticket', 'unknown']) {
      const forged = await client.workflow.signalWithStart(type, {
        workflowId: `${type}-${handle.workflowId}`,
        taskQueue: String(taskQueue?.name),
        args: [run],
        signal: 'feedback',
        signalArgs: [{ text: FORGED_TEXT }],
      });
      await waitUntil(async () => (await forged.describe()).status.name === 'FAILED');
    }

    await testEnv.expectExit(0, 'done', 'T-2');
    await waitUntil(async () => (await handle.describe()).status.name === 'COMPLETED');
    const { workflowId } = handle;
    await client.workflowService.startWorkflowExecution({
      namespace: 'default',
      workflowId,
      workflowType: { name: 'ticket' },
      taskQueue,
      input,
      requestId: 'repeated',
    });
    await waitUntil(async () => (await handle.describe()).status.name === 'TERMINATED');
    expect(testEnv.readState('T-2').status).toBe('done');
    expect(testEnv.agent.getCalls()).toHaveLength(callCount);
  });

  test('cannot complete or fail an activity, whose agent goes on', async () => {
    const testEnv = getEnvironment();
    const forgeriesSent = createLatch();
    testEnv.agent.on('build', async (call) => {
      await forgeriesSent.opened;
      return writeDeclaredFiles(call);
    });
    const pull = testEnv.startCli(['pull', 'T-4']);
    await waitUntil(() => testEnv.agent.getCalls('build').length === 1);
    const { handle, countDropped, fetchEvents } = await connect(testEnv, 'T-4');
    const waitForActivity = async () => {
      const { activityId } = await waitUntil(async () =>
        (await handle.describe()).raw.pendingActivities?.find(
          ({ activityType, lastStartedTime }) => activityType?.name === 'runTask' && lastStartedTime,
        ),
      );
      return { workflowId: handle.workflowId, activityId: String(activityId) };
    };

    await client.activity.complete(await waitForActivity(), { outcome: { kind: 'blocked', reason: FORGED_TEXT } });
    await waitUntil(() => countDropped() === 1);
    await client.activity.fail(await waitForActivity(), ApplicationFailure.nonRetryable(FORGED_TEXT));
    await waitUntil(() => countDropped() === 2);
    const activity = await waitForActivity();
    const scheduled = (await fetchEvents()).findLast(
      (event) => event.activityTaskScheduledEventAttributes?.activityId === activity.activityId,
    );
    // The activity's input is authentic for the activity, but not as its result.
    await client.workflowService.respondActivityTaskCompletedById({
      namespace: 'default',
      ...activity,
      result: scheduled?.activityTaskScheduledEventAttributes?.input,
    });
    await waitUntil(() => countDropped() === 3);
    forgeriesSent.open();

    expect((await pull.done).code).toBe(0);
    expect(testEnv.agent.getCalls('build')).toHaveLength(1);
    expectNoForgedText(testEnv, 'T-4');
  });
});

test('a missing or different key of the built-in server is reported, and nothing starts', async () => {
  const testEnv = await useIsolatedEnvironment();
  const keyPath = join(String(testEnv.env.FORMAN_HOME), 'server', 'engine.key');
  loadLocalKey(String(testEnv.env.FORMAN_HOME));
  expect(statSync(keyPath).mode & 0o777).toBe(0o600);

  renameSync(keyPath, `${keyPath}.backup`);
  expect(await testEnv.runJson('up')).toEqual({
    code: 'engine_key',
    error: expect.stringMatching(/is missing.*Restore it/),
  });
  testEnv.write(keyPath, 'a'.repeat(64));
  expect(await testEnv.runJson('up')).toEqual({ code: 'engine_key', error: expect.stringContaining('is not the key') });
  expect((await testEnv.runJson('status')).engine.server_pid).toBeNull();
});

test('teammates with different keys share a server and a backlog, and work each ticket once', async () => {
  const testEnv = await useIsolatedEnvironment({ tracker: 'linear', settings: SETTINGS });
  for (const title of ['First', 'Second']) testEnv.linear.addIssue({ title, labels: ['forman', 'quick'] });
  const { env: serverEnv } = await useTestEnvironment();
  const { port } = await ensureServer(String(serverEnv.FORMAN_HOME), serverEnv, () => {});
  Object.assign(testEnv.env, { TEMPORAL_ADDRESS: `127.0.0.1:${port}`, FORMAN_ENGINE_KEY: 'a1'.repeat(32) });
  const cwd = join(testEnv.dir, 'second');
  const env = { FORMAN_HOME: join(testEnv.dir, 'second-home'), FORMAN_ENGINE_KEY: undefined };
  const runAsTeammate = (...args: string[]) => testEnv.startCli(args, { cwd, env }).done;
  testEnv.git('clone', '--quiet', testEnv.remote, cwd);
  testEnv.write(join(cwd, '.forman/config.json'), testEnv.read('.forman/config.json'));

  try {
    const { ticket } = await testEnv.runJson('pull');
    expect(JSON.stringify(testEnv.agent.getCalls().map((call) => call.env))).not.toContain('a1a1');
    expect(await runAsTeammate('pull', '--all')).toMatchObject({ code: 0 });
    expect(new Set(testEnv.agent.getCalls('build').map((call) => call.ticket.id)).size).toBe(2);
    expect(testEnv.agent.getCalls('build')).toHaveLength(2);
    expect(await runAsTeammate('status')).toMatchObject({ code: 0, stderr: '' });
    for (const args of [
      ['move', ticket],
      ['feedback', ticket, 'Rename it.'],
    ])
      expect(await runAsTeammate(...args)).toMatchObject({
        code: 2,
        stderr: expect.stringContaining('FORMAN_ENGINE_KEY'),
      });

    const withOtherKey = await testEnv.startCli(['up'], { env: { FORMAN_ENGINE_KEY: 'b2'.repeat(32) } }).done;
    expect(withOtherKey).toMatchObject({ code: 2, stderr: expect.stringContaining('another engine key') });
  } finally {
    await runAsTeammate('down');
  }
});
