import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { type AgentGitState, importAgentCommits, readAgentGitState } from './agent-git-state.js';
import { applyAgentIndex } from './agent-index.js';
import { type Git, getHeadCommit, isAncestor, splitLines, type WorktreeLocation } from './git.js';
import { listCheckedOutSubmodules, restoreGitLinks } from './git-links.js';
import { preserveLineEndings } from './line-endings.js';
import { applyCommit, createInternalCommit } from './merge.js';
import { pinMovedSubmodules } from './moved-submodules.js';
import { clearPinnedEntries, listPinnedPaths, pinTreeEntries, stagePinnedSubmodules } from './pinned-entries.js';
import { discardPrivateGitDirectory } from './private-git-directory.js';
import { listModifiedSubmodules } from './submodules.js';
import { removeToolArtifacts } from './tool-artifacts.js';
import { findUnfilteredCheckouts } from './unfiltered-checkouts.js';
import { stageMisencodedFiles } from './working-tree-encoding.js';
import { statWorktreePath } from './worktree-files.js';

// No confined process may be running in the worktree during any of these functions.

export interface Worktree extends WorktreeLocation {
  /** Untracked paths created by the setup hook or `copyFiles`. They survive a reset and are never committed. */
  kept: string[];
}

/** Uncommitted work in a worktree, begun on commit `start`. */
export interface UnsavedWork {
  /** The ref to save the work under. */
  ref: string;
  start: string;
}

/** Agents of release eb7dd90 could leave an unfinished operation in the administrative directory. */
const OPERATION_STATE_PATTERN = /^(rebase-merge|rebase-apply|sequencer|(MERGE|CHERRY_PICK|REVERT)_HEAD)$/;

/** Restores the `.git` files, and removes the lock files that a killed git left. */
export function repairWorktreeState(worktree: Worktree): void {
  restoreGitLinks(worktree);
  for (const { gitDir } of [worktree, ...listCheckedOutSubmodules(worktree)]) {
    for (const name of readdirSync(gitDir)) {
      if (name.endsWith('.lock') || OPERATION_STATE_PATTERN.test(name))
        rmSync(join(gitDir, name), { recursive: true, force: true });
    }
  }
}

export async function resetIndex(git: Git, worktree: Worktree): Promise<void> {
  await git(['reset', '--quiet', '--mixed'], { worktree });
}

export async function discardTrackedChanges(git: Git, worktree: Worktree): Promise<void> {
  for (const repository of [worktree, ...listCheckedOutSubmodules(worktree)])
    await git(['read-tree', '-u', '--reset', 'HEAD'], { worktree: repository });
}

export async function checkOutCommit(git: Git, worktree: Worktree, commit: string): Promise<void> {
  await git(['checkout', '--quiet', '--force', '--detach', commit], { worktree });
  clearPinnedEntries(worktree);
  // The reflog would keep every commit that the worktree has had from being pruned.
  rmSync(join(worktree.gitDir, 'logs', 'HEAD'), { force: true });
}

/** Returns the gitignore pattern that matches only `path`. */
export const toIgnorePattern = (path: string): string => `/${path.replace(/[\\*?[ ]/g, '\\$&')}`;

export async function removeUntrackedFiles(git: Git, worktree: Worktree): Promise<void> {
  const excludeFlags = worktree.kept.map((path) => `--exclude=${toIgnorePattern(path)}`);
  await git(['clean', '-ffdxq', ...excludeFlags], { worktree });
  // Listed again each time, because cleaning a submodule can delete a former submodule inside it.
  for (let index = 0; ; index++) {
    const submodule = listCheckedOutSubmodules(worktree)[index];
    if (!submodule) return;
    await git(['clean', '-ffdq'], { worktree: submodule });
  }
}

export async function listUntrackedPaths(git: Git, worktree: Worktree): Promise<string[]> {
  return splitLines(await git(['ls-files', '-z', '--others', '--directory'], { worktree }), '\0');
}

