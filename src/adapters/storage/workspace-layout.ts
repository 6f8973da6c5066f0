import type { Checkout } from '../git/repository.js';

/** A clone, and the directories in which forman stores its data. */
export interface Workspace extends Checkout {
  /** The inode number of `gitDir`, which distinguishes this clone from one that later takes its path. */
  gitDirInode: string;
  home: string;
  /** The directory under `home` for this clone's worker, worktrees, sessions and logs. It is kept after a move. */
  dir: string;
  /** `.forman/`, in the checkout. */
  records: string;
  /** The directory in `.git` from which `records` is restored after it is deleted. */
  backup: string;
}
