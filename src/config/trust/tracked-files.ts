import { spawnSync } from 'node:child_process';
import { lstatSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { getFileVersion, resolveSymlinks, toCheckoutPath } from './checkout-paths.js';
import { findGitDirectory } from './git-directory.js';

const GIT_TIMEOUT_MS = 30_000;

/** Equates the names that a case-insensitive file system treats as one, such as `conﬁg.json` and `Config.json`. */
const foldPath = (path: string): string =>
  path
    .normalize('NFKC')
    .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
    .toLowerCase();

/** Returns the folded paths of the index entries at or below `topLevelName`. Null if git fails. */
function queryIndex(root: string, topLevelName: string): Set<string> | null {
  const pathspec = `:(icase,literal)${topLevelName}`;
  const { status, stdout } = spawnSync('git', ['-c', 'core.fsmonitor=false', 'ls-files', '-z', '--', pathspec], {
    cwd: root,
    // Inherited variables can select another index or disable the pathspec's flags.
    env: Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^GIT_(?!CONFIG|EXEC_PATH)/.test(name))),
    encoding: 'utf8',
    timeout: GIT_TIMEOUT_MS,
    maxBuffer: 2 ** 28,
  });
  return status === 0 ? new Set(stdout.split('\0').map(foldPath)) : null;
}

const indexCache = new Map<string, { indexVersion: string | null; entries: Set<string> }>();

/**
 * Returns a function that tells whether the index has a path in `directory`, or one of its ancestors, which is then a
 * symlink or a submodule. All paths are relative to `root`. If git fails, every path counts as tracked.
 */
export function createTrackedPathTest(root: string, directory: string): (path: string) => boolean {
  const gitDirectory = findGitDirectory(root);
  if (!gitDirectory) return () => false;
  const [topLevelName = ''] = directory.split('/');
  const indexVersion = getFileVersion(join(gitDirectory, 'index'));
  const cached = indexCache.get(join(root, topLevelName));
  const entries = cached?.indexVersion === indexVersion ? cached.entries : queryIndex(root, topLevelName);
  if (!entries) return () => true;
  indexCache.set(join(root, topLevelName), { indexVersion, entries });
  return (path) =>
    foldPath(path)
      .split('/')
      .some((_, index, names) => entries.has(names.slice(0, index + 1).join('/')));
}

function isTracked(root: string, gitDirectory: string, path: string): boolean {
  // A checkout writes files before it replaces the index, so a file newer than the lock may be about to be tracked.
  const lock = statSync(join(gitDirectory, 'index.lock'), { throwIfNoEntry: false });
  if (lock && (lstatSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? -1) >= lock.birthtimeMs) return true;
  return createTrackedPathTest(root, path)(path);
}

/**
 * Returns whether the content at `path`, relative to the checkout `root`, comes from the repository: it is tracked in
 * any letter case, is reached through a tracked symlink or a submodule, or links to a tracked file. True if git fails.
 * Call it after reading the content.
 */
export function isSuppliedByRepository(root: string, path: string): boolean {
  const gitDirectory = findGitDirectory(root);
  if (!gitDirectory) return false;
  if (isTracked(root, gitDirectory, path)) return true;
  const target = toCheckoutPath(resolveSymlinks(root), resolveSymlinks(join(root, path)));
  return target ? target !== path && isTracked(root, gitDirectory, target) : false;
}
