import { openSync, readlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { getCheckoutPath, RECORDS_DIRECTORY } from '../adapters/storage/backup/paths.js';
import { syncBackup } from '../adapters/storage/backup/sync-backup.js';
import { readExternalTicketsDirectory } from '../adapters/storage/backup/tickets-directory.js';
import { findMovedRoot, isCheckoutInPlace } from '../adapters/storage/checkout-location.js';
import type { Workspace } from '../adapters/storage/workspace.js';
import { createDirectoryWatcher } from '../client/watch/directory-watcher.js';

const MOVE_CHECK_INTERVAL_MS = 200;
/** A file manager deletes a directory by moving it here. */
const TRASH_PATH_PATTERN = /\/(\.Trash(es|-\d+)?|Trash\/files)\//;
const BACKUP_DELAY_MS = 30;
/** Polling covers file systems without events, and directories that are not watched. */
const BACKUP_INTERVAL_MS = 3000;

/** Calls `onMove` when the checkout is moved or deleted, with its new root if that is known. */
export function startMoveMonitor(workspace: Workspace, onMove: (root: string | null) => void): void {
  // While `.git` is open its inode number cannot be reused, and Linux reports its current path.
  const descriptor = openSync(workspace.gitDir, 'r');
  const listHints = (): string[] => {
    try {
      return [dirname(readlinkSync(`/proc/self/fd/${descriptor}`))];
    } catch {
      return [];
    }
  };
  setInterval(() => {
    if (isCheckoutInPlace(workspace)) return;
    const root = findMovedRoot(workspace, listHints());
    onMove(root && !TRASH_PATH_PATTERN.test(root) ? root : null);
  }, MOVE_CHECK_INTERVAL_MS).unref();
}

/** Saves the user's files in `.forman/` as they change. */
export function startBackupMonitor(workspace: Workspace, warn: (error: unknown) => void): void {
  let timer: NodeJS.Timeout | undefined;
  let lastError = '';
  const watcher = createDirectoryWatcher((directory, name) => {
    // Writes of dispatcher.json are frequent, and save it themselves.
    const isRelevant = directory === workspace.root ? name === RECORDS_DIRECTORY : !name.startsWith('dispatcher.json');
    if (isRelevant) timer ??= setTimeout(sync, BACKUP_DELAY_MS);
  });

  function sync(): void {
    clearTimeout(timer);
    timer = undefined;
    try {
      const directories = [
        ...['', '/tickets', '/prompts', '/push.drafts'].map((name) => `${RECORDS_DIRECTORY}${name}`),
        readExternalTicketsDirectory(workspace) ?? RECORDS_DIRECTORY,
      ].map((directory) => getCheckoutPath(workspace, directory));
      // The watcher of a directory that was deleted and recreated reports nothing.
      watcher.setDirectories([]);
      watcher.setDirectories([workspace.root, ...directories]);
      for (const notice of syncBackup(workspace, { keepDeleted: true })) warn(notice);
      // A restore creates directories.
      if (watcher.setDirectories([workspace.root, ...directories]).length > 0) sync();
    } catch (error) {
      if (String(error) !== lastError) warn(error);
      lastError = String(error);
    }
  }

  sync();
  setInterval(sync, BACKUP_INTERVAL_MS).unref();
}
