import {
  constants,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { type Environment, expandHome, getUserHome } from '../../config/paths.js';
import { readText } from '../storage/files.js';
import { type Git, getHeadCommit, type WorktreeLocation } from './git.js';
import { getCommonDirectory, listCheckedOutSubmodules, restoreGitLinks, writeGitLink } from './git-links.js';
import { formatPrivateConfig } from './private-git-config.js';
import { type ConfigEntry, getConfigValue, readUserConfig } from './user-config.js';
import { removeRecursively } from './worktree-files.js';

// Repository and agent code sees a disposable git directory that borrows the shared objects, so that it can commit,
// stash and install hooks without changing the user's `.git`. Its content is untrusted: forman's git never opens it.

export const getPrivateGitDirectory = ({ path }: Pick<WorktreeLocation, 'path'>): string => `${path}.git`;

const COPIED_REF_PREFIXES = ['refs/heads/', 'refs/tags/', 'refs/remotes/', 'refs/replace/'];

function writeFile(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

function copyIfPresent(sourceDirectory: string, targetDirectory: string, name: string): void {
  const [source, target] = [join(sourceDirectory, name), join(targetDirectory, name)];
  const stats = statSync(source, { throwIfNoEntry: false });
  if (!stats) return;
  copyFileSync(source, target, constants.COPYFILE_FICLONE);
  // Git compares the index's modification time with its entries to detect files that changed in the same instant.
  utimesSync(target, stats.atime, Math.floor(stats.mtimeMs) / 1000);
}

/** Maps each ref name to a commit, or to `ref: NAME` for a symbolic ref. */
async function readRefs(git: Git, commonDirectory: string): Promise<Map<string, string>> {
  const parseRefLines = (text: string): [string, string][] =>
    [...text.matchAll(/^([0-9a-f]+) (.+)$/gm)]
      .map(([, commit = '', name = '']): [string, string] => [name, commit])
      .filter(([name]) => COPIED_REF_PREFIXES.some((prefix) => name.startsWith(prefix)));
  if (existsSync(join(commonDirectory, 'reftable')))
    return new Map(
      parseRefLines(await git([`--git-dir=${commonDirectory}`, 'for-each-ref', '--format=%(objectname) %(refname)'])),
    );
  // Loose refs are read first, so that a concurrent `git pack-refs` cannot hide one.
  const looseRefs = COPIED_REF_PREFIXES.flatMap((prefix) => readLooseRefs(commonDirectory, prefix));
  return new Map([...parseRefLines(readText(join(commonDirectory, 'packed-refs')) ?? ''), ...looseRefs]);
}

function readLooseRefs(commonDirectory: string, prefix: string): [string, string][] {
  try {
    return readdirSync(join(commonDirectory, prefix), { withFileTypes: true }).flatMap((entry) => {
      const name = `${prefix}${entry.name}`;
      if (entry.isDirectory()) return readLooseRefs(commonDirectory, `${name}/`);
      const value = name.endsWith('.lock') ? '' : (readText(join(commonDirectory, name))?.trim() ?? '');
      return /^([0-9a-f]{40,64}|ref: \S+)$/.test(value) ? [[name, value]] : [];
    });
  } catch (error) {
    if (existsSync(join(commonDirectory, prefix))) throw error;
    return [];
  }
}

function writeRefs(directory: string, refs: Map<string, string>): void {
  const packedLines: string[] = [];
  for (const [name, value] of refs) {
    if (value.startsWith('ref: ')) writeFile(join(directory, name), `${value}\n`);
    else packedLines.push(`${value} ${name}\n`);
  }
  writeFileSync(join(directory, 'packed-refs'), packedLines.join(''));
}

/** Copies the refs that a clone would have from the git directory `source` to `target`. */
export async function copyRefs(git: Git, source: string, target: string): Promise<void> {
  writeRefs(target, new Map([...(await readRefs(git, source))].filter(([name]) => !name.startsWith('refs/replace/'))));
}

/** Creates `directory` as a git directory with the state of `worktree`, detached at its HEAD. */
export async function createGitDirectory(
  git: Git,
  worktree: WorktreeLocation,
  directory: string,
  configText: string,
): Promise<void> {
  const commonDirectory = getCommonDirectory(worktree.gitDir);
  const [head, refs] = await Promise.all([getHeadCommit(git, worktree), readRefs(git, commonDirectory)]);
  for (const name of ['refs', 'info', 'hooks']) mkdirSync(join(directory, name), { recursive: true });
  writeFile(join(directory, 'objects', 'info', 'alternates'), `${join(commonDirectory, 'objects')}\n`);
  writeFileSync(join(directory, 'config'), configText);
  writeFileSync(join(directory, 'HEAD'), `${head}\n`);
  writeRefs(directory, refs);
  const sharedIndexes = readdirSync(worktree.gitDir).filter((name) => name.startsWith('sharedindex.'));
  for (const name of ['index', ...sharedIndexes, 'info/sparse-checkout'])
    copyIfPresent(worktree.gitDir, directory, name);
  // Without its checksum, lefthook tries to reinstall the hook that is running.
  for (const name of ['shallow', 'info/exclude', 'info/attributes', 'info/lefthook.checksum'])
    copyIfPresent(commonDirectory, directory, name);
}

/** Copies the user's global ignore and attribute files, which the sandbox hides. Returns the entries that name them. */
function copyGlobalRules(git: Git, userConfig: ConfigEntry[], env: Environment, directory: string): ConfigEntry[] {
  const configDirectory = join(env.XDG_CONFIG_HOME || join(getUserHome(env), '.config'), 'git');
  return Object.entries({ 'core.excludesfile': 'ignore', 'core.attributesfile': 'attributes' }).flatMap(
    ([key, name]): ConfigEntry[] => {
      const source = resolve(git.cwd, expandHome(env, getConfigValue(userConfig, key) ?? join(configDirectory, name)));
      if (!existsSync(source) || !statSync(source).isFile()) return [];
      const target = join(directory, 'info', `global-${name}`);
      writeFile(target, readText(source) ?? '');
      return [[key, target]];
    },
  );
}

/** Lists `worktree` and its submodules, each with its private git directory. */
function listPrivateRepositories(worktree: WorktreeLocation): { repository: WorktreeLocation; directory: string }[] {
  return [worktree, ...listCheckedOutSubmodules(worktree)].map((repository) => ({
    repository,
    directory: join(getPrivateGitDirectory(worktree), relative(worktree.gitDir, repository.gitDir)),
  }));
}

/** Points the `.git` files of `worktree` and its submodules at their existing private git directories. */
export function restorePrivateGitLinks(worktree: WorktreeLocation): void {
  for (const { repository, directory } of listPrivateRepositories(worktree)) writeGitLink(repository.path, directory);
}

/**
 * Creates a private git directory for `worktree` and each submodule, and points their `.git` files at them.
 * `configOverrides` take precedence over the user's configuration.
 */
export async function attachPrivateGitDirectory(
  git: Git,
  worktree: WorktreeLocation,
  env: Environment,
  configOverrides: ConfigEntry[] = [],
): Promise<void> {
  const privateDirectory = getPrivateGitDirectory(worktree);
  const userConfig = [...(await readUserConfig(git)), ...configOverrides];
  removeRecursively(privateDirectory);
  const extraEntries = [...configOverrides, ...copyGlobalRules(git, userConfig, env, privateDirectory)];
  for (const { repository, directory } of listPrivateRepositories(worktree)) {
    const configText = formatPrivateConfig(userConfig, { isSubmodule: repository !== worktree, extraEntries });
    await createGitDirectory(git, repository, directory, configText);
    writeGitLink(repository.path, directory);
  }
}

/** Deletes the private git directory and restores the `.git` files. No process may be running in `worktree`. */
export function discardPrivateGitDirectory(worktree: WorktreeLocation): void {
  restoreGitLinks(worktree);
  removeRecursively(getPrivateGitDirectory(worktree));
}

/** Lists the object stores that the private git directories of `worktree` borrow. */
export function listBorrowedDirectories(worktree: WorktreeLocation): string[] {
  return [worktree, ...listCheckedOutSubmodules(worktree)]
    .flatMap(({ gitDir }) => ['objects', 'lfs/objects'].map((name) => join(getCommonDirectory(gitDir), name)))
    .filter((path) => existsSync(path));
}
