import { setTimeout as sleep } from 'node:timers/promises';
import { InterruptionError } from '../../adapters/process/supervisor.js';
import { restoreIfDeleted } from '../../adapters/storage/backup/sync-backup.js';
import { describeStorageFault, STORAGE_POLL_INTERVAL_MS } from '../../adapters/storage/storage-fault.js';
import type { Workspace } from '../../adapters/storage/workspace.js';
import { getErrorMessage, isDiskFullError } from '../../domain/errors.js';
import type { WorkerContext } from './worker-context.js';

// A full disk or a moved checkout interrupts a step like a crash: it uses no attempt, and the step is repeated.

/** Call this before recording a result that a storage fault may have caused. */
export function assertNoStorageFault(workspace: Workspace): void {
  const fault = describeStorageFault(workspace);
  if (fault) throw new InterruptionError(fault);
}

/**
 * Runs `action`, and throws an interruption in place of its result if a storage fault occurred meanwhile and
 * `isSuspect` accepts the result. The disk may have space again by the time that the damage shows.
 */
export async function interruptOnStorageFault<T>(
  workspace: Workspace,
  action: () => Promise<T>,
  isSuspect: (result: T) => boolean = () => true,
): Promise<T> {
  let observedFault: string | null = null;
  const detectFault = (): string | null => {
    observedFault ??= describeStorageFault(workspace);
    return observedFault;
  };
  const assertNoFault = (): void => {
    const fault = detectFault();
    if (fault) throw new InterruptionError(fault);
  };
  const timer = setInterval(detectFault, STORAGE_POLL_INTERVAL_MS);
  const result = await action()
    .finally(() => clearInterval(timer))
    .catch((error: unknown) => {
      assertNoFault();
      throw isDiskFullError(error) ? new InterruptionError(getErrorMessage(error)) : error;
    });
  if (isSuspect(result)) assertNoFault();
  return result;
}

/** Runs `action` once there is no storage fault and `.forman/` is complete. A fault meanwhile interrupts it. */
export async function withStorageGuard<T>(
  { workspace, warn }: Pick<WorkerContext, 'workspace' | 'warn'>,
  signal: AbortSignal,
  action: () => Promise<T>,
): Promise<T> {
  const fault = describeStorageFault(workspace);
  if (fault) warn(`${fault} Steps wait until that is resolved.`);
  while (fault && describeStorageFault(workspace)) await sleep(STORAGE_POLL_INTERVAL_MS, null, { signal });
  return interruptOnStorageFault(workspace, async () => {
    restoreIfDeleted(workspace);
    return action();
  });
}
