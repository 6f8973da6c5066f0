import { closeSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { tryAcquireLock } from '../../adapters/storage/file-lock.js';
import { getRunDirectory, readRunView, readRunViews } from '../../adapters/storage/runs.js';
import { isSettled, isWorking, type RunView } from '../../domain/run/view.js';
import { getWorkerFiles, isProcessAlive } from '../../engine/process/process-files.js';
import type { ClientContext } from '../context.js';
import type { RunAttachment } from '../runs/attach.js';
import { followState } from './follow-state.js';

const getFollowerLockPath = ({ workspace }: ClientContext, ticket: string): string =>
  join(workspace.dir, 'followers', `${ticket}.lock`);

/** A run that has stopped working is still in progress until its tracker writes are sent. */
const isInProgress = (state: RunView): boolean =>
  isWorking(state) || (state.phase !== 'closed' && state.unsent_writes > 0 && !state.tracker_unreachable);

/** Returns the ticket ids of runs in progress whose follower process or worker has exited. */
export function findInterruptedRuns(context: ClientContext): string[] {
  const isWorkerDown = !isProcessAlive(getWorkerFiles(context.workspace.dir));
  const isAbandoned = (lock: string): boolean => (existsSync(lock) ? !isProcessAlive({ lock }) : isWorkerDown);
  return readRunViews(context.workspace)
    .filter((state) => isInProgress(state) && isAbandoned(getFollowerLockPath(context, state.ticket)))
    .map(({ ticket }) => ticket);
}

/** Watches the run's state file until `isDone` returns true, which by default is when the run has settled. */
export async function followRun(
  context: ClientContext,
  { ticket, cursor, remote }: RunAttachment,
  onUpdate: (state: RunView) => void,
  isDone: (state: RunView) => boolean = isSettled,
): Promise<RunView> {
  const lockPath = getFollowerLockPath(context, ticket);
  const lock = tryAcquireLock(lockPath);
  try {
    const finalView = await followState(context, {
      cursor,
      readState: () => readRunView(context.workspace, ticket),
      getCursor: (view) => ({ key: view.run_key, revision: view.revision }),
      isDone(view) {
        onUpdate(view);
        return isDone(view);
      },
      getDirectories: () => [getRunDirectory(context.workspace, ticket)],
      getTicketIds: () => [ticket],
      isRemote: remote,
    });
    // A lock file that is left behind marks the run as interrupted.
    if (lock !== null) rmSync(lockPath, { force: true });
    return finalView;
  } finally {
    if (lock !== null) closeSync(lock);
  }
}
