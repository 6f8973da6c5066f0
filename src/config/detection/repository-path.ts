import { posix } from 'node:path';

/** Returns `path`, which is relative to `directory`, relative to the root. Returns null if it leaves the repository. */
export function resolveRepositoryPath(directory: string, path: string): string | null {
  const resolved = posix.join(directory, path).replace(/\/$/, '');
  return /^[/~]/.test(path) || /^\.\.(\/|$)/.test(resolved) ? null : resolved;
}

/** A directory in a detected command must be unambiguous to `cd`, and to the sandbox's search for paths. */
export function isPlainDirectory(directory: string): boolean {
  return /^[\p{L}\p{N}_.@][\p{L}\p{N}_.@+/ -]*$/u.test(directory) && !directory.includes(' /');
}

/** Returns true if `word`, or an option value or list item in it, is a path outside the repository. */
export function namesOutsidePath(directory: string, word: string): boolean {
  if (word.includes('file://')) return true;
  const parts = word.replace(/\w+:\/\/\S*/g, '').split(/[\s=:,]/);
  return parts.some((part) => resolveRepositoryPath(directory, part.replace(/^-\w(?=[/~.])/, '')) === null);
}

/** Returns `directory` and its ancestors, ending with the root. */
export function listAncestors(directory: string): string[] {
  return directory === '.' ? ['.'] : [directory, ...listAncestors(posix.dirname(directory))];
}
