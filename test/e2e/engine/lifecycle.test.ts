import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { expect, test } from '@jest/globals';
import { Client } from '@temporalio/client';
import { TestWorkflowEnvironment } from '@temporalio/testing';
import { createPayloadCodec, decryptPayload } from '../../../src/engine/encryption/codec.js';
import { loadKeyring } from '../../../src/engine/encryption/keys.js';
import { findFreePort } from '../../../src/engine/process/ports.js';
import { isRunning } from '../../support/processes.js';
import { getTemporalExecutable } from '../../support/temporal.js';
import { useIsolatedEnvironment, useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';
import { startTlsGateway } from './tls-gateway.js';

test("two FORMAN_HOMEs run concurrently, neither reuses another process's port, and down stops only its own engine", async () => {
  const [firstEnv, secondEnv] = [
    await useIsolatedEnvironment(),
    await useTestEnvironment({ tickets: [{ labels: ['forman', 'quick'] }], settings: { review: { enabled: false } } }),
  ];
  let receivedCount = 0;
  const unrelatedServer = createServer((socket) =>
    socket.on('error', () => {}).on('data', () => receivedCount++),
  ).unref();
  await once(unrelatedServer.listen(0, '127.0.0.1'), 'listening');
  const { port } = unrelatedServer.address() as AddressInfo;
  // A stale server record whose port and pid now belong to other processes.
  const stale = { pid: process.pid, port, uiPort: port, ready: true };
  firstEnv.write(`${firstEnv.env.FORMAN_HOME}/server/server.json`, JSON.stringify(stale));

  const [{ engine: first }, { engine: second }] = await Promise.all([firstEnv.runJson('up'), secondEnv.runJson('up')]);
  unrelatedServer.close();
  expect([first.running, second.running]).toEqual([true, true]);
  expect(new Set([first.address, second.address, `127.0.0.1:${port}`]).size).toBe(3);
  expect(receivedCount).toBe(0);
  expect((await firstEnv.runJson('up')).engine).toEqual(first);
  const { url } = await firstEnv.runJson('ui');
  expect(url.replace(/#token=\w+$/, '')).toBe(`${first.ui_url}/namespaces/default/workflows`);
  expect((await fetch(url)).status).toBe(200);

  expect(await firstEnv.runJson('down')).toEqual({ stopped: { workers: 1, server: true } });
  await waitUntil(() => ![first.server_pid, first.worker_pid].some(isRunning));
  expect((await firstEnv.expectExit(0, 'down')).stdout).toBe('Nothing was running.\n');
  expect((await secondEnv.runJson('status')).engine).toEqual(second);

  const worker = secondEnv.startCli(['worker']);
  await waitUntil(() => worker.output().includes('Working on'));
  await secondEnv.expectExit(0, 'pull');
  expect((await secondEnv.runJson('status')).engine.worker_pid).toBe(worker.child.pid);
  worker.child.kill('SIGINT');
  await worker.done;
  expect((await secondEnv.runJson('status')).engine).toMatchObject({ running: false, server_pid: second.server_pid });
});

test("with TEMPORAL_ADDRESS, mutual TLS and an API key, the run is on that server's namespace, searchable and described", async () => {
  const executable = { type: 'existing-path' as const, path: await getTemporalExecutable() };
  const uiPort = await findFreePort([]);
  const server = await TestWorkflowEnvironment.createLocal({
    server: {
      executable,
      namespace: 'team',
      ip: '127.0.0.1',
      ui: true,
      uiPort,
      log: { format: 'pretty', level: 'never' },
    },
  });
  const testEnv = await useIsolatedEnvironment();
  const gateway = await startTlsGateway(testEnv.dir, server.address, 'temporal-key-0123456789');
  try {
    Object.assign(testEnv.env, gateway.env, { TEMPORAL_NAMESPACE: 'typo' });
    expect((await testEnv.expectExit(2, 'pull')).stderr).toMatch(/"typo"[\s\S]*TEMPORAL_NAMESPACE/);
    testEnv.env.TEMPORAL_NAMESPACE = 'team';
    const unauthorized = await testEnv.startCli(['pull'], { env: { TEMPORAL_API_KEY: 'wrong' } }).done;
    expect(unauthorized).toMatchObject({ code: 2, stderr: expect.stringMatching(/Unauthorized[\s\S]*API key/) });
    for (const [key, remedy] of [
      ['', 'Set TEMPORAL_TLS_CLIENT_KEY_PATH'],
      ['junk', 'a matching pair in PEM'],
    ]) {
      const unusable = await testEnv.startCli(['pull'], { env: { TEMPORAL_TLS_CLIENT_KEY_DATA: key } }).done;
      expect(unusable).toMatchObject({ code: 2, stderr: expect.stringContaining(remedy) });
    }

    testEnv.env.TEMPORAL_UI_URL = `http://127.0.0.1:${uiPort}`;
    const { origin, hash } = new URL(JSON.parse((await testEnv.expectExit(0, 'pull', '--json')).stdout).run_url);

    const { engine } = await testEnv.runJson('status');
    expect(engine).toMatchObject({
      running: true,
      address: gateway.env.TEMPORAL_ADDRESS,
      namespace: 'team',
      server_pid: null,
    });
    const withoutUi = await testEnv.startCli(['ui'], { env: { TEMPORAL_UI_URL: undefined } }).done;
    expect(withoutUi).toMatchObject({ code: 2, stderr: expect.stringContaining('TEMPORAL_UI_URL') });
    const { workflow_id } = testEnv.readState();
    const queryUrl = `${origin}/api/v1/namespaces/team/workflows/${workflow_id}/query/run`;
    const response = await fetch(queryUrl, {
      method: 'POST',
      headers: { 'x-forman-token': hash.replace('#token=', '') },
      body: '{}',
    });
    expect(atob(JSON.parse(await response.text()).queryResult.payloads[0].data)).toContain('Ticket 1');
    expect(await (await fetch(origin)).text()).toContain('forman-token');
    const query = `FormanRepo = '${workflow_id.split('@')[1]}' AND FormanTicket = 'T-1' AND FormanStatus = 'in_review'`;
    await waitUntil(async () => (await server.client.workflow.count(query)).count === 1);
    const keyring = loadKeyring({ home: '', external: true }, testEnv.env);
    const codec = createPayloadCodec(keyring);
    const client = new Client({
      connection: server.connection,
      namespace: 'team',
      dataConverter: { payloadCodecs: [codec] },
    });
    const handle = client.workflow.getHandle(workflow_id);
    expect(await (await handle.describe()).staticSummary()).toContain('Ticket 1');
    const summaries = ((await handle.fetchHistory()).events ?? [])
      .filter((event) => event.activityTaskScheduledEventAttributes)
      .map(({ userMetadata }) =>
        Buffer.from(decryptPayload(keyring, userMetadata?.summary ?? {})?.data ?? []).toString(),
      );
    expect(summaries).toContain('"T-1.01: a"');
    expect(summaries).not.toContain('');

    expect(await testEnv.runJson('down')).toEqual({ stopped: { workers: 1, server: false } });
    expect((await handle.describe()).status.name).toBe('RUNNING');
  } finally {
    await testEnv.runCli('down');
    gateway.stop();
    await server.teardown();
  }
});
