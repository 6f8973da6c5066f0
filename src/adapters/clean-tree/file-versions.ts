import { lstatSync, readdirSync, type Stats } from 'node:fs';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { removeWithoutBlocking } from '../git/worktree-files.js';
import { getErrorCode } from '../storage/files.js';

// No confined process may be running in a directory while these functions work on it.

/** Maps a relative path to its `formatVersion`. A directory precedes its entries. */
export type FileVersions = Map<string, string>;

/** Synchronous calls are several times faster than asynchronous ones, so a walk yields after this many paths. */
const PATHS_PER_TICK = 2000;

/**
 * Returns a value that changes with every write to a file, and that no process can set back. A directory has only its
 * mode. A file with several hard links has its mtime, because its ctime changes with each link that pnpm or uv adds.
 */
export function formatVersion(stats: Stats | null | undefined): string {
  if (!stats) return '';
  if (stats.isDirectory()) return `d${stats.mode}`;
  return `${stats.mode}:${stats.ino}:${stats.size}:${stats.nlink > 1 ? stats.mtimeMs : stats.ctimeMs}`;
}

/** Returns the mode of the directory that `version` describes, or null if it describes another file. */
export const parseDirectoryMode = (version: string): number | null =>
  version.startsWith('d') ? Number(version.slice(1)) : null;

/** Returns the parent directories of the relative `path`, outermost first. */
export const listParentPaths = (path: string): string[] =>
  [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));

/** Returns no names for a directory without read permission. Its version changes if a process grants that. */
function listNames(directory: string): string[] {
  try {
    return readdirSync(directory);
  } catch (error) {
    if (getErrorCode(error) === 'EACCES') return [];
    throw error;
  }
}

/**
 * Calls `visit` for each path under `root`, and enters a directory if it returns true. Follows no symlink. `stats` is
 * null if the name is not valid UTF-8, and is read before the directory is listed, which changes its atime.
 */
export async function walkDirectory(
  root: string,
  visit: (path: string, stats: Stats | null) => boolean,
): Promise<void> {
  const prefixes = [''];
  let pathCount = 0;
  for (const prefix of prefixes) {
    for (const name of listNames(`${root}/${prefix}`)) {
      const path = prefix + name;
      const stats = lstatSync(`${root}/${path}`, { throwIfNoEntry: false }) ?? null;
      if (visit(path, stats) && stats?.isDirectory()) prefixes.push(`${path}/`);
      if (++pathCount % PATHS_PER_TICK === 0) await yieldToEventLoop();
    }
  }
}

/** Returns the version of each path under `root`, without the subtrees that `isExcluded` accepts. */
export async function readVersions(root: string, isExcluded: (path: string) => boolean): Promise<FileVersions> {
  const versions: FileVersions = new Map();
  await walkDirectory(root, (path, stats) => {
    if (isExcluded(path)) return false;
    versions.set(path, formatVersion(stats));
    return true;
  });
  return versions;
}

/** Returns the versions of `paths` under `root` without listing a directory. */
export function readPathVersions(root: string, paths: string[]): FileVersions {
  return new Map(paths.map((path) => [path, formatVersion(lstatSync(`${root}/${path}`, { throwIfNoEntry: false }))]));
}

/**
 * Deletes every path under `root` that has no `getExpectedVersion` or has another version, except for the subtrees
 * `retainedPaths` and their parent directories. Returns the paths that have their expected version.
 */
export async function removeUnexpectedPaths(
  root: string,
  getExpectedVersion: (path: string) => string | undefined,
  retainedPaths: Set<string>,
): Promise<Set<string>> {
  const retainedParents = new Set([...retainedPaths].flatMap(listParentPaths));
  const intactPaths = new Set<string>();
  const unexpectedPaths: string[] = [];
  await walkDirectory(root, (path, stats) => {
    const expectedVersion = getExpectedVersion(path);
    if (expectedVersion === formatVersion(stats)) {
      intactPaths.add(path);
      return true;
    }
    if (!stats) throw new Error(`Cannot delete ${path} in ${root}, because its name is not valid UTF-8.`);
    if (expectedVersion === undefined) {
      if (retainedPaths.has(path) && !stats.isSymbolicLink()) return false;
      if (retainedParents.has(path) && stats.isDirectory()) return true;
    }
    unexpectedPaths.push(path);
    return false;
  });
  for (const path of unexpectedPaths) await removeWithoutBlocking(`${root}/${path}`);
  return intactPaths;
}
