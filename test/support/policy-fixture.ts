import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { afterEach } from '@jest/globals';
import { hasPathPrefix } from '../../src/adapters/sandbox/path-rules.js';
import { buildSandboxPolicy } from '../../src/adapters/sandbox/policy/build-policy.js';
import { buildConfinedEnv } from '../../src/adapters/sandbox/policy/confined-env.js';
import type { SandboxAccess } from '../../src/adapters/sandbox/sandbox.js';
import { findWorkspace } from '../../src/adapters/storage/workspace.js';
import { loadConfig } from '../../src/config/config.js';

const directories: string[] = [];
afterEach(() => {
  for (const directory of directories.splice(0)) rmSync(directory, { recursive: true, force: true });
});

/** Creates a home directory with the checkout `~/code/app` and a worktree. Relative paths start at the home directory. */
export async function createPolicyFixture(files: Record<string, string> = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'forman-policy-')));
  directories.push(dir);
  const home = join(dir, 'home');
  const env: Record<string, string> = { HOME: home, PATH: process.env.PATH ?? '', GIT_CONFIG_NOSYSTEM: '1' };
  const toPath = (path: string) => resolve(home, path);
  const write = (path: string, text = '') => {
    mkdirSync(dirname(toPath(path)), { recursive: true });
    writeFileSync(toPath(path), text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
  };
  const link = (path: string, target: string) => {
    mkdirSync(dirname(toPath(path)), { recursive: true });
    symlinkSync(toPath(target), toPath(path));
  };
  const root = toPath('code/app');
  const git = (...args: string[]) => execFileSync('git', args, { cwd: root, env, stdio: 'pipe' });
  const defaultFiles = {
    '.gitconfig': '[user]\nname = Test\nemail = test@example.invalid\n',
    'code/app/README.md': '',
  };
  for (const [path, text] of Object.entries({ ...defaultFiles, ...files })) write(path, text);
  git('init', '--quiet');
  git('add', '.');
  git('commit', '--quiet', '--message=Start');
  const workspace = await findWorkspace(root, env);
  const worktree = join(workspace.dir, 'worktrees', '1');
  git('worktree', 'add', '--quiet', '--detach', worktree);
  const temporaryDirectory = join(workspace.dir, 'tmp');
  mkdirSync(temporaryDirectory);

  async function buildPolicy(settings: object = {}, access: SandboxAccess = {}, cwd = worktree) {
    const defaults = loadConfig(env, root);
    const { passEnv = [], ...sandbox }: { passEnv?: string[] } = settings;
    const config = {
      ...defaults,
      settings: { ...defaults.settings, passEnv, sandbox: { ...defaults.settings.sandbox, ...sandbox } },
    };
    const policy = await buildSandboxPolicy({
      config,
      workspace,
      worktree: cwd,
      temporaryDirectory,
      env: buildConfinedEnv(config),
      access,
    });
    const getAccess = (path: string) =>
      policy.rules.findLast((rule) => hasPathPrefix(realpathSync(toPath(path)), rule.path))?.access ?? 'read';
    return {
      ...policy,
      getAccess,
      listVisible: (paths: string[]) => paths.filter((path) => getAccess(path) !== 'hidden'),
    };
  }
  return { dir, home, root, env, workspace, worktree, toPath, write, link, git, buildPolicy };
}

/** Returns empty files at `paths`. */
export const toEmptyFiles = (paths: string[]) => Object.fromEntries(paths.map((path) => [path, '']));
