import { realpathSync } from 'node:fs';
import { relative, resolve, sep } from 'node:path';

/** Returns `path` with symlinks resolved, or only made absolute if it does not exist. */
export function resolveRealPath(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return resolve(path);
  }
}

/** Returns true if `path` equals `directory` or is inside it, after resolving symlinks. */
export function isWithinDirectory(directory: string, path: string): boolean {
  return relative(resolveRealPath(directory), resolveRealPath(path)).split(sep)[0] !== '..';
}
