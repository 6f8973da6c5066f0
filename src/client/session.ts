import { createAgentsForRoles } from '../adapters/agent/agent-factory.js';
import { readPromptOverrideFiles } from '../adapters/agent/prompt-overrides.js';
import type { CheckTreePool } from '../adapters/clean-tree/tree-pool.js';
import { createGit, type Git } from '../adapters/git/git.js';
import { validateRepository } from '../adapters/git/repository.js';
import type { WorktreePool } from '../adapters/git/worktree-pool.js';
import { executeProcess, type ProcessExecutor } from '../adapters/process/execute.js';
import { buildConfinedEnv } from '../adapters/sandbox/policy/confined-env.js';
import { findSandboxProblem } from '../adapters/sandbox/require-sandbox.js';
import { openKnownSecrets } from '../adapters/secrets/known-secrets.js';
import { clearMarker, hasMarker } from '../adapters/storage/markers.js';
import type { Identity } from '../adapters/storage/workspace.js';
import { openTracker } from '../adapters/tracker/index.js';
import type { Tracker } from '../adapters/tracker/tracker.js';
import { type Config, loadConfig } from '../config/config.js';
import { getUserHome } from '../config/paths.js';
import { assertTrusted } from '../config/trust/errors.js';
import { UserError } from '../domain/errors.js';
import { createRedactor, type Redactor } from '../domain/secrets.js';
import type { Role } from '../domain/task/role.js';
import type { TrackerKind } from '../domain/ticket/ticket.js';
import type { TemporalClient } from '../engine/connection.js';
import type { ServerTarget } from '../engine/target.js';
import type { ClientContext } from './context.js';
import { restoreDeletedRecords } from './refresh-workspace.js';

/** A connection to a running engine. */
export interface EngineConnection {
  temporal: TemporalClient;
  target: ServerTarget;
  identity: Identity;
  searchable: boolean;
}

/** A `ClientContext` with its settings loaded. Nothing is started or changed until `connect` is called. */
export interface ClientSession extends Omit<ClientContext, 'tracker'> {
  config: Config;
  trackerKind: TrackerKind;
  git: Git;
  redact: Redactor;
  openTracker(): Promise<Tracker>;
  connect(): Promise<EngineConnection>;
  /** Like `connect`, but first restarts any engine process that has exited since the last call. */
  reconnect(): Promise<EngineConnection>;
  /** The worker's worktree pool. Null unless the operation runs in the worker. */
  pool: WorktreePool | null;
  checkTrees: CheckTreePool | null;
}

/** Resources that the worker shares with the operations that it runs. */
export interface WorkerResources {
  connection: EngineConnection;
  execute: ProcessExecutor;
  pool: WorktreePool;
  checkTrees: CheckTreePool;
}

async function startAndConnect(context: ClientContext, { ambient }: Config): Promise<EngineConnection> {
  const [engine, connection, namespace] = await Promise.all([
    import('../engine/engine.js'),
    import('../engine/connection.js'),
    import('../engine/namespace.js'),
  ]);
  const options = { ...context, ambient };
  const target = await engine.ensureTarget(options);
  const temporal = connection.createTemporalClient(target, ambient);
  // Report an invalid address here instead of in the worker's log.
  if (target.external) await namespace.checkNamespace(temporal, target);
  const { identity, worker } = await engine.ensureEngine(options);
  return { temporal, target, identity, searchable: worker.searchable };
}

export function openSession(context: ClientContext, resources?: WorkerResources): ClientSession {
  const { workspace, env } = context;
  let config = loadConfig(env, workspace.root);
  // Without the private settings, the defaults would select another agent or tracker.
  if (restoreDeletedRecords(context)) config = loadConfig(env, workspace.root);
  const trackerKind = context.tracker ?? config.tracker;
  let connecting = resources && Promise.resolve(resources.connection);
  return {
    ...context,
    config,
    trackerKind,
    pool: resources?.pool ?? null,
    checkTrees: resources?.checkTrees ?? null,
    git: createGit(workspace.root, env, resources?.execute ?? executeProcess),
    redact: createRedactor(openKnownSecrets(workspace.root, config).list, {
      worktrees: `${workspace.dir}/worktrees`,
      root: workspace.root,
      home: getUserHome(env),
    }),
    openTracker: () => openTracker(trackerKind, workspace, config),
    connect() {
      connecting ??= startAndConnect(context, config);
      return connecting;
    },
    reconnect() {
      // A worker restarts its own server.
      connecting = resources ? Promise.resolve(resources.connection) : startAndConnect(context, config);
      return connecting;
    },
  };
}

/** Throws if settings await approval, or if the sandbox is enabled and cannot run. */
export async function assertWorkAllowed(config: Config): Promise<void> {
  assertTrusted(config.trust);
  const problem = await findSandboxProblem(config);
  if (problem) throw new UserError('no_sandbox', `${problem.detail} ${problem.remedy}`);
}

/** Throws if an agent for `roles` is unavailable. Returns a notice to show before the agents are used, or null. */
async function checkAgents({ config, workspace }: ClientSession, roles: Role[]): Promise<string | null> {
  await assertWorkAllowed(config);
  readPromptOverrideFiles(workspace.root, roles);
  const { agents, notice } = await createAgentsForRoles(roles, config, workspace.root);
  for (const agent of agents) {
    const missing = await agent.findStartupError(buildConfinedEnv(config, agent), workspace.root);
    if (missing) throw new UserError('no_agent', missing);
  }
  return notice;
}

export async function requireAgents(session: ClientSession, roles: Role[]): Promise<void> {
  const notice = await checkAgents(session, roles);
  if (notice) session.reportProgress(notice);
}

/** Throws on a repository or agent problem that would halt a run. Returns a notice to show if work starts, or null. */
export async function runPreflightChecks(session: ClientSession): Promise<string | null> {
  const roles: Role[] = ['plan', 'build', 'fix', 'resolve'];
  await validateRepository(session.git);
  const notice = await checkAgents(session, session.config.settings.review.enabled ? [...roles, 'review'] : roles);
  await endSuspension(session);
  return notice;
}

/** Lets a removed workspace spend again, because a person has asked for work in it. Its other runs stay paused. */
export async function endSuspension({ workspace, connect }: ClientSession): Promise<void> {
  if (!hasMarker(workspace, 'suspended')) return;
  // If no worker ran at the removal, the runs are paused when one starts.
  await connect();
  clearMarker(workspace, 'suspended');
}
