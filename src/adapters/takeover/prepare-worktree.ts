import { mkdirSync, realpathSync } from 'node:fs';
import { getErrorMessage, UserError } from '../../domain/errors.js';
import type { Task } from '../../domain/task/task.js';
import { type Git, isAncestor } from '../git/git.js';
import { getCopyModeVariables } from '../git/hard-links.js';
import { buildInitialTree } from '../git/initial-tree.js';
import { applyCommit, createInternalCommit, type MergeResult } from '../git/merge.js';
import { getRunHead, type RunRef, readRunRefs } from '../git/refs.js';
import { restoreWorktreeFiles } from '../git/worktree.js';
import { openWorktreePool, type PooledWorktree, type WorktreePool } from '../git/worktree-pool.js';
import { openWorktreeShell, type WorktreeShellOptions } from '../git/worktree-shell.js';
import {
  deleteTakeoverRecord,
  getTakeoverDirectory,
  type TakeoverRecord,
  writeTakeoverRecord,
} from '../storage/takeovers.js';
import { createSnapshot, saveUncollectedWork } from './snapshot.js';
import { attachUserGitDirectory } from './user-git-directory.js';

export interface TakeoverWorktreeRequest extends Omit<WorktreeShellOptions, 'pool'> {
  id: number;
  run: RunRef;
  /** The unfinished task whose work the worktree gets. */
  task: Pick<Task, 'id' | 'merge'> | undefined;
  /** The record of the run's previous takeover, whose worktree is reused. */
  previous: TakeoverRecord | null;
}

/** Saves the changes that the user made after the hand-back of `previous`, and returns them as one commit. */
async function saveLateChanges(
  { git, log }: TakeoverWorktreeRequest,
  previous: TakeoverRecord,
): Promise<string | null> {
  const { hasChanges, tree, refs, unsavedPaths } = await saveUncollectedWork(git, previous);
  if (unsavedPaths.length > 0) {
    const paths = unsavedPaths.join(', ');
    throw new UserError(
      'bad_input',
      `Git cannot store ${paths} in ${previous.worktree.path}. Move that away, then try again.`,
    );
  }
  if (!hasChanges) return null;
  log(`Restoring the changes that you made after the last resume. They are also kept in ${refs[0]}.`);
  const parent = await createInternalCommit(git, previous.collected.tree, [], 'base');
  return createInternalCommit(git, tree, parent, 'Unfinished work');
}

async function provision(
  request: TakeoverWorktreeRequest,
  pool: WorktreePool,
  worktree: PooledWorktree,
): Promise<void> {
  const env = { ...request.env, ...getCopyModeVariables(worktree.path), PWD: worktree.path };
  const shell = await openWorktreeShell(worktree, { ...request, env, pool });
  // The user may have come to repair the set-up.
  const failure = await shell.provision().finally(shell.close);
  if (failure) request.log(`The set-up (${failure.command}) failed:\n${failure.output}`);
}

async function restoreTree(git: Git, worktree: PooledWorktree, head: string, { tree }: MergeResult): Promise<string> {
  await restoreWorktreeFiles(git, worktree, tree);
  return (await createSnapshot(git, worktree, head)).tree;
}

/** Creates or resets the run's takeover worktree. The caller must hold the operation lock. */
export async function prepareTakeoverWorktree(request: TakeoverWorktreeRequest): Promise<TakeoverRecord> {
  const { git, workspace, config, id, run, task, previous, log } = request;
  const directory = getTakeoverDirectory(workspace, run);
  const lateChanges = previous && (await saveLateChanges(request, previous));
  deleteTakeoverRecord(directory);
  mkdirSync(directory, { recursive: true });

  const refs = await readRunRefs(git, run);
  const head = getRunHead(refs);
  const warn = (error: unknown): void => log(getErrorMessage(error));
  const pool = await openWorktreePool({ git, directory: realpathSync(directory), gitDir: workspace.gitDir, warn });
  const worktree = await pool.lease(head);
  await provision(request, pool, worktree);

  const taskTree = task && (await buildInitialTree(git, task, refs));
  const tree = taskTree ? await restoreTree(git, worktree, head, taskTree) : await git(['rev-parse', `${head}^{tree}`]);
  const lateTree = lateChanges ? await applyCommit(git, lateChanges, tree) : null;
  if (lateTree) await restoreTree(git, worktree, head, lateTree);
  const conflicts = [taskTree, lateTree].flatMap((result) => result?.conflicts ?? []);
  if (conflicts.length > 0) log(`These files have conflicts: ${conflicts.join(', ')}`);

  const mergeHead = task?.merge && !(await isAncestor(git, task.merge, head)) ? task.merge : null;
  // The user's index is a copy of this one. As in `git merge`, a merge is staged, so that a commit has all of it.
  await git(['read-tree', '--reset', mergeHead ? tree : head], { worktree });
  await attachUserGitDirectory(git, worktree, config.ambient, { branch: run.branch, head, mergeHead });
  const { path, gitDir, kept } = worktree;
  const initial = { head, tree };
  const workRefs = previous?.workRefs ?? [];
  const record = {
    id,
    run,
    worktree: { path, gitDir, kept },
    initial,
    collected: initial,
    isHandedBack: false,
    workRefs,
  };
  writeTakeoverRecord(directory, record);
  return record;
}
