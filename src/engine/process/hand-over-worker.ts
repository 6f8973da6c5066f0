import { tryAcquireLock } from '../../adapters/storage/file-lock.js';
import type { Workspace } from '../../adapters/storage/workspace.js';
import type { Environment } from '../../config/paths.js';
import { spawnDaemon } from './daemon.js';
import { getWorkerFiles, type WorkerRecord } from './process-files.js';
import { getWorkerCommand, writeWorkerRecord } from './worker-process.js';

/**
 * Starts a worker for the checkout's new `root`, which inherits `lock`. The calling worker must then exit. Does nothing
 * while a command is starting or stopping the worker.
 */
export function handOverWorker(
  workspace: Workspace,
  root: string,
  { lock, record, env }: { lock: number; record: WorkerRecord; env: Environment },
): void {
  const files = getWorkerFiles(workspace.dir);
  if (tryAcquireLock(files.controlLock) === null) return;
  const { argv, options } = getWorkerCommand({ ...workspace, root }, env);
  const { pid = 0 } = spawnDaemon(files, lock, argv, options);
  writeWorkerRecord(workspace.dir, { ...record, pid, root });
}
