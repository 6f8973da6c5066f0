import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import type { AddressInfo, ListenOptions, Server } from 'node:net';
import { join } from 'node:path';
import { describe } from '@jest/globals';
import { execa } from 'execa';
import { openSandbox } from '../../../../src/adapters/sandbox/open-sandbox.js';
import type { Sandbox, SandboxAccess } from '../../../../src/adapters/sandbox/sandbox.js';
import { findWorkspace } from '../../../../src/adapters/storage/workspace.js';
import { loadConfig } from '../../../../src/config/config.js';
import type { Settings } from '../../../../src/config/schema.js';
import { describeWithTool } from '../../../support/required-tools.js';
import { HAS_SANDBOX } from '../../../support/sandbox.js';
import { runGit } from '../agent/session-fixture.js';

export const describeWithBubblewrap =
  process.platform === 'linux' ? describeWithTool('bubblewrap', HAS_SANDBOX) : describe.skip;

const cleanups: (() => unknown)[] = [];

export const addCleanup = (cleanup: () => unknown) => void cleanups.push(cleanup);

export async function runCleanups() {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
}

/** Starts `server`, closes it after the test, and returns its port. */
export async function startServer(server: Server, options: ListenOptions = { host: '127.0.0.1', port: 0 }) {
  await once(server.listen(options), 'listening');
  addCleanup(() => server.close());
  return (server.address() as AddressInfo).port;
}

/** Returns a command that prints what the server at `target` sends, or the error code. */
export const buildConnectCommand = (target: { path: string } | { host: string; port: number }) =>
  `node -e 'net.connect(${JSON.stringify(target)}).on("error", (error) => console.log(error.code)).pipe(process.stdout)'`;

/** Creates a home directory with a checkout and a worktree. Its path contains a space and is inside /tmp. */
export async function createSandboxFixture(variables: Record<string, string> = {}) {
  const base = realpathSync(mkdtempSync('/tmp/forman sandbox-'));
  addCleanup(() => rmSync(base, { recursive: true, force: true }));
  const home = join(base, 'home');
  const [root, worktree] = [join(home, 'checkout'), join(home, 'worktree')];
  mkdirSync(root, { recursive: true });
  runGit(root, 'init');
  runGit(root, 'commit', '--allow-empty', '-m', 'Start');
  runGit(root, 'worktree', 'add', '--detach', worktree);
  const marker = `${randomUUID()}.`;
  const env = { PATH: process.env.PATH ?? '', HOME: home, FORMAN_MARK: marker, ...variables };
  const workspace = await findWorkspace(root, env);

  async function open(settings: Partial<Settings['sandbox']> = {}) {
    const config = loadConfig(env, root);
    config.settings = { ...config.settings, sandbox: { ...config.settings.sandbox, ...settings } };
    const sandbox: Sandbox = await openSandbox({ config, workspace, worktree });
    addCleanup(() => sandbox.close());
    const wrapShell = (access?: SandboxAccess) => sandbox.wrap({ argv: ['sh', '-c'], env }, access);
    const spawnShell = (shell: { argv: string[]; env: Record<string, string> }, script: string, input = '') =>
      execa(shell.argv[0] ?? '', [...shell.argv.slice(1), script], {
        ...{ cwd: worktree, env: shell.env, extendEnv: false, detached: true },
        ...({ input, all: true, reject: false } as const),
      });
    async function run(script: string, access?: SandboxAccess) {
      const shell = await wrapShell(access);
      return (await spawnShell(shell, script).finally(shell.release)).all;
    }
    /** Runs `script` in the background, and returns when its launcher has exited. */
    async function startBackground(script: string) {
      const shell = await wrapShell();
      await once(spawnShell(shell, `${script} >/dev/null 2>&1 &`), 'exit');
      shell.release();
    }
    return { sandbox, wrapShell, spawnShell, run, startBackground };
  }
  return { base, home, root, worktree, workspace, env, marker, open };
}
