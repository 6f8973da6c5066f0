import { existsSync, readdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { readText } from '../storage/files.js';
import { getCommonDirectory } from './git-links.js';

function getCommonGitDirectory(checkout: string): string {
  const dotGit = join(checkout, '.git');
  if (!statSync(dotGit, { throwIfNoEntry: false })?.isFile()) return dotGit;
  return getCommonDirectory(resolve(checkout, (readText(dotGit) ?? '').replace(/^gitdir: /, '').trim()));
}

/**
 * Returns true if any worktree has `branch` checked out. Includes a worktree that is rebasing or bisecting it, which
 * `%(worktreepath)` does not report.
 */
export function isBranchInUse(checkout: string, branch: string): boolean {
  const commonDirectory = getCommonGitDirectory(checkout);
  const worktreesDirectory = join(commonDirectory, 'worktrees');
  const entries = existsSync(worktreesDirectory) ? readdirSync(worktreesDirectory, { withFileTypes: true }) : [];
  const gitDirectories = [
    commonDirectory,
    ...entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(worktreesDirectory, name)),
  ];
  const isBranchNamedInFile = (file: string): boolean =>
    existsSync(file) &&
    readText(file)
      ?.trim()
      .replace(/^(ref: )?refs\/heads\//, '') === branch;
  return gitDirectories.some((directory) =>
    ['HEAD', 'rebase-merge/head-name', 'rebase-apply/head-name', 'BISECT_START'].some((file) =>
      isBranchNamedInFile(`${directory}/${file}`),
    ),
  );
}
