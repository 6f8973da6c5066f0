import { readRecord } from '../adapters/storage/files.js';
import { readRunViews } from '../adapters/storage/runs.js';
import { type Identity, initializeWorkspace, readIdentity, type Workspace } from '../adapters/storage/workspace.js';
import type { Environment } from '../config/paths.js';
import { isDiskFullError, UserError } from '../domain/errors.js';
import { getUserKeyPath, loadKeyring } from './encryption/keys.js';
import { assertDiskSpace, isDiskFull } from './process/disk-space.js';
import {
  getServerFiles,
  getWorkerFiles,
  isProcessAlive,
  isServerUsable,
  listRepositoryDirectories,
  readLiveRecord,
  serverRecordSchema,
  type WorkerRecord,
  workerRecordSchema,
} from './process/process-files.js';
import { ensureWorker, stopWorker } from './process/worker-process.js';
import { getExternalTarget, getLocalTarget, type ServerTarget } from './target.js';

export interface Engine {
  target: ServerTarget;
  identity: Identity;
  worker: WorkerRecord;
}

export interface EngineOptions {
  workspace: Workspace;
  /** The command's own environment, which a new worker inherits. */
  env: Environment;
  ambient: Environment;
  reportProgress(text: string): void;
}

export async function ensureTarget({ workspace, env, ambient, reportProgress }: EngineOptions): Promise<ServerTarget> {
  const { home } = workspace;
  const running = readLiveRecord(getServerFiles(home), serverRecordSchema);
  const target = getExternalTarget(ambient) ?? (isServerUsable(running) ? getLocalTarget(home, running) : null);
  return (
    target ?? getLocalTarget(home, await (await import('./process/server.js')).ensureServer(home, env, reportProgress))
  );
}

/** Throws if the previous worker used the same external server with a key that is now missing, and left runs open. */
export function assertKeyUnchanged({ workspace, ambient }: EngineOptions, target: ServerTarget): void {
  const recordPath = getWorkerFiles(workspace.dir).record;
  const previous = readRecord(recordPath, workerRecordSchema);
  if (!target.external || previous?.address !== target.address || previous.namespace !== target.namespace) return;
  if (!previous.keyId || loadKeyring(target, ambient).some(({ id }) => id === previous.keyId)) return;
  const host = readIdentity(workspace)?.host;
  if (readRunViews(workspace).some((run) => run.host === host && run.phase !== 'closed'))
    throw new UserError(
      'engine_key',
      `This clone's open runs are encrypted with another engine key. Restore the previous FORMAN_ENGINE_KEY or ${getUserKeyPath(ambient)}. If it is lost, run \`forman down\`, delete ${recordPath}, and cancel those runs.`,
    );
}

/** After a start that failed because a disk is full, stops the server unless another clone's worker is using it. */
export async function cleanUpAfterFullDisk({ home, dir }: Workspace, error: unknown): Promise<void> {
  if (!isDiskFullError(error) && !isDiskFull(home)) return;
  const otherDirectories = listRepositoryDirectories(home).filter((directory) => directory !== dir);
  if (!otherDirectories.some((directory) => isProcessAlive(getWorkerFiles(directory)))) await stopServerAndUi(home);
  assertDiskSpace(home);
}

async function stopServerAndUi(home: string): Promise<boolean> {
  const [{ stopServer }, { stopUi }] = await Promise.all([
    import('./process/server.js'),
    import('./process/ui-process.js'),
  ]);
  const [hasStoppedServer] = await Promise.all([
    stopServer(home),
    stopUi({ home, external: false }),
    stopUi({ home, external: true }),
  ]);
  return hasStoppedServer;
}

/** Starts whichever of the server and this repository's worker is not running. */
export async function ensureEngine(options: EngineOptions): Promise<Engine> {
  const target = await ensureTarget(options);
  const { workspace, env } = options;
  try {
    const identity = await initializeWorkspace(workspace, env);
    assertKeyUnchanged(options, target);
    return { target, identity, worker: await ensureWorker(workspace, target, env) };
  } catch (error) {
    if (!isProcessAlive(getWorkerFiles(workspace.dir))) await cleanUpAfterFullDisk(workspace, error);
    throw error;
  }
}

/** Stops every repository's worker, and then the shared server. */
export async function stopEngine(home: string): Promise<{ workers: number; server: boolean }> {
  const stopped = await Promise.all(listRepositoryDirectories(home).map(stopWorker));
  const server = await stopServerAndUi(home);
  return { workers: stopped.filter(Boolean).length, server };
}
