import { rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { shortenCommit } from '../../domain/text.js';
import { importAgentCommits } from '../git/agent-git-state.js';
import type { Git } from '../git/git.js';
import { listCheckedOutSubmodules } from '../git/git-links.js';
import { preserveLineEndings } from '../git/line-endings.js';
import { createInternalCommit } from '../git/merge.js';
import { findMovedHead, pinMovedSubmodules } from '../git/moved-submodules.js';
import { readPinnedSubmodules } from '../git/pinned-entries.js';
import { getRunRefName } from '../git/refs.js';
import { listModifiedSubmodules } from '../git/submodules.js';
import { isSavablePath, listChangedPaths, resetIndex, type Worktree, writeTree } from '../git/worktree.js';
import type { TakeoverRecord, WorktreeState } from '../storage/takeovers.js';
import { listAddedFiles, readUserGitState } from './user-git-directory.js';

// Reads a takeover worktree through its real administrative directory, so that the user's own index and HEAD, which may
// be in use, stay as they are.

/** Keeps the user's commits reachable while they are read. */
const IMPORTED_HEAD_REF = 'takeover/head';

export interface ImportedCommits {
  head: string;
  /** The refs of the user's stashes and other branches. */
  otherRefs: string[];
  problem: string | null;
}

/** Returns a ref that outlasts the run, like every `work/` ref. */
const getKeptRefName = ({ run }: TakeoverRecord, commit: string): string =>
  getRunRefName(run, `work/takeover-${shortenCommit(commit)}`);

/** Copies the user's commits to the repository. */
export async function importUserCommits(git: Git, record: TakeoverRecord): Promise<ImportedCommits> {
  const { run, worktree, initial } = record;
  const { head, otherCommits, problem } = await readUserGitState(git, worktree, { ...run, head: initial.head });
  const refsByCommit = new Map(otherCommits.map((commit) => [commit, getKeptRefName(record, commit)]));
  const otherRefs = [...refsByCommit.values()];
  if (head !== initial.head) refsByCommit.set(head, getRunRefName(run, IMPORTED_HEAD_REF));
  const imported = await importAgentCommits(git, worktree, refsByCommit);
  const invalidCommit = [...refsByCommit.keys()].find((commit) => !imported.has(commit));
  if (invalidCommit)
    throw new Error(`Commit ${invalidCommit} in ${worktree.path} is corrupt. \`git fsck\` there shows why.`);
  return { head, otherRefs, problem };
}

/** Lists the submodules with edits, new files, or a commit that their remote lacks. */
async function listSubmodulesWithWork(git: Git, worktree: Worktree): Promise<string[]> {
  const paths = new Set(await listModifiedSubmodules(git, worktree));
  for (const submodule of listCheckedOutSubmodules(worktree)) {
    const untrackedListing = await git(['ls-files', '--others', '--exclude-standard'], { worktree: submodule });
    if (untrackedListing || (await findMovedHead(git, worktree, submodule)))
      paths.add(relative(worktree.path, submodule.path));
  }
  return [...paths];
}

interface UserChanges {
  paths: string[];
  /** The submodules with work that no commit of the run can hold. They are not in `paths`. */
  submodulesWithWork: string[];
}

/** Lists the user's changes from `commit`, which becomes HEAD of the administrative directory. */
export async function listUserChanges(git: Git, worktree: Worktree, commit: string): Promise<UserChanges> {
  // The caller holds the operation lock, so only a killed git can have left these.
  for (const name of ['index.lock', 'HEAD.lock']) rmSync(join(worktree.gitDir, name), { force: true });
  await git(['update-ref', '--no-deref', 'HEAD', commit], { worktree });
  await resetIndex(git, worktree);
  await pinMovedSubmodules(git, worktree);
  const submodulesWithWork = await listSubmodulesWithWork(git, worktree);
  // A merge moves a submodule's pointer and not its checkout, which must not be taken for a move back.
  const pinnedSubmodules = readPinnedSubmodules(worktree);
  const unmovedSubmodules = listCheckedOutSubmodules(worktree)
    .map(({ path }) => relative(worktree.path, path))
    .filter((path) => !pinnedSubmodules.has(path));
  const excludedPaths = new Set([...submodulesWithWork, ...unmovedSubmodules]);
  const changedPaths = await listChangedPaths(git, worktree, { keepsRepositories: true });
  const paths = new Set([...changedPaths, ...(await listAddedFiles(git, worktree, commit))]);
  return { paths: [...paths].filter((path) => !excludedPaths.has(path)), submodulesWithWork };
}

export interface Snapshot extends WorktreeState {
  /** A commit of the uncommitted changes on `head`. Null if there are none. */
  uncommitted: string | null;
  /** Changed paths that a commit cannot hold: work in submodules, nested repositories and very large files. */
  unsavedPaths: string[];
}

/** Snapshots the files of `worktree`. Equal files and an equal `head` give the same commit. */
export async function createSnapshot(git: Git, worktree: Worktree, head: string): Promise<Snapshot> {
  const { paths, submodulesWithWork } = await listUserChanges(git, worktree, head);
  const isSavable = (path: string): boolean => isSavablePath(worktree, path);
  const changedTree = await preserveLineEndings(git, head, await writeTree(git, worktree, paths.filter(isSavable)));
  const [headTree = '', date] = (await git(['log', '-1', '--format=%T %cI', head])).split(' ');
  const tree = changedTree ?? headTree;
  const uncommitted = tree === headTree ? null : await createInternalCommit(git, tree, head, 'Unfinished work', date);
  return {
    head,
    tree,
    uncommitted,
    unsavedPaths: [...submodulesWithWork, ...paths.filter((path) => !isSavable(path))],
  };
}

export interface UncollectedWork extends Snapshot {
  /** True if the worktree has commits or files that the run has not received. */
  hasChanges: boolean;
  /** The refs that hold the user's stashes and other branches and, once saved, first of all these changes. */
  refs: string[];
}

export async function readUncollectedWork(git: Git, record: TakeoverRecord): Promise<UncollectedWork> {
  const { head, otherRefs } = await importUserCommits(git, record);
  const snapshot = await createSnapshot(git, record.worktree, head);
  const hasChanges = head !== record.collected.head || snapshot.tree !== record.collected.tree;
  return { ...snapshot, hasChanges, refs: otherRefs };
}

/** Stores under private refs whatever the worktree has that the run has not received. */
export async function saveUncollectedWork(git: Git, record: TakeoverRecord): Promise<UncollectedWork> {
  const work = await readUncollectedWork(git, record);
  if (!work.hasChanges) return work;
  const commit = work.uncommitted ?? work.head;
  const ref = getKeptRefName(record, commit);
  await git(['update-ref', ref, commit]);
  return { ...work, refs: [ref, ...work.refs] };
}
