import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { waitUntil } from '../../../support/wait.js';
import { writeTestFile } from '../agent/session-fixture.js';
import {
  addCleanup,
  buildConnectCommand,
  createSandboxFixture,
  describeWithBubblewrap,
  runCleanups,
  startServer,
} from './sandbox-fixture.js';

afterEach(runCleanups);

const createGreeter = () => createServer((socket) => socket.end('hello\n'));
const connectTo = (port: number, host = '127.0.0.1') => buildConnectCommand({ host, port });
const CURL = "curl -sS --noproxy ''";

describeWithBubblewrap('loopback', () => {
  test("the commands of one sandbox share ports, which other sandboxes and the host's do not", async () => {
    const { open } = await createSandboxFixture();
    const port = await startServer(createGreeter());
    const [first, second] = [await open(), await open()];
    await first.startBackground(`node -e 'net.createServer((socket) => socket.end("own")).listen(${port})'`);
    await waitUntil(async () => (await first.run(connectTo(port))) === 'own');
    expect(await second.run(connectTo(port))).toBe('ECONNREFUSED');
    expect(second.sandbox.describeDenials(`connect ECONNREFUSED 127.0.0.1:${port}`)).toContain(
      `add "localhost:${port}" to sandbox.hosts`,
    );
    expect(second.sandbox.describeDenials('connect ECONNREFUSED 127.0.0.1:1')).toBeNull();
  });

  test('a granted port is forwarded until `release`, also after the client has half-closed', async () => {
    const { run } = await (await createSandboxFixture()).open();
    const port = await startServer(
      createServer({ allowHalfOpen: true }, (socket) => socket.resume().on('end', () => socket.end('answer'))),
    );
    const script = `node -e 'net.connect(${port}, "localhost").end("question").pipe(process.stdout)'`;
    expect(await run(script, { hosts: [`http://127.0.0.1:${port}/v1`] })).toBe('answer');
    expect(await run(connectTo(port))).toBe('ECONNREFUSED');
  });

  test('a later sandbox has neither the forwarded ports nor the allowed hosts of a closed one', async () => {
    const port = await startServer(createGreeter());
    const { open } = await createSandboxFixture();
    const first = await open({ hosts: [`localhost:${port}`] });
    expect(await first.run(connectTo(port))).toBe('hello');
    await first.sandbox.close();
    const second = await open();
    expect(await second.run(connectTo(port))).toBe('ECONNREFUSED');
    expect(await second.run(`${CURL} http://localhost:${port}`)).toContain(`add "localhost:${port}" to sandbox.hosts`);
    expect(first.sandbox.describeDenials('')).toBeNull();
  });

  test('an offline command reaches neither a listed port nor the proxy', async () => {
    const port = await startServer(createGreeter());
    const { run } = await (await createSandboxFixture()).open({ hosts: [`localhost:${port}`] });
    const script = `${connectTo(port)}; ${CURL} -s http://localhost:${port} 2>/dev/null; echo $?`;
    expect(await run(script, { isOffline: true })).toBe('ECONNREFUSED\n7');
    expect(await run(connectTo(port))).toBe('hello');
  });

  test("a listed port is denied if it is forman's, also if it became so after the grant", async () => {
    const { open, workspace } = await createSandboxFixture();
    let connectionCount = 0;
    const port = await startServer(createGreeter().on('connection', () => connectionCount++));
    const { wrapShell, spawnShell } = await open({ hosts: [`localhost:${port}`] });
    const shell = await wrapShell();
    writeTestFile(join(workspace.dir, 'worker.json'), JSON.stringify({ desk: { port } }));
    const { all } = await spawnShell(shell, `${connectTo(port)}; ${CURL} http://localhost:${port}`);
    expect(all).toContain('The sandbox denied');
    expect(connectionCount).toBe(0);
  });

  test("a bare `localhost` forwards the host's ports, also later ones, but never forman's", async () => {
    const { open, base, workspace } = await createSandboxFixture();
    const [port, rpcPort] = [await startServer(createGreeter()), await startServer(createGreeter())];
    writeTestFile(join(workspace.dir, 'worker.json'), JSON.stringify({ desk: { port: rpcPort } }));
    const boardSource = "require('net').createServer().listen(0, function () { console.log(this.address().port); });";
    writeTestFile(join(base, 'forman.cjs'), boardSource);
    const board = execa('node', [join(base, 'forman.cjs'), 'board'], { reject: false });
    addCleanup(() => board.kill());
    const boardPort = Number(await once(board.stdout, 'data'));

    const { wrapShell, spawnShell } = await open({ hosts: ['localhost'] });
    const shell = await wrapShell();
    const run = async (script: string) => (await spawnShell(shell, script)).all;
    expect(await run([port, rpcPort, boardPort].map((each) => connectTo(each)).join(';'))).toBe(
      'hello\nECONNREFUSED\nECONNREFUSED',
    );
    expect(await run(`${CURL} http://localhost:${rpcPort}`)).toContain('The sandbox denied');
    const laterPort = await startServer(createGreeter());
    await waitUntil(async () => (await run(connectTo(laterPort))) === 'hello');
  });
});

