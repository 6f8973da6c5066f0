import { existsSync, readdirSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { readText } from '../storage/files.js';
import type { WorktreeLocation } from './git.js';
import { readWorktreeFile, statWorktreePath, writeWorktreeFile } from './worktree-files.js';

/** Returns the git directory that has the objects and refs of the administrative directory `gitDir`. */
export function getCommonDirectory(gitDir: string): string {
  return resolve(gitDir, readText(join(gitDir, 'commondir'))?.trim() ?? '.');
}

/** Points the `.git` file in `path` at `gitDir`. */
export function writeGitLink(path: string, gitDir: string): void {
  const text = `gitdir: ${gitDir}\n`;
  if (readWorktreeFile(path, '.git') !== text) writeWorktreeFile(path, '.git', text);
}

function findSubmodules(directory: string): WorktreeLocation[] {
  const entries = existsSync(directory) ? readdirSync(directory, { withFileTypes: true }) : [];
  return entries
    .filter((entry) => entry.isDirectory())
    .flatMap(({ name }) => {
      const gitDir = join(directory, name);
      // A submodule's name can contain slashes.
      if (!existsSync(join(gitDir, 'HEAD'))) return findSubmodules(gitDir);
      const path = /^\tworktree = "?(.*?)"?$/m.exec(readText(join(gitDir, 'config')) ?? '')?.[1];
      const submodule = path ? [{ path: resolve(gitDir, path.replace(/\\(.)/g, '$1')), gitDir }] : [];
      return [...submodule, ...findSubmodules(join(gitDir, 'modules'))];
    });
}

/**
 * Lists the submodules that forman has cloned for `worktree`, each before its own submodules. Reads only the
 * administrative directory, which confined processes cannot write.
 */
export function listClonedSubmodules(worktree: WorktreeLocation): WorktreeLocation[] {
  return findSubmodules(join(worktree.gitDir, 'modules')).filter(({ path }) => path.startsWith(`${worktree.path}/`));
}

export function listCheckedOutSubmodules(worktree: WorktreeLocation): WorktreeLocation[] {
  return listClonedSubmodules(worktree).filter(({ path }) =>
    statWorktreePath(worktree.path, join(relative(worktree.path, path), '.git')),
  );
}

/** Points the `.git` files of `worktree` and its submodules at their real git directories. */
export function restoreGitLinks(worktree: WorktreeLocation): void {
  for (const { path, gitDir } of [worktree, ...listCheckedOutSubmodules(worktree)]) writeGitLink(path, gitDir);
}