/** Replaces the worktree's files with those of `treeish`, as uncommitted changes. */
export async function restoreWorktreeFiles(git: Git, worktree: Worktree, treeish: string): Promise<void> {
  await git(['read-tree', '-u', '--reset', treeish], { worktree });
  await pinTreeEntries(git, worktree, await getHeadCommit(git, worktree), treeish);
  await resetIndex(git, worktree);
  discardPrivateGitDirectory(worktree);
}

export function isKeptPath(worktree: Worktree, path: string): boolean {
  return worktree.kept.some((keptPath) => (keptPath.endsWith('/') ? path.startsWith(keptPath) : path === keptPath));
}

/**
 * Lists the paths that differ from HEAD. Leaves the index at HEAD, and deletes the artifacts of the agent's tools. With
 * `keepsRepositories`, a nested repository is never treated as one.
 */
export async function listChangedPaths(
  git: Git,
  worktree: Worktree,
  { keepsRepositories = false } = {},
): Promise<string[]> {
  const readStatus = async (): Promise<string[]> =>
    splitLines(await git(['status', '--porcelain', '-z', '-uall', '--no-renames'], { worktree }), '\0');
  let entries = await readStatus();
  if (entries.some((entry) => !' ?'.includes(entry[0] ?? ' '))) {
    await resetIndex(git, worktree);
    entries = await readStatus();
  }
  const listUntrackedEntries = (): string[] =>
    entries
      .flatMap((entry) => (entry.startsWith('??') && !isKeptPath(worktree, entry.slice(3)) ? entry.slice(3) : []))
      .filter((path) => !(keepsRepositories && path.endsWith('/')));
  // Removing a nested `.git` can reveal another.
  while (removeToolArtifacts(worktree.path, listUntrackedEntries())) entries = await readStatus();
  const modifiedPaths = entries.filter((entry) => entry.startsWith(' M')).map((entry) => entry.slice(3));
  const unfilteredPaths = await findUnfilteredCheckouts(git, worktree, modifiedPaths);
  const paths = entries
    .filter((entry) => !(entry.startsWith('??') && isKeptPath(worktree, entry.slice(3))))
    .map((entry) => entry.slice(3))
    .filter((path) => !unfilteredPaths.has(path));
  return [...new Set([...paths, ...listPinnedPaths(worktree), ...(await listModifiedSubmodules(git, worktree))])];
}

/** Applies `stash` to a clean worktree at `start`. Returns false if it conflicts. */
async function applyStash(git: Git, worktree: Worktree, stash: string, start: string): Promise<boolean> {
  // `git stash apply` would run the user's merge drivers in the worktree.
  const merge = await applyCommit(git, stash, start).catch(() => null);
  if (!merge?.isClean) return false;
  await restoreWorktreeFiles(git, worktree, merge.tree);
  // Only a stash with untracked files has a third parent.
  await git.tryRun(['restore', '--worktree', '--overlay', `--source=${stash}^3`, '--', '.'], { worktree });
  return true;
}

/** Moves HEAD back to `start` in a worktree in which release eb7dd90 or its agent committed. Changes no file. */
async function rewindHead(git: Git, worktree: Worktree, start: string): Promise<{ wasUnrelated: boolean }> {
  const head = await getHeadCommit(git, worktree).catch(() => null);
  if (head !== start) await git(['update-ref', '--no-deref', 'HEAD', start], { worktree });
  return { wasUnrelated: head !== null && !(await isAncestor(git, start, head)) };
}

export interface WorktreeChanges extends AgentGitState {
  paths: string[];
}

/**
 * Lists the worktree's changes relative to `start`, whatever the agent staged or committed. Work that is only in a
 * stash or on an abandoned commit is saved under a ref that begins with `ref`.
 */
