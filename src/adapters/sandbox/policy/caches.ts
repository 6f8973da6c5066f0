import { mkdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { type Environment, getCacheDirectory } from '../../../config/paths.js';
import { executeProcess } from '../../process/execute.js';
import { writeText } from '../../storage/files.js';
import type { Workspace } from '../../storage/workspace.js';
import { listEntries, readSmallFile, tryStat } from './file-system.js';

/** `gc` deletes a clone's package caches above this size. */
const MAX_CACHE_BYTES = 2 * 1024 ** 3;
/** The file that holds the path of the git directory to which the caches belong. */
const OWNER_FILE = 'repository';

const getParentDirectory = (env: Environment): string => join(getCacheDirectory(env), 'sandbox');
const getCacheRoot = (env: Environment, workspace: Workspace): string =>
  join(getParentDirectory(env), basename(workspace.dir));

const runProgram = (program: string, ...args: string[]) =>
  executeProcess({ program, args, cwd: '/', env: { PATH: process.env.PATH }, timeoutMs: 600_000 });

/** Uses `chmod` because Go's module cache is read-only. Neither program follows a symlink inside `directory`. */
async function removeDirectory(directory: string): Promise<void> {
  await runProgram('chmod', '-R', 'u+rwX', directory);
  await runProgram('rm', '-rf', directory);
}

async function removeOrphanedCaches(env: Environment): Promise<void> {
  for (const { name } of listEntries(getParentDirectory(env))) {
    const directory = join(getParentDirectory(env), name);
    const gitDir = readSmallFile(join(directory, OWNER_FILE));
    if (gitDir && !tryStat(gitDir)) await removeDirectory(directory);
  }
}

/** Creates and returns the directory for the package caches and configuration copies of this clone. */
export async function prepareCacheRoot(env: Environment, workspace: Workspace): Promise<string> {
  const root = getCacheRoot(env, workspace);
  if (tryStat(join(root, OWNER_FILE))) return root;
  mkdirSync(root, { recursive: true, mode: 0o700 });
  writeText(join(root, OWNER_FILE), workspace.gitDir);
  await removeOrphanedCaches(env);
  return root;
}

/**
 * Deletes the caches of deleted clones, and this clone's if they exceed `maxBytes`. This clone's are kept while it has
 * a worktree, whose dependencies can be links into them.
 */
export async function trimSandboxCaches(
  env: Environment,
  workspace: Workspace,
  maxBytes = MAX_CACHE_BYTES,
): Promise<void> {
  await removeOrphanedCaches(env);
  const root = getCacheRoot(env, workspace);
  const hasWorktree = listEntries(join(workspace.dir, 'worktrees')).some(
    (entry) => entry.isDirectory() && /^\d+$/.test(entry.name),
  );
  if (hasWorktree || !tryStat(root)) return;
  const kilobytes = Number.parseInt((await runProgram('du', '-sk', root)).stdout, 10);
  if (kilobytes * 1024 > maxBytes) await removeDirectory(root);
}

/** The subdirectory of the cache for each variable. Tools that follow XDG_CACHE_HOME on every platform need none. */
export const CACHE_VARIABLES: Record<string, string> = {
  npm_config_cache: 'npm',
  npm_package_config_node_gyp_devdir: 'node-gyp',
  COREPACK_HOME: 'corepack',
  YARN_GLOBAL_FOLDER: 'yarn-global',
  PNPM_HOME: 'pnpm-home',
  pnpm_config_store_dir: 'pnpm-store',
  BUN_INSTALL_CACHE_DIR: 'bun',
  DENO_DIR: 'deno',
  PIP_CACHE_DIR: 'pip',
  UV_CACHE_DIR: 'uv',
  UV_TOOL_DIR: 'uv-tools',
  POETRY_CACHE_DIR: 'pypoetry',
  VIRTUALENV_OVERRIDE_APP_DATA: 'virtualenv',
  WORKON_HOME: 'virtualenvs',
  PRE_COMMIT_HOME: 'pre-commit',
  CONDA_PKGS_DIRS: 'conda',
  CARGO_INSTALL_ROOT: 'cargo-install',
  GOPATH: 'go',
  GOMODCACHE: 'go/pkg/mod',
  GOCACHE: 'go-build',
  GRADLE_USER_HOME: 'gradle',
  MAVEN_USER_HOME: 'maven',
  BUNDLE_USER_HOME: 'bundle',
  COMPOSER_CACHE_DIR: 'composer',
  NUGET_PACKAGES: 'nuget',
  DOTNET_CLI_HOME: 'dotnet',
  HEX_HOME: 'hex',
  PUB_CACHE: 'pub',
  CCACHE_DIR: 'ccache',
};
