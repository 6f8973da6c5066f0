import { type Dirent, readdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import QuickLru from 'quick-lru';
import { getFileVersion, resolveSymlinks, toCheckoutPath } from './checkout-paths.js';
import { findGitDirectory } from './git-directory.js';
import { createTrackedPathTest } from './tracked-files.js';

function listEntries(directory: string): Dirent[] {
  try {
    return readdirSync(directory, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** Returns the symlinks at most `depth` levels below `directory`. All paths are relative to `root`. */
function listSymlinks(root: string, directory: string, depth: number): string[] {
  return listEntries(join(root, directory)).flatMap((entry) => {
    if (entry.isSymbolicLink()) return [join(directory, entry.name)];
    return entry.isDirectory() && depth > 1 ? listSymlinks(root, join(directory, entry.name), depth - 1) : [];
  });
}

const isTracked = (root: string, path: string): boolean => createTrackedPathTest(root, path)(path);

function isTrackedFile(root: string, realPath: string): boolean {
  const path = toCheckoutPath(root, realPath);
  return path !== null && statSync(realPath, { throwIfNoEntry: false })?.isFile() === true && isTracked(root, path);
}

const symlinkCache = new QuickLru<string, string[]>({ maxSize: 16 });

/**
 * Returns the real target of each tracked symlink at most `depth` levels below `directory`, by its path from `checkout`.
 * Omits the links to tracked files, which reveal and overwrite nothing private.
 */
export function findTrackedSymlinks(checkout: string, directory: string, depth: number): Record<string, string> {
  const root = resolveSymlinks(checkout);
  const realDirectory = toCheckoutPath(root, resolveSymlinks(resolve(root, directory)));
  const gitDirectory = findGitDirectory(root);
  if (realDirectory === null || gitDirectory === null) return {};
  // Settings are loaded at every step, and the tracked symlinks change only with the index.
  const key = [root, realDirectory, depth, getFileVersion(join(gitDirectory, 'index'))].join('\0');
  const symlinks =
    symlinkCache.get(key) ?? listSymlinks(root, realDirectory, depth).filter((path) => isTracked(root, path));
  symlinkCache.set(key, symlinks);
  return Object.fromEntries(
    symlinks.flatMap((path) => {
      const target = resolveSymlinks(join(root, path));
      return isTrackedFile(root, target) ? [] : [[path, target]];
    }),
  );
}