export async function collectChanges(
  git: Git,
  worktree: Worktree,
  { ref, start }: UnsavedWork,
): Promise<WorktreeChanges> {
  repairWorktreeState(worktree);
  const { wasUnrelated } = await rewindHead(git, worktree, start);
  const state = readAgentGitState(worktree, start);
  const getStashRef = (commit: string): string => `${ref}-stash-${commit.slice(0, 7)}`;
  const refsByCommit = new Map(state.stashes.map((commit) => [commit, getStashRef(commit)]));
  if (state.abandonedCommit)
    refsByCommit.set(state.abandonedCommit, `${ref}-commit-${state.abandonedCommit.slice(0, 7)}`);
  const imported = await importAgentCommits(git, worktree, refsByCommit);
  if (!state.hasUnrelatedHead) await applyAgentIndex(git, worktree);
  await pinMovedSubmodules(git, worktree);
  const changes: WorktreeChanges = {
    paths: await listChangedPaths(git, worktree),
    hasUnrelatedHead: state.hasUnrelatedHead || wasUnrelated,
    abandonedCommit: state.abandonedCommit && imported.has(state.abandonedCommit) ? state.abandonedCommit : null,
    stashes: state.stashes.filter((commit) => imported.has(commit)),
  };
  const [stash] = changes.stashes;
  // If a single stash is all that the agent left, it is the agent's work.
  const isOnlyWork = stash && imported.size === 1 && changes.paths.length === 0 && !changes.hasUnrelatedHead;
  if (!isOnlyWork || !(await applyStash(git, worktree, stash, start))) return changes;
  await git(['update-ref', '-d', getStashRef(stash)]);
  return { ...changes, paths: await listChangedPaths(git, worktree), stashes: [] };
}

/** Stages `paths` and returns the resulting tree. */
export async function writeTree(git: Git, worktree: Worktree, paths: string[]): Promise<string> {
  const updateIndex = async (flags: string[], selectedPaths: string[]): Promise<void> => {
    const input = selectedPaths.map((path) => `${path}\0`).join('');
    if (input) await git(['update-index', ...flags, '-z', '--stdin'], { worktree, input });
  };
  const filePaths = await stagePinnedSubmodules(git, worktree, paths);
  // A path whose parent became a symlink is deleted, but git refuses to examine it.
  const deletedPaths = new Set(filePaths.filter((path) => !statWorktreePath(worktree.path, path)));
  await updateIndex(['--force-remove'], [...deletedPaths]);
  const existingPaths = filePaths.filter((path) => !deletedPaths.has(path));
  await updateIndex(['--add', '--remove', '--replace'], await stageMisencodedFiles(git, worktree, existingPaths));
  return git(['write-tree'], { worktree });
}

/** Larger files are not saved: they would permanently bloat the repository, and code hosts reject them. */
const MAX_SAVED_BYTES = 100 * 1024 * 1024;

/** False for a nested repository, whose `path` ends in a slash, and for a very large file. */
export function isSavablePath(worktree: Worktree, path: string): boolean {
  return !path.endsWith('/') && (statWorktreePath(worktree.path, path)?.size ?? 0) <= MAX_SAVED_BYTES;
}

/** Saves the worktree's changes as a commit under `unsaved.ref` and returns the changed paths. */
export async function saveUnsavedWork(git: Git, worktree: Worktree, unsaved: UnsavedWork): Promise<string[]> {
  if (!statWorktreePath(worktree.path, '.')) return [];
  const { paths, hasUnrelatedHead } = await collectChanges(git, worktree, unsaved);
  const pathsToSave = paths.filter((path) => isSavablePath(worktree, path));
  if (pathsToSave.length === 0) {
    if (!hasUnrelatedHead) await git(['update-ref', '-d', unsaved.ref]);
    return paths;
  }
  const stagedTree = await writeTree(git, worktree, pathsToSave);
  // Changed line endings would make the saved work conflict with every other edit of the file.
  const tree = (await preserveLineEndings(git, unsaved.start, stagedTree)) ?? stagedTree;
  const snapshot = await createInternalCommit(git, tree, unsaved.start, 'Unfinished work');
  await git(['update-ref', hasUnrelatedHead ? `${unsaved.ref}-astray` : unsaved.ref, snapshot]);
  return paths;
}
