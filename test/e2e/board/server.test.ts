import { existsSync, statSync } from 'node:fs';
import { get } from 'node:http';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { PROCESS_MARKER_VARIABLE } from '../../../src/adapters/process/process-marker.js';
import { listFormanDirectories } from '../../../src/adapters/sandbox/policy/hidden-paths.js';
import { findWorkspace } from '../../../src/adapters/storage/workspace.js';
import { getPlanVersion } from '../../../src/domain/board/versions.js';
import { startBoard } from '../../support/board.js';
import { writePlan } from '../../support/plans.js';
import { hasTmux, startInTerminal } from '../../support/pty.js';
import { testWithTool } from '../../support/required-tools.js';
import { hangForever } from '../../support/scripted-agent.js';
import { createTestEnvironment, type TestEnvironment } from '../../support/test-environment.js';
import { waitUntil } from '../../support/wait.js';

let testEnv: TestEnvironment;
let board: Awaited<ReturnType<typeof startBoard>>;

beforeAll(async () => {
  testEnv = await createTestEnvironment({ tickets: [{}, { blocked_by: ['T-1'] }] });
  board = await startBoard(testEnv);
});
afterAll(() => testEnv.close());

const getStatusCode = (path: string, headers: object = {}) =>
  new Promise((resolve, reject) => {
    const { hostname, port } = new URL(board.origin);
    get({ hostname, port, path, headers: { ...headers } }, (response) => resolve(response.destroy().statusCode)).on(
      'error',
      reject,
    );
  });

test('requests without the token of this process return 401', async () => {
  for (const path of ['/', '/main.js', '/api/board', '/api/events', `/?token=${'0'.repeat(48)}`])
    expect(await getStatusCode(path)).toBe(401);
  expect(await getStatusCode('/api/board', board.headers)).toBe(200);
});

test('a foreign Host or Origin header returns 403 even with the token', async () => {
  expect(await getStatusCode('/api/board', { ...board.headers, Host: 'board.invalid' })).toBe(403);
  for (const Origin of ['http://board.invalid', 'null'])
    expect(await getStatusCode('/api/board', { ...board.headers, Origin })).toBe(403);
});

test('response headers forbid foreign scripts, framing and caching', async () => {
  const { headers } = await fetch(board.url);
  expect(headers.get('content-security-policy')).toMatch(
    /default-src 'none'; script-src 'self';.*frame-ancestors 'none'/,
  );
  expect(headers.get('content-security-policy')).not.toContain('unsafe');
  expect([headers.get('referrer-policy'), headers.get('cache-control')]).toEqual(['no-referrer', 'no-store']);
});

test('path traversal in a URL or ticket id returns 404', async () => {
  for (const path of ['/README.md', '/../worker.js', '/.forman/config.json'])
    expect(await getStatusCode(path, board.headers)).toBe(404);
  expect((await board.requestWorkspaceApi('plans/..%2F..')).status).toBe(404);
  for (const suffix of ['', '/activity', '/diff'])
    expect((await board.requestWorkspaceApi(`tickets/..%2F..%2Fconfig${suffix}`)).status).toBe(404);
});

test.each([
  ['tickets', { tickets: [{ title: ' ' }] }, 'tickets.0.title', 'The title must not be empty.'],
  ['tickets', { tickets: [{ title: 'A', type: 'epic' }] }, 'tickets.0.type', /^The type must be one of: \w/],
  ['tickets', { key: '../up', tickets: [{ title: 'A' }] }, 'key', 'The key is not in the expected format.'],
  ['tickets/T-1/actions', { action: 'merge' }, 'action', /^The action must be one of: queue/],
  ['settings', { concurrency: 0 }, 'concurrency', 'The concurrency must be at least 1.'],
  ['settings', { checks: ['true'] }, undefined, 'The request has no field named checks.'],
  ['answers', '{', undefined, 'The request body is not JSON.'],
])('an invalid body for %s is rejected with a sentence and its field (%#)', async (path, body, field, error) => {
  expect(await board.requestWorkspaceApi(path, body)).toEqual({
    status: 400,
    body: { code: 'bad_input', field, error: expect.stringMatching(error) },
  });
});

test.each([
  ['plans/none/actions', { action: 'run' }, 404, 'no plan'],
  ['answers', { decision: 'T-1:9', text: 'yes' }, 404, 'decision'],
  ['answers', ' '.repeat(1024 * 1024 + 1), 413, '1 MiB'],
])('a request for %s that cannot be served has its status and reason (%#)', async (path, body, status, reason) => {
  expect(await board.requestWorkspaceApi(path, body)).toMatchObject({
    status,
    body: { error: expect.stringContaining(reason) },
  });
});

test('an invalid ticket action is rejected with the reason', async () => {
  const getActionError = async (id: string, action: string) =>
    (await board.requestWorkspaceApi(`tickets/${id}/actions`, { action })).body.error;
  expect(await getActionError('T-2', 'queue')).toContain('waits for T-1');
  expect(await getActionError('T-1', 'approve')).toContain('Queue it first');
});

