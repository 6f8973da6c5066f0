import { lstatSync, readlinkSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import type { Symlink } from '../sandbox.js';
import { tryStat } from './file-system.js';

export interface ResolvedPath {
  path: string;
  isDirectory: boolean;
  /** The symlinks that were followed, in order. */
  symlinks: Symlink[];
}

/** Returns null if `path`, which must be absolute and normalized, does not exist. */
export type PathResolver = (path: string) => ResolvedPath | null;

/** Creates a `realpath` that also reports the symlinks on the way. It memoizes, so use it for one policy only. */
export function createPathResolver(): PathResolver {
  const results = new Map<string, ResolvedPath | null>([['/', { path: '/', isDirectory: true, symlinks: [] }]]);

  function resolveLastComponent(unresolvedPath: string): ResolvedPath | null {
    const parent = resolvePath(dirname(unresolvedPath));
    if (!parent?.isDirectory) return null;
    const path = `${parent.path === '/' ? '' : parent.path}/${basename(unresolvedPath)}`;
    const stats = tryStat(path, lstatSync);
    if (!stats) return null;
    if (!stats.isSymbolicLink()) return { path, isDirectory: stats.isDirectory(), symlinks: parent.symlinks };
    const target = tryReadLink(path);
    const resolved = target === null ? null : resolvePath(resolve(parent.path, target));
    if (target === null || !resolved) return null;
    return { ...resolved, symlinks: [...parent.symlinks, { path, target }, ...resolved.symlinks] };
  }

  function resolvePath(path: string): ResolvedPath | null {
    const known = results.get(path);
    if (known !== undefined) return known;
    // A symlink loop reaches this entry and ends.
    results.set(path, null);
    const resolved = resolveLastComponent(path);
    results.set(path, resolved);
    return resolved;
  }

  return resolvePath;
}

export function tryReadLink(path: string): string | null {
  try {
    return readlinkSync(path);
  } catch {
    return null;
  }
}
