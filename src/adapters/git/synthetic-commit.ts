import { editTree } from './edit-tree.js';
import type { Git } from './git.js';
import { createInternalCommit } from './merge.js';

/** Creates a child of `parent`, on no branch, in which each path of `files` has the given text. */
export async function createSyntheticCommit(git: Git, parent: string, files: Map<string, string>): Promise<string> {
  if (files.size === 0) return parent;
  return createInternalCommit(git, await editTree(git, parent, files), parent, 'Replace check scripts');
}
