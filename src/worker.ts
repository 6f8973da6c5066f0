import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { createActivities } from './activities/index.js';
import { createActivityWrapper } from './activities/runtime/activity-wrapper.js';
import { createWorkerContext } from './activities/runtime/worker-context.js';
import type { ProcessExecutor } from './adapters/process/execute.js';
import { startProcessSupervisor } from './adapters/process/supervisor.js';
import { openKnownSecrets } from './adapters/secrets/known-secrets.js';
import { syncBackup } from './adapters/storage/backup/sync-backup.js';
import { hasMarker } from './adapters/storage/markers.js';
import { findWorkspace, initializeWorkspace, type Workspace } from './adapters/storage/workspace.js';
import { startRpcServer } from './client/rpc/server.js';
import { loadVariables } from './config/variables.js';
import { getErrorMessage } from './domain/errors.js';
import { getTaskQueue } from './domain/run/identifiers.js';
import { createSecretRedactor } from './domain/secrets.js';
import { getBuiltFilePath } from './engine/build.js';
import { createTemporalClient, getConnectionSettings } from './engine/connection.js';
import { loadKeyring } from './engine/encryption/keys.js';
import { assertKeyUnchanged, cleanUpAfterFullDisk, ensureTarget } from './engine/engine.js';
import { prepareNamespace } from './engine/namespace.js';
import { handOverWorker } from './engine/process/hand-over-worker.js';
import { ensureUi } from './engine/process/ui-process.js';
import { createWorkerRecord, writeWorkerRecord } from './engine/process/worker-process.js';
import {
  listPeerDispatchers,
  signalDispatcher,
  terminateUnreadableDispatcher,
} from './engine/workflows/dispatchers.js';
import { fetchSharedSpending } from './engine/workflows/shared-spending.js';
import { erasePlaintextHistories } from './migration/erase-plaintext.js';
import { migrateOpenWorkflows } from './migration/migrate-workflows.js';
import { redactVersion1Records } from './migration/redact-records.js';
import { recordPendingUpgrade } from './migration/upgrade-record.js';
import { createAuthenticationOptions } from './worker/authentication.js';
import { startBackupMonitor, startMoveMonitor } from './worker/checkout-monitor.js';
import { startHealthMonitor } from './worker/health-monitor.js';
import { startOutageMonitor } from './worker/outage-monitor.js';
import { createProjection } from './worker/projection.js';
import { reportInterruptedCosts, startDayCapMonitor, startSpendingSync } from './worker/spending-monitor.js';
import { createStateListeners } from './worker/state-listeners.js';
import { startSuspensionMonitor } from './worker/suspension-monitor.js';
import { startTrustMonitor } from './worker/trust-monitor.js';
import { createWorkflowGateway } from './worker/workflow-gateway.js';
import { pickSignal, wakeSignal } from './workflows/messages.js';

/** Time allowed, after the agents have stopped, for reporting to a server that may be unreachable. */
const EXIT_DELAY_MS = 700;

const warn = (error: unknown): void => console.error(new Date().toISOString(), getErrorMessage(error));

export interface WorkerOptions {
  root: string;
  /** The descriptor that holds the worker's lock. */
  lock: number;
  foreground: boolean;
}

