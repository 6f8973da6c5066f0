import { lstatSync, rmSync } from 'node:fs';
import writeFileAtomic from 'write-file-atomic';
import { assertCheckoutInPlace } from '../checkout-location.js';
import { getErrorCode } from '../files.js';
import { createParentDirectories, readStats } from './file-links.js';
import { type BackupPaths, getSavedPath, isUserFile, RECORDS_DIRECTORY, toRelativePath } from './paths.js';
import { saveFile } from './saved-files.js';
import { assertNoUnsafeSymlink } from './symlinks.js';
import { hasBackup, isTracked, restoreIfMissing, syncBackup } from './sync-backup.js';

// Reads and writes of files in the checkout that stay correct while `.forman/` is being deleted.

const MAX_WRITE_ATTEMPTS = 5;

/** Calls `read` when the file or directory at `absolutePath` is complete, and again if it was deleted meanwhile. */
export function readDurably<T>(paths: BackupPaths, absolutePath: string, read: () => T): T {
  const path = toRelativePath(paths, absolutePath);
  restoreIfMissing(paths, path);
  const result = read();
  assertCheckoutInPlace(paths);
  return restoreIfMissing(paths, path) ? read() : result;
}

function saveUnlessTracked(paths: BackupPaths, path: string): void {
  // A new file may be behind the user's symlink, or be the first of the backup. `syncBackup` handles both.
  if (!readStats(getSavedPath(paths, path))) syncBackup(paths);
  else if (!isTracked(paths, path)) saveFile(paths, path);
}

function writeAndSave(paths: BackupPaths, absolutePath: string, content: string | Buffer, fsync: boolean): void {
  const path = toRelativePath(paths, absolutePath);
  assertCheckoutInPlace(paths);
  if (path.startsWith(`${RECORDS_DIRECTORY}/`)) assertNoUnsafeSymlink(paths, path);
  const isGenerated = !isUserFile(path);
  // Otherwise the restore would take this write for a second, conflicting version.
  if (!isGenerated) restoreIfMissing(paths, path);
  createParentDirectories(paths.root, path);
  writeFileAtomic.sync(absolutePath, content, { fsync });
  if (isGenerated && hasBackup(paths)) saveFile(paths, path);
  else saveUnlessTracked(paths, path);
  // Throws ENOENT if the file was deleted before it was saved.
  lstatSync(absolutePath);
}

/** Atomically replaces a file in the checkout and its backup. `options.durable` also calls fsync. */
export function writeDurably(
  paths: BackupPaths,
  absolutePath: string,
  content: string | Buffer,
  { durable = false } = {},
): void {
  for (let attempt = 1; ; attempt++) {
    try {
      writeAndSave(paths, absolutePath, content, durable);
      return;
    } catch (error) {
      // The directory was deleted during the write.
      if (getErrorCode(error) !== 'ENOENT' || attempt === MAX_WRITE_ATTEMPTS) throw error;
    }
  }
}

/** Deletes a generated file and its backup. */
export function removeDurably(paths: BackupPaths, absolutePath: string): void {
  const path = toRelativePath(paths, absolutePath);
  assertNoUnsafeSymlink(paths, path);
  for (const file of [getSavedPath(paths, path), absolutePath]) rmSync(file, { force: true });
}
