import { mkdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expandHome } from '../../../config/paths.js';
import type { PolicyContext } from './context.js';
import { tryStat } from './file-system.js';

/** Creates `path` unless its existing part leads through a symlink that a confined process could have planted. */
function createMissingDirectory({ rules }: PolicyContext, path: string): string | null {
  let parent = dirname(path);
  while (!tryStat(parent)) parent = dirname(parent);
  const realParent = rules.follow(parent)?.path;
  if (!realParent) return null;
  try {
    const realPath = join(realParent, path.slice(parent.length));
    mkdirSync(realPath, { recursive: true });
    return realPath;
  } catch {
    return null;
  }
}

/** Applies the paths that settings and callers name. Relative paths are resolved against the checkout. */
export function applyNamedPaths(context: PolicyContext, named: { readable: string[]; writable: string[] }): void {
  const { rules, env, checkout } = context;
  const toAbsolute = (path: string): string => resolve(checkout, expandHome(env, path));
  const writable = named.writable.map(toAbsolute);
  for (const path of writable) {
    const directory = tryStat(path) && rules.resolveTrusted(path)?.path;
    if (directory) rules.distrust(directory);
  }
  const writableRealPaths = writable.flatMap(
    (path) => (tryStat(path) ? rules.follow(path)?.path : createMissingDirectory(context, path)) ?? [],
  );
  for (const path of named.readable) {
    const resolved = rules.follow(toAbsolute(path));
    if (resolved && rules.isHidden(resolved.path)) rules.set(resolved.path, 'read');
  }
  for (const path of writableRealPaths) rules.set(path, 'write');
}
