import {
  constants,
  copyFileSync,
  linkSync,
  lstatSync,
  lutimesSync,
  mkdirSync,
  readlinkSync,
  renameSync,
  rmSync,
  type Stats,
  symlinkSync,
} from 'node:fs';
import { getErrorCode } from '../files.js';

/** Returns undefined if nothing exists at `absolutePath`. Does not follow a symlink. */
export function readStats(absolutePath: string): Stats | undefined {
  try {
    return lstatSync(absolutePath, { throwIfNoEntry: false });
  } catch (error) {
    if (getErrorCode(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** True for two links to one file, or for a file and its unchanged copy. */
export function isSameFile(firstPath: string, secondPath: string): boolean {
  const [first, second] = [readStats(firstPath), readStats(secondPath)];
  if (!first || !second) return false;
  if (first.ino === second.ino && first.dev === second.dev) return true;
  return first.size === second.size && Math.abs(first.mtimeMs - second.mtimeMs) < 0.01;
}

/** Creates the parent directories of `path` below `base`. Unlike a recursive mkdir, it never recreates `base`. */
export function createParentDirectories(base: string, path: string): void {
  let directory = base;
  for (const name of path.split('/').slice(0, -1)) {
    directory += `/${name}`;
    try {
      if (!readStats(directory)) mkdirSync(directory);
    } catch (error) {
      if (getErrorCode(error) !== 'EEXIST') throw error;
    }
  }
}

function tryHardLink(source: string, target: string): boolean {
  try {
    linkSync(source, target);
    return true;
  } catch (error) {
    if (['ENOENT', 'EEXIST', 'ENOSPC'].includes(getErrorCode(error))) throw error;
    return false;
  }
}

/**
 * Makes `target` a hard link to `source`, which uses no space and shares later in-place edits. A symlink is copied, as
 * is a file where hard links are unsupported. Throws EEXIST if `target` exists.
 */
export function linkFile(source: string, target: string): void {
  const stats = lstatSync(source);
  if (stats.isSymbolicLink()) symlinkSync(readlinkSync(source), target);
  else if (tryHardLink(source, target)) return;
  else copyFileSync(source, target, constants.COPYFILE_EXCL);
  lutimesSync(target, stats.atimeMs / 1000, stats.mtimeMs / 1000);
}

/** Like `linkFile`, but atomically replaces `target`. */
export function replaceWithLink(source: string, target: string): void {
  const temporaryPath = `${target}.${String(process.pid).padStart(7, '0')}`;
  try {
    rmSync(temporaryPath, { force: true });
    linkFile(source, temporaryPath);
    renameSync(temporaryPath, target);
  } finally {
    // A rename between two links to one file leaves both.
    rmSync(temporaryPath, { force: true });
  }
}
