import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { writeGitLink } from './git-links.js';

/** Points `worktree` at the shared `gitDir`, which has a new path after a move. Returns its administrative directory. */
export function relinkWorktree(worktree: { path: string; gitDir: string }, gitDir: string): string {
  const adminDirectory = join(gitDir, 'worktrees', basename(worktree.gitDir));
  if (adminDirectory !== worktree.gitDir && existsSync(adminDirectory)) writeGitLink(worktree.path, adminDirectory);
  return adminDirectory;
}
