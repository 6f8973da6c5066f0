import { createHash } from 'node:crypto';
import { readFileSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';

/** The kernel's limit, which also ends a symlink cycle. */
const MAX_SYMLINK_DEPTH = 40;

/** Resolves the symlinks in `path`, even if the path or a symlink's target does not exist yet. */
export function resolveSymlinks(path: string, depth = 0): string {
  try {
    return realpathSync.native(path);
  } catch {
    if (dirname(path) === path || depth > MAX_SYMLINK_DEPTH) return path;
    const parent = resolveSymlinks(dirname(path), depth);
    const target = readSymlink(join(parent, basename(path)));
    return target === null ? join(parent, basename(path)) : resolveSymlinks(resolve(parent, target), depth + 1);
  }
}

function readSymlink(path: string): string | null {
  try {
    return readlinkSync(path);
  } catch {
    return null;
  }
}

/** Returns `path` relative to `root`, or null if it is outside `root`. */
export function toCheckoutPath(root: string, path: string): string | null {
  const relativePath = relative(root, path);
  return /^\.\.(\/|$)/.test(relativePath) ? null : relativePath;
}

/** Returns the real path of `directory` if it is outside the checkout `root` or inside `.git`, otherwise null. */
export function findExternalTarget(root: string, directory: string): string | null {
  const target = resolveSymlinks(resolve(root, directory));
  const checkoutPath = toCheckoutPath(resolveSymlinks(root), target);
  return checkoutPath === null || /(^|\/)\.git(\/|$)/i.test(checkoutPath) ? target : null;
}

/** Changes whenever the file at `path` is written or replaced. Null if `path` is not a regular file. */
export function getFileVersion(path: string): string | null {
  try {
    const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
    return stats?.isFile() ? `${stats.ino} ${stats.size} ${stats.ctimeNs}` : null;
  } catch {
    return null;
  }
}

function isExecutableFile(path: string): boolean {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() === true && (stats.mode & 0o111) !== 0;
  } catch {
    return false;
  }
}

/** Returns the first program `name` in `searchPath`, if any. Relative entries are resolved against `root`. */
export function findOnSearchPath(name: string, searchPath: string, root: string): string[] {
  const program = searchPath
    .split(':')
    .map((directory) => resolve(root, directory, name))
    .find(isExecutableFile);
  return program ? [program] : [];
}

const digestCache = new Map<string, { version: string; digest: string }>();

function computeFileDigest(path: string): string | null {
  const version = getFileVersion(path);
  if (version === null) return null;
  const cached = digestCache.get(path);
  if (cached?.version === version) return cached.digest;
  const digest = createHash('sha256').update(readFileSync(path)).digest('hex');
  digestCache.set(path, { version, digest });
  return digest;
}

/** Returns the SHA-256 digest of each of `paths` that is a file in the checkout `root`, by its path from `root`. */
export function computeScriptDigests(root: string, paths: string[]): Record<string, string> {
  const digests = paths.flatMap((path) => {
    const absolutePath = resolve(root, path);
    const checkoutPath =
      toCheckoutPath(root, absolutePath) ?? toCheckoutPath(resolveSymlinks(root), resolveSymlinks(absolutePath));
    const digest = checkoutPath && computeFileDigest(absolutePath);
    return checkoutPath && digest ? [[checkoutPath, digest] as const] : [];
  });
  return Object.fromEntries(digests);
}
