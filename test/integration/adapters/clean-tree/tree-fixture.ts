import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type CleanTree, leaseCleanTree, warmCleanTree } from '../../../../src/adapters/clean-tree/lease-clean-tree.js';
import { openCheckTreePool } from '../../../../src/adapters/clean-tree/tree-pool.js';
import { PROCESS_MARKER_VARIABLE } from '../../../../src/adapters/process/process-marker.js';
import { buildConfinedEnv } from '../../../../src/adapters/sandbox/policy/confined-env.js';
import { findWorkspace } from '../../../../src/adapters/storage/workspace.js';
import { loadConfig } from '../../../../src/config/config.js';
import { HAS_SANDBOX } from '../../../support/sandbox.js';
import { createRepositoryFixture } from '../git/repository-fixture.js';

export const SECRET = 'copied-secret-0123456789';

interface TreeFixtureOptions {
  setup?: string;
  copyFiles?: string[];
  isSandboxEnabled?: boolean;
  env?: Record<string, string>;
}

/** Creates a repository with `files` and a pool of check trees, whose commands run in the real sandbox if there is one. */
export async function createTreeFixture(files: Record<string, string> = {}, options: TreeFixtureOptions = {}) {
  const repository = createRepositoryFixture();
  const { git, root, tempDirectory, warnings } = repository;
  const ambient = { ...repository.env, FORMAN_HOME: join(tempDirectory, 'state'), ...options.env };
  const config = loadConfig(ambient, root);
  const { setup = '', copyFiles = [], isSandboxEnabled = HAS_SANDBOX } = options;
  config.settings = {
    ...config.settings,
    copyFiles,
    hooks: { ...config.settings.hooks, setup },
    sandbox: { ...config.settings.sandbox, enabled: isSandboxEnabled },
  };
  const workspace = await findWorkspace(root, ambient);
  const poolDirectory = join(workspace.dir, 'worktrees', 'checks');
  const warn = (error: unknown) => warnings.push(error);
  let pool = await openCheckTreePool(poolDirectory, warn);
  let [setupCount, leaseCount] = [0, 0];

  const buildOptions = (signal = new AbortController().signal) => ({
    git,
    pool,
    workspace,
    config,
    signal,
    warn,
    env: { ...buildConfinedEnv(config), [PROCESS_MARKER_VARIABLE]: `${tempDirectory}.${++leaseCount}.` },
    variables: {},
    redact: (text: string) => text,
    getSecrets: () => [SECRET],
    log: () => setupCount++,
  });
  const withTree = <T>(commit: string, body: (tree: CleanTree) => Promise<T>, signal?: AbortSignal) =>
    leaseCleanTree(buildOptions(signal), commit, body);

  function commitFiles(changedFiles: Record<string, string>) {
    for (const [path, text] of Object.entries(changedFiles)) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), text);
    }
    return repository.runShell('git add -A; git commit -qm Change --allow-empty; git rev-parse HEAD');
  }

  return {
    ...repository,
    config,
    workspace,
    poolDirectory,
    start: commitFiles(files),
    commitFiles,
    withTree,
    getPool: () => pool,
    getSetupCount: () => setupCount,
    prewarm: (commit: string) =>
      pool.prewarm((prewarmPool) => warmCleanTree({ ...buildOptions(), pool: prewarmPool }, commit)),
    async restartWorker() {
      pool = await openCheckTreePool(poolDirectory, warn);
    },
    /** Returns the output of `script` in a clean tree of `commit`. Throws if it or the set-up fails. */
    runCheck: (commit: string, script: string) => withTree(commit, (tree) => runScript(tree, script)),
  };
}

export async function runScript(tree: CleanTree, script: string) {
  const { passed, output } = tree.setupFailure ?? (await tree.runCommand(`set -e\n${script}`));
  if (!passed) throw new Error(output);
  return output;
}
