import { execFileSync } from 'node:child_process';
import { lstatSync, mkdirSync, readFileSync, rmSync, type Stats, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';

// File access in directories that confined processes can write, where any path may be a symlink to the user's files.
// `path` is relative to `root`. No confined process may be running, because it could replace a path after its check.

const MAX_READ_BYTES = 64 * 1024 * 1024;

function tryLstat(path: string): Stats | null {
  try {
    return lstatSync(path);
  } catch {
    return null;
  }
}

/** Returns the first of `root` and the parent directories of `path` that is missing, a symlink or another file. */
function findInvalidParent(root: string, path: string): string | undefined {
  const names = path.split('/').filter(Boolean);
  return names
    .map((_, index) => join(root, ...names.slice(0, index)))
    .find((parent) => !tryLstat(parent)?.isDirectory());
}

/** Like `lstat`, but returns null if `path` is missing or a parent directory is a symlink. */
export function statWorktreePath(root: string, path: string): Stats | null {
  return findInvalidParent(root, path) ? null : tryLstat(join(root, path));
}

/** Returns null unless `path` is a regular file of at most 64 MB. */
export function readWorktreeFile(root: string, path: string): string | null {
  const stats = statWorktreePath(root, path);
  return stats?.isFile() && stats.size <= MAX_READ_BYTES ? readFileSync(join(root, path), 'utf8') : null;
}

/** Deletes `path` recursively, including directories without write permission. Follows no symlink. */
export function removeRecursively(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch (error) {
    if (!tryLstat(path)?.isDirectory()) throw error;
    execFileSync('chmod', ['-R', 'u+rwX', path], { stdio: 'ignore' });
    rmSync(path, { recursive: true, force: true });
  }
}

/** Like `removeRecursively`, but does not block the event loop for a large directory. */
export function removeWithoutBlocking(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true, maxRetries: 3 }).catch(() => removeRecursively(path));
}

/** Deletes `path`, makes its parents real directories, and returns the absolute path, which is then safe to create. */
export function clearWorktreePath(root: string, path: string): string {
  const absolutePath = join(root, path);
  removeRecursively(findInvalidParent(root, path) ?? absolutePath);
  mkdirSync(dirname(absolutePath), { recursive: true });
  return absolutePath;
}

export function writeWorktreeFile(root: string, path: string, text: string, mode?: number): void {
  writeFileSync(clearWorktreePath(root, path), text, { flag: 'wx', mode });
}
