import { type Dirent, existsSync, readdirSync, realpathSync } from 'node:fs';
import { createTrackedPathTest } from '../../../config/trust/tracked-files.js';
import { getErrorCode } from '../files.js';
import { isSameFile } from './file-links.js';
import { type BackupPaths, getCheckoutPath, getSavedPath, MARKER_PATH, RECORDS_DIRECTORY } from './paths.js';
import { readExternalTicketsDirectory } from './tickets-directory.js';

/** How the checkout differs from the backup. */
export interface Differences {
  /** False if `.forman/` has been deleted or replaced, or has no backup yet. */
  isMarkerIntact: boolean;
  /** Files that exist only in the backup. */
  missing: string[];
  /** Files that the backup lacks, or has in another version. */
  unsaved: string[];
  /** Entries that are a directory on one side only. */
  retyped: string[];
}

/** Version 1's lock files, a user's nested repository, and the temporary files of atomic writes and editors. */
const IGNORED_NAME_PATTERN = /^(locks|\.git|\.DS_Store|4913|\.#.*)$|(\.\d{5,}|\.sw[a-p]|~)$/;
const MARKDOWN_NAME_PATTERN = /\.(md|markdown)$/i;

export function readEntries(absolutePath: string): Map<string, Dirent> {
  try {
    const entries = readdirSync(absolutePath, { withFileTypes: true });
    const isStorable = (entry: Dirent): boolean => entry.isFile() || entry.isDirectory() || entry.isSymbolicLink();
    return new Map(
      entries
        .filter((entry) => isStorable(entry) && !IGNORED_NAME_PATTERN.test(entry.name))
        .map((entry) => [entry.name, entry]),
    );
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes(getErrorCode(error))) return new Map();
    throw error;
  }
}

export const isSaved = (paths: BackupPaths, path: string): boolean =>
  isSameFile(getCheckoutPath(paths, path), getSavedPath(paths, path));

/** True if no existing part of `directory` is a symlink. */
function isInsideCheckout(paths: BackupPaths, directory: string): boolean {
  const parts = directory.split('/');
  const ancestors = parts.map((_, index) => parts.slice(0, index + 1).join('/'));
  const existing = ancestors.findLast((path) => existsSync(getCheckoutPath(paths, path)));
  return !existing || realpathSync(getCheckoutPath(paths, existing)) === `${realpathSync(paths.root)}/${existing}`;
}

/** Compares the Markdown files of a tickets directory outside `.forman/`. */
function compareExternalTickets(paths: BackupPaths, directory: string, differences: Differences): void {
  const [current, saved] = [
    readEntries(getCheckoutPath(paths, directory)),
    readEntries(getSavedPath(paths, directory)),
  ];
  const isTracked = createTrackedPathTest(paths.root, directory);
  for (const name of new Set([...current.keys(), ...saved.keys()])) {
    const path = `${directory}/${name}`;
    if (!MARKDOWN_NAME_PATTERN.test(name) || current.get(name)?.isFile() === false) continue;
    if (!current.has(name)) differences.missing.push(path);
    // A ticket that has been committed since it was saved is reported, so that it leaves the backup.
    else if (isTracked(path) ? saved.has(name) : !isSaved(paths, path)) differences.unsaved.push(path);
  }
}

/** Unless `includeRuns` is set, skips the directories of runs, whose files forman saves as it writes them. */
export function findDifferences(paths: BackupPaths, includeRuns: boolean): Differences {
  const isMarkerIntact = isSaved(paths, MARKER_PATH);
  const differences: Differences = { isMarkerIntact, missing: [], unsaved: [], retyped: [] };
  const isSkippedRun = (path: string): boolean =>
    isMarkerIntact && !includeRuns && existsSync(getSavedPath(paths, `${path}/snapshot.json`));

  let isTracked: ((path: string) => boolean) | undefined;
  /** A committed backlog is never saved, and would otherwise be reported, file by file, by every comparison. */
  function isCommittedTicket(path: string, entry: Dirent): boolean {
    if (!entry.isFile() || !MARKDOWN_NAME_PATTERN.test(path)) return false;
    isTracked ??= createTrackedPathTest(paths.root, RECORDS_DIRECTORY);
    return isTracked(path);
  }

  function compareDirectory(directory: string): void {
    const current = readEntries(getCheckoutPath(paths, directory));
    const saved = readEntries(getSavedPath(paths, directory));
    for (const name of new Set([...current.keys(), ...saved.keys()])) {
      const [path, entry, savedEntry] = [`${directory}/${name}`, current.get(name), saved.get(name)];
      if (path === MARKER_PATH) continue;
      if (entry && savedEntry && entry.isDirectory() !== savedEntry.isDirectory()) differences.retyped.push(path);
      else if ((entry ?? savedEntry)?.isDirectory()) {
        if (!entry || !isSkippedRun(path)) compareDirectory(path);
      } else if (!entry) differences.missing.push(path);
      else if (savedEntry ? !isSaved(paths, path) : !(isMarkerIntact && isCommittedTicket(path, entry)))
        differences.unsaved.push(path);
    }
  }

  compareDirectory(RECORDS_DIRECTORY);
  const ticketsDirectory = readExternalTicketsDirectory(paths);
  if (ticketsDirectory && isInsideCheckout(paths, ticketsDirectory))
    compareExternalTickets(paths, ticketsDirectory, differences);
  return differences;
}
