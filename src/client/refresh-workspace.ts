import { realpathSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { PROCESS_MARKER_VARIABLE } from '../adapters/process/process-marker.js';
import { listAncestors } from '../adapters/sandbox/path-rules.js';
import { RECORDS_DIRECTORY } from '../adapters/storage/backup/paths.js';
import { assertNoUnsafeSymlink } from '../adapters/storage/backup/symlinks.js';
import { hasBackup, restoreIfDeleted, syncBackup } from '../adapters/storage/backup/sync-backup.js';
import { createCheckoutMovedError, findMovedRoot, isCheckoutInPlace } from '../adapters/storage/checkout-location.js';
import {
  findWorkspace,
  initializeWorkspace,
  isIdentityOutdated,
  type Workspace,
} from '../adapters/storage/workspace.js';
import type { Environment } from '../config/paths.js';
import { getErrorMessage } from '../domain/errors.js';
import { getWorkerFiles, readLiveRecord, workerRecordSchema } from '../engine/process/process-files.js';

interface WorkspaceContext {
  workspace: Workspace;
  env: Environment;
  reportProgress(text: string): void;
}

/** How long to wait for the worker to record where the checkout has moved. */
const MOVE_TIMEOUT_MS = 3000;
const MOVE_POLL_INTERVAL_MS = 100;

/** A confined process sees neither the identity nor the backup. */
const isConfined = ({ env }: WorkspaceContext): boolean => Boolean(env[PROCESS_MARKER_VARIABLE]);

/** Restores a deleted `.forman/`, or saves its changes. */
export function updateBackup(context: WorkspaceContext): void {
  if (!isConfined(context)) for (const notice of syncBackup(context.workspace)) context.reportProgress(notice);
}

/** Creates the first backup when this process exits, unless it exits with 2, as it does for invalid input. */
export function createBackupOnExit(context: WorkspaceContext): void {
  if (hasBackup(context.workspace)) return;
  process.once('exit', (code) => {
    try {
      if (code !== 2) updateBackup(context);
    } catch (error) {
      context.reportProgress(getErrorMessage(error));
    }
  });
}

/**
 * Records a moved checkout's location and updates its backup. It does not create the first backup, so that a command
 * with invalid input changes no file.
 */
export async function prepareWorkspace(context: WorkspaceContext): Promise<void> {
  const { workspace, env } = context;
  if (isConfined(context)) return;
  await repeatAfterCheckoutMove(context, async () => {
    assertNoUnsafeSymlink(workspace, RECORDS_DIRECTORY);
    // A failure, as on a read-only disk, must not stop a query. A command that needs the engine repeats the call.
    if (isIdentityOutdated(workspace)) await initializeWorkspace(workspace, env).catch(() => {});
    if (hasBackup(workspace)) updateBackup(context);
  });
}

/** The working directory moves with the checkout. `process.cwd()` is cached, so it would give the old path. */
function listWorkingDirectoryAncestors(): string[] {
  try {
    const workingDirectory = realpathSync.native('.');
    return [workingDirectory, ...listAncestors(workingDirectory)];
  } catch {
    return [];
  }
}

/** If the checkout has moved, updates `context.workspace` in place and returns true. Throws if it cannot be found. */
export async function followCheckoutMove(context: WorkspaceContext): Promise<boolean> {
  const { workspace, env } = context;
  for (let waitedMs = 0; !isCheckoutInPlace(workspace); waitedMs += MOVE_POLL_INTERVAL_MS) {
    const worker = readLiveRecord(getWorkerFiles(workspace.dir), workerRecordSchema);
    const root = findMovedRoot(workspace, [worker?.root ?? workspace.root, ...listWorkingDirectoryAncestors()]);
    const moved = root && (await findWorkspace(root, env).catch(() => null));
    // Before its first run, a checkout has no identity, so its directory changes with its path.
    if (moved && (moved.dir === workspace.dir || moved.gitDirInode === workspace.gitDirInode)) {
      Object.assign(workspace, moved);
      return true;
    }
    if (waitedMs >= MOVE_TIMEOUT_MS) throw createCheckoutMovedError(workspace);
    await sleep(MOVE_POLL_INTERVAL_MS);
  }
  return false;
}

/** Runs `action`, and again in the new location if it fails after the checkout has moved. */
export async function repeatAfterCheckoutMove<T>(context: WorkspaceContext, action: () => T | Promise<T>): Promise<T> {
  try {
    return await action();
  } catch (error) {
    if (await followCheckoutMove(context)) return repeatAfterCheckoutMove(context, action);
    throw error;
  }
}

/** Restores `.forman/` if it was deleted after the command started. Returns true if it did. */
export const restoreDeletedRecords = (context: WorkspaceContext): boolean =>
  !isConfined(context) && restoreIfDeleted(context.workspace);

/** Keeps a long-running command's workspace usable after the checkout is moved or `.forman/` is deleted. */
export async function refreshWorkspace(context: WorkspaceContext): Promise<void> {
  await followCheckoutMove(context);
  await repeatAfterCheckoutMove(context, () => restoreDeletedRecords(context));
}