describeWithBubblewrap('proxy', () => {
  test('a listed address is reachable by HTTP, CONNECT and raw TCP, and another port gets a 403', async () => {
    const server = createHttpServer((_, response) => response.end('page\n'));
    const port = await startServer(server, { host: '127.0.0.2', port: 0 });
    const otherPort = await startServer(createGreeter(), { host: '127.0.0.2', port: 0 });
    const { run, sandbox } = await (await createSandboxFixture()).open({ hosts: [`127.0.0.2:${port}`] });
    const url = `http://127.0.0.2:${port}`;
    expect(await run(`${CURL} ${url}; ${CURL} -p ${url}; curl -sS --noproxy '*' ${url}`)).toBe('page\npage\npage');
    expect(sandbox.describeDenials('')).toBeNull();

    const denial = `add "127.0.0.2:${otherPort}" to sandbox.hosts`;
    expect(await run(`${CURL} -w '%{http_code}' http://127.0.0.2:${otherPort}`)).toContain(`${denial}.\n403`);
    expect(sandbox.describeDenials('')).toContain(denial);
    expect(sandbox.describeDenials('')).toBeNull();
  });

  test("allowed requests go through the user's proxy, whose password stays outside", async () => {
    const requests: string[] = [];
    const upstream = createHttpServer(({ url, headers }, response) => {
      requests.push(`${url} ${headers['proxy-authorization']}`);
      response.end();
    }).on('connect', ({ url, headers }, socket) => {
      requests.push(`${url} ${headers['proxy-authorization']}`);
      socket.end('HTTP/1.1 200 OK\r\n\r\n');
    });
    const proxyUrl = `http://user:made-up-password@127.0.0.1:${await startServer(upstream)}`;
    const { open } = await createSandboxFixture({ http_proxy: proxyUrl, HTTPS_PROXY: proxyUrl });
    const { run, sandbox } = await open({ hosts: ['*.Allowed.test'] });
    const urls = 'http://a.allowed.test/path https://b.allowed.test https://allowed.test https://denied.test';
    expect(await run(`env; cat /proc/1/environ; curl -s ${urls}`)).not.toContain('made-up-password');
    const authorization = `Basic ${btoa('user:made-up-password')}`;
    expect(requests).toEqual([`http://a.allowed.test/path ${authorization}`, `b.allowed.test:443 ${authorization}`]);
    expect(sandbox.describeDenials('')).toMatch(/"allowed\.test".*\n.*"denied\.test"/);
  });

  test('a listed name resolves inside the sandbox, for programs without proxy support', async () => {
    const { run } = await (await createSandboxFixture()).open({ hosts: ['database.test:5432'] });
    expect(await run('getent hosts database.test')).toMatch(/^127\.77\./);
  });
});