test('a plan that has gained a ticket since the page showed it is not started', async () => {
  const findPlan = async (ticketCount: number) =>
    (await board.getWorkspace()).summary.plans.find(({ tickets }) => tickets.length === ticketCount);
  writePlan(testEnv, [{ id: '1' }]);
  const version = getPlanVersion(await waitUntil(() => findPlan(1)));
  writePlan(testEnv, [{ id: '1' }, { id: '2' }]);
  expect(await board.requestWorkspaceApi('plans/shop/actions', { action: 'run', version })).toMatchObject({
    status: 409,
    body: { code: 'stale' },
  });
  expect(await findPlan(2)).toMatchObject({ status: 'draft' });
});

test("a change to the tracker's file updates the board", async () => {
  const stub = testEnv.readStub();
  stub.tickets.push({ identifier: 'T-3', title: 'Late', labels: ['forman'] });
  testEnv.write('.forman/linear-stub.json', JSON.stringify(stub));
  const card = await waitUntil(async () => (await board.getWorkspace()).cards.find(({ id }) => id === 'T-3'));
  expect(card).toMatchObject({ title: 'Late', column: 'todo' });
});

test('concurrency is saved to the private settings file, preserving comments', async () => {
  testEnv.write('.forman/config.json', `// Mine.\n${testEnv.read('.forman/config.json')}`);
  await board.requestWorkspaceApi('settings', { concurrency: 7 });
  expect((await board.getWorkspace()).summary).toMatchObject({ concurrency: 7, tracker: 'stub' });
  expect(testEnv.read('.forman/config.json')).toContain('// Mine.');
});

test('a workspace is added by path, and removed without deleting anything', async () => {
  const other = join(testEnv.dir, 'other');
  testEnv.git('clone', '--quiet', testEnv.remote, other);
  for (const path of ['other', join(testEnv.dir, 'home')])
    expect((await board.requestApi('/workspaces', { path })).status).toBe(400);
  await board.requestApi('/workspaces', { path: other });
  const [first, second] = await board.listWorkspaces();
  expect([second.root, second.colour === first.colour]).toEqual([other, false]);
  await board.requestApi(`/workspaces/${second.id}`, undefined, 'DELETE');
  expect(await board.listWorkspaces()).toHaveLength(1);
  expect(existsSync(join(other, 'README.md'))).toBe(true);
});

test("the assistant's agent is stopped when the request is aborted, and can reply without tickets", async () => {
  const question = { chat: 'c'.repeat(12), turns: [{ from: 'developer', text: 'What next?' }], current: [] };
  testEnv.agent.on('draft', hangForever);
  const abortController = new AbortController();
  const request = {
    method: 'POST',
    headers: board.headers,
    body: JSON.stringify(question),
    signal: abortController.signal,
  };
  await fetch(`${board.origin}/api/workspaces/${(await board.getWorkspace()).id}/chat`, request);
  const call = await waitUntil(() => testEnv.agent.getCalls('draft')[0]);
  abortController.abort();
  await waitUntil(() => !call.alive);

  testEnv.agent.on('draft', () => ({ reply: 'T-1, since T-2 waits for it.' }));
  expect((await board.requestWorkspaceApi('chat', question)).body).toMatchObject({
    reply: 'T-1, since T-2 waits for it.',
    tickets: [],
  });
});

test('the board exits with 2 when started by an agent or on a port in use', async () => {
  expect(
    (await testEnv.startCli(['board', '--port', '0'], { env: { [PROCESS_MARKER_VARIABLE]: 'x' } }).done).code,
  ).toBe(2);
  expect((await testEnv.expectExit(2, 'board', '--port', new URL(board.url).port)).stderr).toContain('--port');
});

// The BROWSER variable selects the browser only on Linux.
(process.platform === 'linux' ? testWithTool('tmux', hasTmux) : test.skip)(
  'the browser receives a private redirect file instead of the token',
  async () => {
    const [BROWSER, argumentsFile] = [join(testEnv.dir, 'browser'), join(testEnv.dir, 'given')];
    testEnv.write(BROWSER, `#!/bin/sh\necho "$@" > ${argumentsFile}\n`, 0o755);
    const terminal = startInTerminal(testEnv, ['board', '--port', '0'], { BROWSER });
    try {
      const file = await waitUntil(() => existsSync(argumentsFile) && testEnv.read(argumentsFile).trim());
      expect(statSync(file).mode & 0o777).toBe(0o600);
      const workspace = await findWorkspace(testEnv.root, testEnv.env);
      expect(listFormanDirectories(testEnv.env, workspace)).toContain(dirname(file));
      expect((await fetch(String(/url=([^"]+)/.exec(testEnv.read(file))?.[1]))).status).toBe(200);
      expect(existsSync(file)).toBe(false);
    } finally {
      terminal.sendKeys('C-c');
      await terminal.waitForExit();
    }
  },
);

test('read requests start no engine, and SIGINT exits with only the URL on stdout', async () => {
  expect((await testEnv.runJson('status')).engine).toMatchObject({ server_pid: null, worker_pid: null });
  board.command.child.kill('SIGINT');
  expect(await board.command.done).toMatchObject({ code: 0, stdout: `${board.url}\n` });
});