async function startAndRunWorker(workspace: Workspace, { lock, foreground }: WorkerOptions): Promise<void> {
  const { env } = process;
  const { ambient } = loadVariables(env, workspace.root);
  const engineOptions = { workspace, env, ambient, reportProgress: warn };
  const target = await ensureTarget(engineOptions);
  assertKeyUnchanged(engineOptions, target);
  const [{ id: keyId }] = loadKeyring(target, ambient);
  const record = { ...createWorkerRecord(process.pid, target, env), foreground, keyId, root: workspace.root };
  recordPendingUpgrade(workspace.dir);
  writeWorkerRecord(workspace.dir, record);
  const uiStart = ensureUi(target, ambient).catch(warn);
  startMoveMonitor(workspace, (newRoot) => {
    warn(newRoot ? `The repository has moved to ${newRoot}.` : 'The repository was deleted or moved.');
    if (newRoot && !foreground) handOverWorker(workspace, newRoot, { lock, record, env });
    // Git no longer works here, so exit as in a crash. The process supervisor stops the agents.
    process.exit(0);
  });
  syncBackup(workspace, { includeRuns: true });
  startBackupMonitor(workspace, warn);

  Runtime.install({
    shutdownSignals: [],
    logger: new DefaultLogger('WARN', ({ message, meta }) => warn(`${message} ${getErrorMessage(meta?.error ?? '')}`)),
    telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } },
  });
  const temporal = createTemporalClient(target, ambient);
  const [identity, searchable] = await Promise.all([
    initializeWorkspace(workspace, env),
    prepareNamespace(temporal, target),
  ]);
  const createExecutor = (processMarker: string): ProcessExecutor =>
    startProcessSupervisor(getBuiltFilePath('supervisor.js'), processMarker);
  const [context, connection] = await Promise.all([
    createWorkerContext({ workspace, identity, env, searchable, createExecutor, warn }),
    NativeConnection.connect(getConnectionSettings(target, ambient)),
  ]);
  const activityWrapper = createActivityWrapper(context);
  const redact = createSecretRedactor(openKnownSecrets(workspace.root, context.getConfig()).list);
  const migration = { temporal, workspace, identity, redact };
  redactVersion1Records(workspace.dir, redact);
  await migrateOpenWorkflows(migration, target, warn);
  await terminateUnreadableDispatcher(temporal, identity);
  const projection = createProjection(context, createStateListeners(context, temporal, target.external));
  const workflows = createWorkflowGateway(context, temporal, projection, target.external);
  const worker = await Worker.create({
    connection,
    namespace: target.namespace,
    taskQueue: getTaskQueue(identity.repo, identity.host),
    identity: identity.host,
    workflowBundle: { codePath: getBuiltFilePath('workflows.js') },
    activities: createActivities(activityWrapper, workflows),
    ...createAuthenticationOptions(temporal, workspace.dir, projection.sinks, warn),
    // Agents and checks have their own semaphores, so other activities never queue behind them.
    maxConcurrentActivityTaskExecutions: 1000,
    maxEagerActivityReservationsPerWorkflowTask: 16,
    maxCachedWorkflows: Math.max(40, 2 * context.getConfig().settings.concurrency),
    // These two reduce crash recovery and cancellation latency to about one second.
    stickyQueueScheduleToStartTimeout: '1s',
    maxHeartbeatThrottleInterval: '1s',
  });
  if (hasMarker(workspace, 'picking-stopped'))
    await signalDispatcher(temporal, identity, {
      signal: pickSignal,
      args: [{ mode: 'watch', picking: null }],
    });
  const spendingExchange = { temporal, workspace, identity };
  await Promise.all([
    reportInterruptedCosts(context, workflows),
    startSuspensionMonitor(context, temporal),
    target.external && fetchSharedSpending(spendingExchange).catch(warn),
  ]);
  const running = worker.run();

  const stop = async (reason: string): Promise<void> => {
    if (worker.getState() !== 'RUNNING') return;
    warn(reason);
    stopHealthMonitor();
    worker.shutdown();
    await activityWrapper.stopAll();
    setTimeout(() => process.exit(0), EXIT_DELAY_MS);
  };
  const stopHealthMonitor = startHealthMonitor({ workspace, target, env, lock, stop, warn });
  for (const name of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(name, () => stop(`Stopping on ${name}.`));
  process.on('unhandledRejection', warn);

  const watch = target.external
    ? (await listPeerDispatchers(temporal, identity)).find((peer) => peer.watch)?.watch
    : null;
  await signalDispatcher(temporal, identity, { signal: wakeSignal, args: [{ poll: true }], watch });
  startTrustMonitor(context, () =>
    signalDispatcher(temporal, identity, { signal: wakeSignal, args: [{ poll: true }] }),
  );
  startOutageMonitor(context, () =>
    signalDispatcher(temporal, identity, { signal: wakeSignal, args: [{ poll: false }] }),
  );
  startDayCapMonitor(context, () =>
    signalDispatcher(temporal, identity, { signal: wakeSignal, args: [{ poll: true }] }),
  );
  if (target.external) startSpendingSync(spendingExchange, warn);
  const rpcEndpoint = await startRpcServer(workspace, {
    connection: { temporal, target, identity, searchable },
    execute: context.execute,
    pool: context.pool,
    checkTrees: context.checkTrees,
  });
  await uiStart;
  writeWorkerRecord(workspace.dir, { ...record, ready: true, searchable, desk: rpcEndpoint });
  warn(`Working on ${identity.repo} as ${identity.host}, at ${target.address}.`);
  erasePlaintextHistories(migration, target).catch(warn);
  await running;
  await activityWrapper.stopAll();
  projection.flush();
}

/** Runs one repository's worker until it is stopped, and then exits the process. */
export async function runWorker(options: WorkerOptions): Promise<never> {
  try {
    const workspace = await findWorkspace(options.root, process.env);
    await startAndRunWorker(workspace, options).catch(async (error: unknown) => {
      await cleanUpAfterFullDisk(workspace, error);
      throw error;
    });
    process.exit(0);
  } catch (error) {
    warn(error);
    process.exit(2);
  }
}
