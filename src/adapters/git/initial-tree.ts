import type { Task } from '../../domain/task/task.js';
import type { Git } from './git.js';
import { applyCommit, type MergeResult, mergeTrees } from './merge.js';
import { getRunHead, type RunRefs } from './refs.js';

/** Returns the tree to restore on top of the branch: the task's unfinished work, or the merge that it must resolve. */
export function buildInitialTree(
  git: Git,
  task: Pick<Task, 'id' | 'merge'>,
  refs: RunRefs,
): Promise<MergeResult> | null {
  const unfinished = refs.privateRefs.get(`work/${task.id}`);
  if (unfinished) return applyCommit(git, unfinished, getRunHead(refs));
  return task.merge ? mergeTrees(git, getRunHead(refs), task.merge) : null;
}
