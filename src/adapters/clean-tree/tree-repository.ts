import { existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { type Environment, getUserHome } from '../../config/paths.js';
import type { Git } from '../git/git.js';
import { listClonedSubmodules, restoreGitLinks } from '../git/git-links.js';
import { formatConfigEntry } from '../git/private-git-config.js';
import { attachPrivateGitDirectory, copyRefs } from '../git/private-git-directory.js';
import { type ConfigEntry, getConfigValue, readUserConfig } from '../git/user-config.js';
import { readText } from '../storage/files.js';
import type { TreeLayout } from './layout.js';

// A check tree has a repository of its own that borrows the user's objects. A linked worktree would share the user's
// `info/attributes`, `info/exclude` and replace refs, which no option disables.

export interface RepositorySource {
  git: Git;
  /** The user's shared `.git`. */
  gitDir: string;
  /** The result of `readCloneConfig`. */
  cloneConfig: ConfigEntry[];
  env: Environment;
}

/** A path whose entry differs between two commits. */
export interface TreeChange {
  path: string;
  /** `added` and `deleted` include directories. `replaced` is a changed type or mode. */
  kind: 'added' | 'deleted' | 'modified' | 'replaced';
  isSubmodule: boolean;
}

const FIXED_CONFIG: ConfigEntry[] = [
  ['core.bare', 'false'],
  ['core.filemode', 'true'],
  ['core.sparsecheckout', 'false'],
  ['index.sparse', 'false'],
  ['core.ignorestat', 'false'],
  ['core.splitindex', 'false'],
  // Resetting a file's atime changes its ctime, after which git would consider it modified.
  ['core.trustctime', 'false'],
  ['core.checkstat', 'minimal'],
];

/**
 * Returns the options that decide the content of checked-out files, as a fresh clone by the same user has them: from the
 * global configuration, and not from the checkout's. `emptyDirectory` must not be a repository.
 */
export async function readCloneConfig(git: Git, emptyDirectory: string, env: Environment): Promise<ConfigEntry[]> {
  const runWithoutRepository = (args: string[]): Promise<string> => git([`--git-dir=${emptyDirectory}`, ...args]);
  const globalConfig = await readUserConfig(Object.assign(runWithoutRepository, { cwd: emptyDirectory }));
  const configDirectory = join(env.XDG_CONFIG_HOME || join(getUserHome(env), '.config'), 'git');
  const defaults = {
    'core.autocrlf': 'false',
    'core.eol': 'native',
    'core.symlinks': 'true',
    'core.attributesfile': join(configDirectory, 'attributes'),
    'core.excludesfile': join(configDirectory, 'ignore'),
  };
  return [
    ...Object.entries(defaults).map(([key, value]): ConfigEntry => [key, getConfigValue(globalConfig, key) ?? value]),
    ...FIXED_CONFIG,
  ];
}

/** Creates or updates the tree's repository. The user's `.git` has another path after a move. */
async function writeRepository({ git, gitDir, cloneConfig }: RepositorySource, tree: TreeLayout): Promise<void> {
  const userConfig = await readUserConfig(git);
  const writeFile = (name: string, text: string | null): void => {
    const path = join(tree.gitDir, name);
    if (readText(path) === text) return;
    mkdirSync(dirname(path), { recursive: true });
    if (text === null) rmSync(path);
    else writeFileSync(path, text);
  };
  writeFile('objects/info/alternates', `${join(gitDir, 'objects')}\n`);
  writeFile('shallow', readText(join(gitDir, 'shallow')));
  const promisorRemote = getConfigValue(userConfig, 'extensions.partialclone');
  const entries: ConfigEntry[] = [
    ['core.repositoryformatversion', '1'],
    ['extensions.objectformat', getConfigValue(userConfig, 'extensions.objectformat') ?? 'sha1'],
    // For the remotes and credentials that submodules and partial clones need. The entries below override it.
    ['include.path', join(gitDir, 'config')],
    ['core.ignorecase', String(existsSync(join(tree.gitDir, 'OBJECTS')))],
    ...cloneConfig,
  ];
  if (promisorRemote) entries.push([`remote.${promisorRemote}.promisor`, 'true']);
  writeFile('config', entries.map(formatConfigEntry).join(''));
  for (const name of ['refs', 'lfs', 'index.lock']) rmSync(join(tree.gitDir, name), { recursive: true, force: true });
  mkdirSync(join(tree.gitDir, 'refs'));
  // Git LFS looks for objects beside each alternate object directory.
  symlinkSync(join(gitDir, 'lfs'), join(tree.gitDir, 'lfs'));
  await copyRefs(git, gitDir, tree.gitDir);
}

/** Writes the files of `commit` that are missing or belong to another commit. */
export async function checkOutTree(source: RepositorySource, tree: TreeLayout, commit: string): Promise<void> {
  await writeRepository(source, tree);
  writeFileSync(join(tree.gitDir, 'HEAD'), `${commit}\n`);
  restoreGitLinks(tree);
  await source.git(['read-tree', '-u', '--reset', commit], { worktree: tree });
}

/** Gives the commands in `tree` a new private git directory. */
export function attachGitDirectory({ git, cloneConfig, env }: RepositorySource, tree: TreeLayout): Promise<void> {
  return attachPrivateGitDirectory(git, tree, env, cloneConfig);
}

/** Lists the relative paths of the submodules that have been cloned for `tree`. */
export const listSubmodulePaths = (tree: TreeLayout): string[] =>
  listClonedSubmodules(tree).map(({ path }) => relative(tree.path, path));

/** Lists the `.git` files, which are rewritten for each lease. */
export const listGitLinks = (tree: TreeLayout): string[] =>
  ['.', ...listSubmodulePaths(tree)].map((path) => join(path, '.git'));

const [ABSENT_MODE, DIRECTORY_MODE, SUBMODULE_MODE] = ['000000', '040000', '160000'];

/** Returns null if `from` no longer exists. */
export async function listTreeChanges(git: Git, from: string, to: string): Promise<TreeChange[] | null> {
  if (from === to) return [];
  const flags = ['-r', '-t', '-z', '--no-renames', '--ignore-submodules=none'];
  const { code, stdout } = await git.tryRun(['--no-replace-objects', 'diff-tree', ...flags, from, to]);
  if (code !== 0) return null;
  const records = [...stdout.matchAll(/:(\d+) (\d+) [^\0]*\0([^\0]*)\0/g)];
  return records.flatMap(([, oldMode, newMode, path = '']): TreeChange[] => {
    const isSubmodule = [oldMode, newMode].includes(SUBMODULE_MODE);
    if (oldMode === newMode) return oldMode === DIRECTORY_MODE ? [] : [{ path, kind: 'modified', isSubmodule }];
    if (oldMode === ABSENT_MODE) return [{ path, kind: 'added', isSubmodule }];
    return [{ path, kind: newMode === ABSENT_MODE ? 'deleted' : 'replaced', isSubmodule }];
  });
}
