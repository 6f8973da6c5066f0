import { randomBytes } from 'node:crypto';
import { mkdirSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { getCheckTreesDirectory } from '../../adapters/clean-tree/layout.js';
import { type CheckTreePool, openCheckTreePool } from '../../adapters/clean-tree/tree-pool.js';
import type { CodeHostAccess } from '../../adapters/forge/code-host.js';
import { openRepositoryCodeHost } from '../../adapters/forge/open-for-repository.js';
import { readSignOff } from '../../adapters/git/conventions.js';
import { createGit, type Git } from '../../adapters/git/git.js';
import { removeStaleRefLocks } from '../../adapters/git/refs.js';
import { readUserGitConfig, type UserGitConfig } from '../../adapters/git/repository.js';
import {
  REMOTE_SETTING_KEYS,
  selectBaseRemote,
  selectPushRemote,
  type TicketBranch,
} from '../../adapters/git/select-remotes.js';
import { readUserConfig } from '../../adapters/git/user-config.js';
import { openWorktreePool, type WorktreePool } from '../../adapters/git/worktree-pool.js';
import type { ProcessExecutor } from '../../adapters/process/execute.js';
import { PROCESS_MARKER_VARIABLE, stopMarkedProcesses } from '../../adapters/process/process-marker.js';
import { buildConfinedEnv } from '../../adapters/sandbox/policy/confined-env.js';
import { removeAbandonedSandboxes } from '../../adapters/sandbox/sandbox-directories.js';
import { openKnownSecrets } from '../../adapters/secrets/known-secrets.js';
import { restoreIfDeleted } from '../../adapters/storage/backup/sync-backup.js';
import { assertCheckoutInPlace } from '../../adapters/storage/checkout-location.js';
import { getProcessMarkerPrefix, type Identity, type Workspace } from '../../adapters/storage/workspace.js';
import { openTracker } from '../../adapters/tracker/index.js';
import type { Tracker } from '../../adapters/tracker/tracker.js';
import { type Config, loadConfig } from '../../config/config.js';
import { buildNetworkVariables } from '../../config/network-variables.js';
import type { Environment } from '../../config/paths.js';
import { assertSettingsLoaded } from '../../config/trust/errors.js';
import { getErrorMessage } from '../../domain/errors.js';
import type { Run } from '../../domain/run/state.js';
import { createSecretRedactor } from '../../domain/secrets.js';
import type { TrackerKind } from '../../domain/ticket/ticket.js';
import { type BudgetTracker, createBudgetTracker } from '../agent-session/budget-tracker.js';
import { createKeyedMutex, type KeyedMutex } from './keyed-mutex.js';
import { createPrioritySemaphore, type PrioritySemaphore } from './priority-semaphore.js';
import { markSettingsDeleted, recheckApproval, wouldDropSettingsMidRun } from './retained-config.js';

/** State and services shared by all activities of one worker. */
export interface WorkerContext extends KeyedMutex {
  workspace: Workspace;
  identity: Identity;
  searchable: boolean;
  /** The prefix of every process marker that this worker creates. */
  processMarker: string;
  createProcessMarker(): string;
  execute: ProcessExecutor;
  worktreesDirectory: string;
  pool: WorktreePool;
  checkTrees: CheckTreePool;
  agentSlots: PrioritySemaphore;
  checkSlots: PrioritySemaphore;
  budgetTracker: BudgetTracker;
  /** This host's open runs by ticket id, as their workflows last published them. */
  openRuns: Map<string, Run>;
  /** For each active lease, the number of worktrees that its ticket expects to need. */
  worktreeDemand: Set<{ ticket: string; expectedWorktrees: number }>;
  getConfig(): Config;
  getGitSettings(git: Git): Promise<UserGitConfig>;
  /** Returns the value of the user's `Signed-off-by` trailer. */
  getSignOff(git: Git): Promise<string>;
  getTracker(kind: TrackerKind, config: Config): Promise<Tracker>;
  /** With `run`, pull requests come from the remote that has its branch, and otherwise from the default push remote. */
  getCodeHostAccess(git: Git, config: Config, run?: TicketBranch): Promise<CodeHostAccess>;
  warn(error: unknown): void;
}

export interface WorkerContextOptions {
  workspace: Workspace;
  identity: Identity;
  env: Environment;
  searchable: boolean;
  /** Returns the function that runs git processes under this worker's process marker. */
  createExecutor(marker: string): ProcessExecutor;
  warn(error: unknown): void;
}

/** Creates a single-entry cache that calls `create` when `key` changes. A rejected promise is evicted. */
function createKeyedCache<T>(): (key: unknown, create: () => Promise<T>) => Promise<T> {
  let entry: { key: string; value: Promise<T> } | undefined;
  return (key, create) => {
    if (entry?.key !== JSON.stringify(key)) {
      entry = { key: JSON.stringify(key), value: create() };
      entry.value.catch(() => {
        entry = undefined;
      });
    }
    return entry.value;
  };
}

/** Creates the context after stopping a previous worker's processes and saving its uncommitted changes. */
export async function createWorkerContext({
  workspace,
  identity,
  env,
  searchable,
  createExecutor,
  warn: writeWarning,
}: WorkerContextOptions): Promise<WorkerContext> {
  const markerPrefix = getProcessMarkerPrefix(workspace);
  await stopMarkedProcesses(markerPrefix);
  await removeAbandonedSandboxes(workspace.home);
  removeStaleRefLocks(workspace.gitDir);
  const marker = `${markerPrefix}${randomBytes(4).toString('hex')}.`;
  const executeUnchecked = createExecutor(marker);
  // After a move, git would fail for no fault of the step's, or would run in another clone.
  const execute: ProcessExecutor = async (options) => {
    assertCheckoutInPlace(workspace);
    const result = await executeUnchecked(options);
    assertCheckoutInPlace(workspace);
    return result;
  };
  let markerCount = 0;

  const openRuns = new Map<string, Run>();
  let lastValidConfig = loadConfig(env, workspace.root);
  // After `git clean`, the defaults must not apply. A deliberate deletion takes effect at the next call.
  const wereSettingsMissing = (): boolean => restoreIfDeleted(workspace, { keepDeleted: true });
  const getConfig = (): Config => {
    try {
      const config = wereSettingsMissing() ? null : loadConfig(env, workspace.root);
      assertCheckoutInPlace(workspace);
      if (!config || wereSettingsMissing()) return recheckApproval(env, workspace.root, lastValidConfig);
      if (wouldDropSettingsMidRun(lastValidConfig, config, openRuns.values()))
        return recheckApproval(env, workspace.root, markSettingsDeleted(lastValidConfig));
      lastValidConfig = config;
      return config;
    } catch {
      // An invalid config file must not fail open runs. Every CLI command reports the error.
      return recheckApproval(env, workspace.root, lastValidConfig);
    }
  };

  const getSecrets = (): string[] => openKnownSecrets(workspace.root, lastValidConfig).list();
  const warn = (error: unknown): void => writeWarning(createSecretRedactor(getSecrets)(getErrorMessage(error)));

  mkdirSync(join(workspace.dir, 'worktrees'), { recursive: true });
  const worktrees = realpathSync(join(workspace.dir, 'worktrees'));
  const poolEnv = {
    ...buildConfinedEnv(lastValidConfig),
    ...buildNetworkVariables(lastValidConfig.ambient),
    SSH_AUTH_SOCK: env.SSH_AUTH_SOCK,
    [PROCESS_MARKER_VARIABLE]: marker,
  };
  const poolGit = createGit(workspace.root, poolEnv, execute);
  const pool = await openWorktreePool({
    git: poolGit,
    directory: worktrees,
    getSecrets,
    gitDir: workspace.gitDir,
    warn,
  });

  const signOffCache = createKeyedCache<string>();
  const gitSettingsCache = createKeyedCache<UserGitConfig>();
  const codeHostsByPushRemote = new Map<string | null, ReturnType<typeof createKeyedCache<CodeHostAccess>>>();
  const trackers = new Map<TrackerKind, ReturnType<typeof createKeyedCache<Tracker>>>();
  const getGitSettings: WorkerContext['getGitSettings'] = (git) => {
    const modifiedAt = statSync(join(workspace.gitDir, 'config')).mtimeMs;
    return gitSettingsCache([modifiedAt, Math.floor(Date.now() / 5000)], () => readUserGitConfig(git, workspace));
  };

  return {
    ...createKeyedMutex(),
    workspace,
    identity,
    searchable,
    processMarker: marker,
    createProcessMarker: () => `${marker}${++markerCount}.`,
    execute,
    worktreesDirectory: worktrees,
    pool,
    checkTrees: await openCheckTreePool(getCheckTreesDirectory(worktrees), warn),
    agentSlots: createPrioritySemaphore(() => getConfig().settings.concurrency),
    checkSlots: createPrioritySemaphore(() => getConfig().settings.concurrency),
    budgetTracker: createBudgetTracker(),
    openRuns,
    worktreeDemand: new Set(),
    getConfig,
    getGitSettings,
    getSignOff: async (git) => signOffCache((await getGitSettings(git)).identityKey, () => readSignOff(git)),
    warn,
    getTracker(kind, config) {
      const trackerCache = trackers.get(kind) ?? createKeyedCache<Tracker>();
      trackers.set(kind, trackerCache);
      return trackerCache([config.values, config.settings], () => openTracker(kind, workspace, config));
    },
    async getCodeHostAccess(git, config, run) {
      assertSettingsLoaded(config.trust, REMOTE_SETTING_KEYS);
      const gitSettings = await getGitSettings(git);
      const source = { git, gitSettings, settings: config.settings };
      const remote = await selectBaseRemote(source);
      // A push reports an invalid push remote. Open pull requests must still be polled.
      const pushRemote = await selectPushRemote(source, run).catch(() => remote);
      const codeHostCache = codeHostsByPushRemote.get(pushRemote) ?? createKeyedCache<CodeHostAccess>();
      codeHostsByPushRemote.set(pushRemote, codeHostCache);
      // The client holds the ETag cache, so it is replaced only when the remote or the credentials may have changed.
      const urlConfig = (await readUserConfig(git)).filter(([name]) => /^(remote|url)\.|^core\.sshcommand$/.test(name));
      const key = [config.values, remote, urlConfig, getGhLoginTime(config)];
      const access = await codeHostCache(key, () => openRepositoryCodeHost(git, remote, config, pushRemote));
      if (access.codeHost) openKnownSecrets(workspace.root, config).add(access.token);
      return access;
    },
  };
}

/** Returns the modification time of `hosts.yml`, which `gh auth login` rewrites. */
function getGhLoginTime({ ambient }: Config): number | undefined {
  const dir = ambient.GH_CONFIG_DIR ?? join(ambient.XDG_CONFIG_HOME ?? join(ambient.HOME ?? '', '.config'), 'gh');
  return statSync(join(dir, 'hosts.yml'), { throwIfNoEntry: false })?.mtimeMs;
}
