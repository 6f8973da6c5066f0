import { randomUUID } from 'node:crypto';
import { lstatSync, renameSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { PolicyContext } from './context.js';
import type { RedirectedDirectories } from './environment.js';
import { ensureRealDirectory, listEntries, tryStat } from './file-system.js';
import { getVariablePaths } from './hidden-paths.js';
import { tryReadLink } from './path-resolver.js';

/** The default of each variable, relative to the home directory. */
const BASE_DIRECTORIES = {
  XDG_CACHE_HOME: '.cache',
  XDG_CONFIG_HOME: '.config',
  XDG_DATA_HOME: '.local/share',
  XDG_STATE_HOME: '.local/state',
};

/** Confined processes write to `directory`, so this uses only calls that do not follow its entries. */
function linkInto(directory: string, target: string): void {
  const path = join(directory, basename(target));
  if (tryReadLink(path) === target) return;
  try {
    if (tryStat(path, lstatSync)) renameSync(path, `${path}.${randomUUID()}`);
    symlinkSync(target, path);
  } catch {
    // A confined process created the entry meanwhile. It affects only confined processes.
  }
}

/** Returns the entries of `directory` that are exposed or contain an exposed path. */
function listExposedEntries({ rules }: PolicyContext, directory: string): string[] {
  const prefix = `${directory}/`;
  const exposedPaths = rules.listExposedPaths().filter((path) => path.startsWith(prefix));
  const names = rules.isHidden(directory)
    ? exposedPaths.map((path) => path.slice(prefix.length).split('/')[0])
    : listEntries(directory).flatMap(({ name }) => (rules.isHidden(prefix + name) ? [] : [name]));
  return [...new Set(names)].filter((name) => name !== 'forman').map((name) => prefix + name);
}

/**
 * Creates writable replacements for the XDG base directories and returns their variables. Each links to the exposed
 * entries of the original. Only the cache is shared between worktrees.
 */
export function redirectXdgDirectories(
  context: PolicyContext,
  { cache, config, temporary }: RedirectedDirectories,
): Record<string, string> {
  const { rules, env, home } = context;
  const variables: Record<string, string> = {};
  for (const [name, defaultDirectory] of Object.entries(BASE_DIRECTORIES)) {
    const [original = join(home, defaultDirectory)] = getVariablePaths(env, [name]);
    if (env[name] && rules.isWritable(original)) continue;
    const directory = name === 'XDG_CACHE_HOME' ? cache : ensureRealDirectory(`${temporary}/.${name.toLowerCase()}`);
    rules.set(directory, 'write');
    const realOriginal = rules.follow(original)?.path;
    const copies =
      name === 'XDG_CONFIG_HOME' ? listEntries(`${config}/xdg`).map((entry) => `${config}/xdg/${entry.name}`) : [];
    const targets = [...copies, ...(realOriginal ? listExposedEntries(context, realOriginal) : [])];
    for (const target of new Map(targets.map((path) => [basename(path), path])).values()) linkInto(directory, target);
    variables[name] = directory;
  }
  return variables;
}
