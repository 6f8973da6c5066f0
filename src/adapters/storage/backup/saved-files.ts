import { existsSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { relative } from 'node:path';
import { getErrorCode } from '../files.js';
import { createParentDirectories, linkFile, readStats, replaceWithLink } from './file-links.js';
import { type BackupPaths, getCheckoutPath, getDeletedPath, getSavedPath, isUserFile } from './paths.js';

// Operations on one file of the backup. Other processes may repeat them concurrently.

export function createBackupDirectories({ gitDir }: BackupPaths, absolutePath: string): void {
  createParentDirectories(gitDir, relative(gitDir, absolutePath));
}

export function saveFile(paths: BackupPaths, path: string): void {
  createBackupDirectories(paths, getSavedPath(paths, path));
  replaceWithLink(getCheckoutPath(paths, path), getSavedPath(paths, path));
}

/** Restores `path` as `targetPath`, unless that exists. */
export function restoreFile(paths: BackupPaths, path: string, targetPath = path): void {
  try {
    createParentDirectories(paths.root, targetPath);
    linkFile(getSavedPath(paths, path), getCheckoutPath(paths, targetPath));
  } catch (error) {
    if (getErrorCode(error) !== 'EEXIST' && readStats(getSavedPath(paths, path))) throw error;
  }
}

/** Removes `path` from the files that are restored. */
export function discardFile(paths: BackupPaths, path: string): void {
  const [savedPath, deletedPath] = [getSavedPath(paths, path), getDeletedPath(paths, path)];
  if (isUserFile(path) && readStats(savedPath)) {
    createBackupDirectories(paths, deletedPath);
    if (readStats(savedPath)?.isDirectory() || readStats(deletedPath)?.isDirectory())
      rmSync(deletedPath, { recursive: true, force: true });
    renameSync(savedPath, deletedPath);
  }
  rmSync(savedPath, { recursive: true, force: true });
}

export function hasDifferentSavedContent(paths: BackupPaths, path: string): boolean {
  const [checkoutPath, savedPath] = [getCheckoutPath(paths, path), getSavedPath(paths, path)];
  const areFiles = [checkoutPath, savedPath].every((file) => existsSync(file) && readStats(file)?.isFile());
  return areFiles && !readFileSync(checkoutPath).equals(readFileSync(savedPath));
}
