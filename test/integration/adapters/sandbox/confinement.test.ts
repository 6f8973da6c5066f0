import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  utimesSync,
} from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { execa } from 'execa';
import which from 'which';
import { getTerminationSignal } from '../../../../src/adapters/process/exit-status.js';
import { stopMarkedProcesses } from '../../../../src/adapters/process/process-marker.js';
import { detectSandboxSupport } from '../../../../src/adapters/sandbox/sandbox-support.js';
import { waitForProcessExit } from '../../../support/processes.js';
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

const SECRET = 'made-up-secret-value';
const PRINT_NAMESPACE = 'readlink /proc/self/ns/net';

function countProcesses(networkNamespace: string) {
  return readdirSync('/proc').filter((pid) => {
    try {
      return readlinkSync(`/proc/${pid}/ns/net`) === networkNamespace;
    } catch {
      return false;
    }
  }).length;
}

test('a disabled sandbox restricts nothing', async () => {
  const { open, home } = await createSandboxFixture();
  const { sandbox, run } = await open({ enabled: false });
  await run('touch ~/created');
  expect([sandbox.isConfined, existsSync(join(home, 'created'))]).toEqual([false, true]);
});

describeWithBubblewrap('files', () => {
  test('the longest rule applies, and a write to a hidden or readable directory fails', async () => {
    const { open, home, worktree } = await createSandboxFixture();
    writeTestFile(join(home, 'private'), SECRET);
    writeTestFile(join(home, "it's [shared]/file"), 'shared');
    mkdirSync(join(home, "it's [shared]/output"));
    const { run } = await open({ readable: ["~/it's [shared]", '~/absent'], writable: ["~/it's [shared]/output"] });
    const output = await run('cat ~/private ~/it*/file; touch ~/new ~/it*/file .git ~/it*/output/. created');
    expect(output).toContain('shared');
    expect(output).not.toContain(SECRET);
    expect(output.match(/Read-only file system/g)).toHaveLength(3);
    expect(readdirSync(worktree).sort()).toEqual(['.git', 'created']);
    expect(existsSync(join(home, 'absent'))).toBe(false);
    expect(await run('touch other', { isWorktreeReadOnly: true })).toContain('Read-only file system');
  });

  test('a symlink in a hidden directory leads to its readable target', async () => {
    const { open, home } = await createSandboxFixture();
    writeTestFile(join(home, 'dotfiles/toolrc'), 'linked');
    symlinkSync('dotfiles/toolrc', join(home, '.toolrc'));
    expect(await (await open({ readable: ['~/.toolrc'] })).run('cat ~/.toolrc')).toBe('linked');
  });

  test('a hidden file in a writable directory is empty, cannot be moved, and is not recreated', async () => {
    const { open, home } = await createSandboxFixture();
    const path = join(home, '.docker/config.json');
    writeTestFile(path, SECRET);
    const { wrapShell, spawnShell } = await open({ writable: ['~'] });
    const shell = await wrapShell();
    const { all } = await spawnShell(shell, 'mv ~/.docker ~/moved; cat ~/.docker/config.json');
    expect(all).not.toContain(SECRET);
    expect(readFileSync(path, 'utf8')).toBe(SECRET);
    rmSync(join(home, '.docker'), { recursive: true });
    expect((await spawnShell(shell, 'true')).exitCode).toBe(0);
    expect(existsSync(join(home, '.docker'))).toBe(false);
  });

  test('temporary files are shared within a sandbox only, and `close` deletes them', async () => {
    const { open, workspace } = await createSandboxFixture();
    const [first, second] = [await open(), await open()];
    const list = 'cat /tmp/sandbox-file /var/tmp/sandbox-file 2>/dev/null';
    await first.run(
      'echo a > "$TMPDIR/sandbox-file"; echo b > /var/tmp/sandbox-file; mkdir -p /tmp/d/e; chmod 0 /tmp/d',
    );
    expect([await first.run(list), await second.run(list)]).toEqual(['a\nb', '']);
    expect(existsSync('/tmp/sandbox-file')).toBe(false);
    await Promise.all([first.sandbox.close(), second.sandbox.close()]);
    expect(readdirSync(join(workspace.home, 'sandboxes'))).toEqual([]);
    await expect(first.wrapShell()).rejects.toThrow('is closed');
  });

  test("a program's own Unix sockets work, and the host's only with `unixSockets`", async () => {
    const { open, home } = await createSandboxFixture();
    const paths = [join(home, 'shared/socket'), join(home, 'socket')];
    mkdirSync(join(home, 'shared'));
    for (const path of paths)
      await startServer(
        createServer((socket) => socket.end('host\n')),
        { path },
      );
    const connectToAll = paths.map((path) => buildConnectCommand({ path })).join(';');
    const { run, startBackground, sandbox } = await open({ readable: ['~/shared'] });
    expect(await run(connectToAll)).toMatch(/^E[A-Z]+\nENOENT$/);
    expect(sandbox.describeDenials(`connect ECONNREFUSED '${paths[0]}'`)).toContain('sandbox.unixSockets');
    await startBackground(`node -e 'net.createServer((socket) => socket.end("own")).listen("/tmp/own")'`);
    await waitUntil(async () => (await run(buildConnectCommand({ path: '/tmp/own' }))) === 'own');
    expect(await (await open({ readable: ['~/shared'], unixSockets: true })).run(connectToAll)).toBe('host\nhost');
  });

  test('`describeDenials` names the setting for a hidden or read-only path, and ignores other errors', async () => {
    const { open, home } = await createSandboxFixture();
    writeTestFile(join(home, 'data/file'), '');
    const { run, sandbox } = await open();
    const output = await run('cat ~/data/file; mkdir ~/output; cat ~/absent absent; absent-program; touch .git');
    expect(sandbox.describeDenials(output)?.split('\n')).toEqual([
      expect.stringContaining(`add "${home}/data/file" to sandbox.readable`),
      expect.stringContaining(`add "${home}/output" to sandbox.writable`),
    ]);
    expect(sandbox.describeDenials(`Compiled '${home}/data/file'\n/usr/bin/env: absent: No such file`)).toBeNull();
    const manyErrors = Array.from({ length: 500 }, (_, index) => `EROFS: open '/opt/${index}'`).join('\n');
    expect(sandbox.describeDenials(manyErrors)?.split('\n')).toHaveLength(9);
  });
});

