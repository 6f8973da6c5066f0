import {
  type Dirent,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  type Stats,
  statSync,
  unlinkSync,
} from 'node:fs';

/** Returns undefined if `path` is missing or inaccessible. */
export function tryStat(path: string, stat: typeof statSync = statSync): Stats | undefined {
  try {
    return stat(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export function listEntries(directory: string): Dirent[] {
  try {
    return readdirSync(directory, { withFileTypes: true });
  } catch {
    return [];
  }
}

const MAX_TEXT_BYTES = 512 * 1024;

/** Returns an empty string unless `path` is a readable regular file of at most `MAX_TEXT_BYTES`. */
export function readSmallFile(path: string): string {
  const stats = tryStat(path);
  try {
    return stats?.isFile() && stats.size <= MAX_TEXT_BYTES ? readFileSync(path, 'utf8') : '';
  } catch {
    return '';
  }
}

/** Creates the directory `path`, replacing a symlink or file that a confined process left there. Returns `path`. */
export function ensureRealDirectory(path: string): string {
  const stats = tryStat(path, lstatSync);
  if (stats?.isDirectory()) return path;
  if (stats) unlinkSync(path);
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}
