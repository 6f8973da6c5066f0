import { existsSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { PRIVATE_SETTINGS_FILE } from '../../../config/paths.js';
import { createTrackedPathTest, isSuppliedByRepository } from '../../../config/trust/tracked-files.js';
import { UserError } from '../../../domain/errors.js';
import { excludeFormanFiles } from '../../git/repository.js';
import { assertCheckoutInPlace } from '../checkout-location.js';
import { getErrorCode } from '../files.js';
import { type Differences, findDifferences, isSaved, readEntries } from './differences.js';
import { createParentDirectories, readStats } from './file-links.js';
import {
  type BackupPaths,
  getCheckoutPath,
  getSavedPath,
  isUserFile,
  MARKER_PATH,
  RECORDS_DIRECTORY,
} from './paths.js';
import { discardFile, hasDifferentSavedContent, restoreFile, saveFile } from './saved-files.js';
import { assertNotSymlinkedProjection, assertNoUnsafeSymlink } from './symlinks.js';

// `git clean -fdx` deletes `.forman/`, so each of its untracked files has a hard link in `.git/forman/backup`. A file
// that is missing while the marker is intact was deleted on purpose. If the marker is gone too, it is restored.

const MARKER_TEXT = 'If this file is deleted, forman restores the missing files of .forman/ from .git/forman/.\n';

/** A recursive deletion may reach the marker last, so no file counts as missing until none has gone for this long. */
const DELETION_DEBOUNCE_MS = 200;
const MAX_ATTEMPTS = 3;

const sleepSync = (ms: number): void => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

function findSettledDifferences(paths: BackupPaths, includeRuns: boolean): Differences {
  let differences = findDifferences(paths, includeRuns);
  for (let previousState = ''; differences.missing.length > 0; ) {
    const state = `${differences.isMarkerIntact} ${differences.missing.length} ${existsSync(paths.records)}`;
    if (state === previousState) break;
    previousState = state;
    sleepSync(DELETION_DEBOUNCE_MS);
    assertCheckoutInPlace(paths);
    differences = findDifferences(paths, true);
  }
  return differences;
}

/** Tracked files stay out of the backup: restored on another branch, they would count as the user's own. */
export function isTracked({ root }: BackupPaths, path: string): boolean {
  if (path === PRIVATE_SETTINGS_FILE) return isSuppliedByRepository(root, path);
  return createTrackedPathTest(
    root,
    path.startsWith(`${RECORDS_DIRECTORY}/`) ? RECORDS_DIRECTORY : dirname(path),
  )(path);
}

/** Restores the earlier version of a file that was written anew after the deletion. Returns a notice for the user. */
function restoreEarlierVersion(paths: BackupPaths, path: string): string {
  let targetPath = `${path}.restored`;
  for (let suffix = 2; readStats(getCheckoutPath(paths, targetPath)); suffix++)
    targetPath = `${path}.restored${suffix}`;
  restoreFile(paths, path, targetPath);
  saveFile(paths, targetPath);
  return `${path} was written again after ${RECORDS_DIRECTORY}/ was deleted. Its earlier version is ${targetPath}.`;
}

/** The new marker is saved last, so that an interrupted restore is repeated. */
function restoreFiles(paths: BackupPaths, { missing, unsaved }: Differences): string[] {
  // If git fails, every path counts as tracked, and the backup would be discarded.
  if (missing.some(isUserFile) && createTrackedPathTest(paths.root, RECORDS_DIRECTORY)('?'))
    throw new UserError('no_git', `Cannot restore ${paths.records}, because \`git ls-files\` fails there.`);
  excludeFormanFiles(paths.gitDir);
  createParentDirectories(paths.root, MARKER_PATH);
  assertNoUnsafeSymlink(paths, MARKER_PATH);
  const markerPath = getCheckoutPath(paths, MARKER_PATH);
  if (!existsSync(markerPath)) writeFileSync(markerPath, MARKER_TEXT);
  for (const path of missing) {
    if (isUserFile(path) && isTracked(paths, path)) discardFile(paths, path);
    else restoreFile(paths, path);
  }
  const notices = unsaved
    .filter((path) => isUserFile(path) && hasDifferentSavedContent(paths, path) && !isTracked(paths, path))
    .map((path) => restoreEarlierVersion(paths, path));
  saveFile(paths, MARKER_PATH);
  return notices;
}

function saveFiles(paths: BackupPaths, unsaved: string[]): void {
  for (const path of unsaved) {
    if (isTracked(paths, path)) discardFile(paths, path);
    else saveFile(paths, path);
  }
}

function applyDifferences(paths: BackupPaths, differences: Differences): string[] {
  const { isMarkerIntact, missing, unsaved, retyped } = differences;
  if (missing.length + unsaved.length + retyped.length === 0 && (isMarkerIntact || !hasBackup(paths))) return [];
  for (const path of [...unsaved, ...retyped]) assertNotSymlinkedProjection(paths, path);
  // A tracked marker survives `git clean`, so it proves nothing.
  const isDeliberate = isMarkerIntact && (missing.length === 0 || !isTracked(paths, MARKER_PATH));
  const notices = isDeliberate ? [] : restoreFiles(paths, differences);
  for (const path of [...retyped, ...(isDeliberate ? missing : [])]) discardFile(paths, path);
  saveFiles(paths, unsaved);
  return notices;
}

export const hasBackup = (paths: BackupPaths): boolean => existsSync(getSavedPath(paths, RECORDS_DIRECTORY));

interface SyncOptions {
  /** Also compares the files of each run. */
  includeRuns?: boolean;
  /**
   * Does not recreate a deleted `.forman/`. For background work, where that would obstruct `git stash pop` or the
   * deletion of the checkout.
   */
  keepDeleted?: boolean;
}

/**
 * Saves new and changed files, and restores or forgets missing ones. Returns notices for the user. On a full or
 * read-only disk it throws only if files are waiting to be restored.
 */
export function syncBackup(paths: BackupPaths, { includeRuns, keepDeleted }: SyncOptions = {}): string[] {
  assertCheckoutInPlace(paths);
  assertNoUnsafeSymlink(paths, RECORDS_DIRECTORY);
  for (let attempt = 1; ; attempt++) {
    if (keepDeleted && !existsSync(paths.records)) return [];
    const differences = findSettledDifferences(paths, includeRuns ?? false);
    if (keepDeleted && !existsSync(paths.records)) return [];
    try {
      return applyDifferences(paths, differences);
    } catch (error) {
      const code = getErrorCode(error);
      assertCheckoutInPlace(paths);
      // A file was deleted since it was listed.
      if (code === 'ENOENT' && attempt < MAX_ATTEMPTS) continue;
      const isRestoreNeeded = !differences.isMarkerIntact && differences.missing.length > 0;
      if (isRestoreNeeded || !/^E[A-Z]+$/.test(code)) throw error;
      return [];
    }
  }
}

/** Calls `syncBackup` if `.forman/` has been deleted, or if `path` or a file directly in it is missing. */
export function restoreIfMissing(paths: BackupPaths, path: string, options?: SyncOptions): boolean {
  const [checkoutPath, savedPath] = [getCheckoutPath(paths, path), getSavedPath(paths, path)];
  const savedStats = readStats(savedPath);
  const entries = savedStats?.isDirectory() ? readEntries(checkoutPath) : null;
  const isMissing = entries
    ? [...readEntries(savedPath).values()].some((entry) => entry.isFile() && !entries.has(entry.name))
    : savedStats !== undefined && !readStats(checkoutPath);
  if (!isMissing && (isSaved(paths, MARKER_PATH) || !hasBackup(paths))) return false;
  syncBackup(paths, options);
  return true;
}

/** A cheap check for a deleted `.forman/`, for frequent callers. Returns true if it called `syncBackup`. */
export const restoreIfDeleted = (paths: BackupPaths, options?: SyncOptions): boolean =>
  restoreIfMissing(paths, PRIVATE_SETTINGS_FILE, options);