describeWithBubblewrap('processes', () => {
  test('the wrapped command is reusable, and passes stdio, exit codes and signals through', async () => {
    const { wrapShell, spawnShell } = await (await createSandboxFixture()).open();
    const shell = await wrapShell();
    expect(await spawnShell(shell, `echo "$(cat)" '$x'; echo "a'b" >&2; exit 7`, 'typed')).toMatchObject({
      stdout: 'typed $x',
      stderr: "a'b",
      exitCode: 7,
    });
    const killed = spawnShell(shell, 'kill -9 $$');
    await killed;
    expect(getTerminationSignal(killed)).toBe('SIGKILL');

    const child = spawnShell(shell, 'trap "echo terminated; exit" TERM; echo ready; while :; do sleep 0.1; done');
    await once(child.stdout, 'data');
    process.kill(-Number(child.pid), 'SIGTERM');
    expect((await child).stdout).toBe('ready\nterminated');
  });

  test('a command sees only its own processes, has no capabilities, and can nest bubblewrap', async () => {
    const { run } = await (await createSandboxFixture()).open();
    const capabilities = process.getuid?.() === 0 ? '0000000080000000' : '0000000000000000';
    expect(
      await run('echo $$; grep CapEff /proc/self/status; bwrap --unshare-all --ro-bind / / --dev /dev echo nested'),
    ).toBe(`2\nCapEff:\t${capabilities}\nnested`);
  });

  test('the kernel keyring, terminal injection and VM sockets are denied', async () => {
    const { run } = await (await createSandboxFixture()).open();
    const [keyctl, TIOCSTI, AF_VSOCK] = [process.arch === 'x64' ? 250 : 219, 0x5412, 40];
    const calls = [`syscall(${keyctl}, 0, -1, 0)`, `ioctl(STDIN, ${TIOCSTI}, $text)`, `socket(S, ${AF_VSOCK}, 1, 0)`];
    const output = await run(`perl -le '${calls.map((call) => `$! = 0; ${call}; print $!;`).join(' ')}'`);
    expect(output.split('\n')).toEqual(calls.map(() => 'Operation not permitted'));
  });

  test('the environment neither appears in the arguments nor affects the programs outside', async () => {
    const fixture = await createSandboxFixture({ LD_PRELOAD: '/absent.so', 'dotted.name': SECRET, PLAIN: SECRET });
    const { worktree, env, open } = fixture;
    for (const name of ['bwrap', 'nsenter', 'ip'])
      writeTestFile(join(worktree, 'bin', name), '#!/bin/sh\nexit 1', 0o755);
    env.PATH = `${worktree}/bin:${env.PATH}`;
    const { sandbox, spawnShell } = await open();
    const command = await sandbox.wrap({ argv: ['env'], env });
    expect(command.argv.join()).not.toContain(SECRET);
    const { stdout, stderr } = await spawnShell(command, '--');
    expect(stdout.split('\n')).toEqual(
      expect.arrayContaining(['LD_PRELOAD=/absent.so', `dotted.name=${SECRET}`, `PLAIN=${SECRET}`]),
    );
    expect(stderr.match(/absent\.so/g)).toHaveLength(1);
  });

  test('a detached process without the marker lives until its marker is stopped or the sandbox closes', async () => {
    const { open, marker } = await createSandboxFixture();
    const { run, startBackground, sandbox } = await open();
    const namespace = await run(PRINT_NAMESPACE);
    const script = `setsid env -i sh -c 'trap "" TERM; touch /tmp/started; exec sleep 600'`;
    const startSleeper = async () => {
      await startBackground(script);
      await waitUntil(async () => (await run('rm /tmp/started')) === '');
      expect(countProcesses(namespace)).toBeGreaterThan(2);
    };
    await startSleeper();
    await stopMarkedProcesses(marker);
    await waitUntil(() => countProcesses(namespace) === 1);
    await startSleeper();
    await sandbox.close();
    await waitUntil(() => countProcesses(namespace) <= 1);
  });

  test("a closed sandbox's network namespace is reused, unless a process remains in it", async () => {
    const { open } = await createSandboxFixture();
    const first = await open();
    const namespace = await first.run(`touch /tmp/first; ${PRINT_NAMESPACE}`);
    await waitUntil(() => countProcesses(namespace) === 1);
    await first.sandbox.close();
    const second = await open();
    expect(await second.run(`test -e /tmp/first || ${PRINT_NAMESPACE}`)).toBe(namespace);

    // Without its variables, `close` cannot find this process.
    const { argv } = await second.wrapShell();
    const survivor = second.spawnShell({ argv, env: { PATH: process.env.PATH ?? '' } }, 'touch /tmp/started; sleep 60');
    addCleanup(() => survivor.pid && process.kill(-survivor.pid, 'SIGKILL'));
    await waitUntil(async () => (await second.run('rm /tmp/started')) === '');
    await second.sandbox.close();
    expect(await (await open()).run(PRINT_NAMESPACE)).not.toBe(namespace);
  });

  test('the holder exits with a killed owner, and the next sandbox deletes its files', async () => {
    const { open, env, root, worktree, workspace } = await createSandboxFixture();
    const script = `
      import { execFileSync } from 'node:child_process';
      import { openSandbox } from './src/adapters/sandbox/open-sandbox.ts';
      import { loadConfig } from './src/config/config.ts';
      const { env, root, ...options } = ${JSON.stringify({ env, root, worktree, workspace })};
      const sandbox = await openSandbox({ config: loadConfig(env, root), ...options });
      const command = await sandbox.wrap({ argv: ${JSON.stringify(PRINT_NAMESPACE.split(' '))}, env });
      execFileSync(command.argv[0], command.argv.slice(1), { env: command.env, stdio: 'inherit' });
      process.kill(process.pid, 'SIGKILL');`;
    const { stdout } = await execa('node', ['--import', 'tsx', '--input-type=module', '-e', script], { reject: false });
    expect(stdout).toMatch(/^net:/);
    const directory = join(workspace.home, 'sandboxes');
    expect(readdirSync(directory)).toHaveLength(2);
    await waitUntil(() => countProcesses(stdout) === 0);
    // As left by a kill between the deletion of a directory and of its lock.
    writeTestFile(join(directory, '0123456789ab.lock'), '');
    utimesSync(join(directory, '0123456789ab.lock'), 0, 0);
    const { run, sandbox } = await open();
    await run('true');
    await sandbox.close();
    expect(readdirSync(directory)).toEqual([]);
  });

  test('the holder exits with an owner that is killed before it acknowledges a socket', async () => {
    const script = `
      import { startNamespaceHolder } from './src/adapters/sandbox/linux/namespace-holder.ts';
      const holder = await startNamespaceHolder({ bwrap: ${JSON.stringify(which.sync('bwrap'))} }, null);
      for (const port of [8001, 8002]) void holder.bind('127.0.0.1', port);
      console.log(holder.pid);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500);
      process.kill(process.pid, 'SIGKILL');`;
    const { stdout } = await execa('node', ['--import', 'tsx', '--input-type=module', '-e', script], { reject: false });
    expect(stdout).toMatch(/^\d+$/);
    await waitForProcessExit(Number(stdout));
  });

  test('without bubblewrap `wrap` fails with the remedy, and a later installation is detected', async () => {
    const { open, base, env } = await createSandboxFixture();
    const PATH = join(base, 'bin');
    mkdirSync(PATH);
    symlinkSync(which.sync('git'), join(PATH, 'git'));
    env.PATH = PATH;
    await expect((await open()).wrapShell()).rejects.toThrow('bwrap cannot be found. Install bubblewrap');
    writeTestFile(join(PATH, 'bwrap'), '#!/bin/sh\necho no namespaces >&2; exit 1', 0o755);
    await expect((await open()).wrapShell()).rejects.toThrow('does not work here (no namespaces)');
    rmSync(join(PATH, 'bwrap'));
    symlinkSync(which.sync('bwrap'), join(PATH, 'bwrap'));
    expect(await detectSandboxSupport({ PATH })).toEqual({ isSupported: true });
  });
});
