import { relative } from 'node:path';
import { readReflog } from './agent-git-state.js';
import { type Git, getHeadCommit, type WorktreeLocation } from './git.js';
import { listCheckedOutSubmodules } from './git-links.js';
import { pinSubmodule } from './pinned-entries.js';

/** Returns the commit that `submodule` has in the private git directory, or null if it is that of its real HEAD. */
export async function findMovedHead(
  git: Git,
  worktree: WorktreeLocation,
  submodule: WorktreeLocation,
): Promise<string | null> {
  const commit = readReflog(worktree, 'HEAD', relative(worktree.gitDir, submodule.gitDir)).at(-1)?.commit;
  return commit && commit !== (await getHeadCommit(git, submodule)) ? commit : null;
}

/**
 * Records each submodule of `worktree` in which the agent checked out another commit, if the submodule's remote has that
 * commit. No clone could fetch any other commit. Changes no file of the submodule, so further edits remain detectable.
 */
export async function pinMovedSubmodules(git: Git, worktree: WorktreeLocation): Promise<void> {
  const submodules = listCheckedOutSubmodules(worktree);
  for (const submodule of submodules) {
    // Moving a nested submodule is a change inside its parent.
    if (submodules.some(({ path }) => submodule.path.startsWith(`${path}/`))) continue;
    const commit = await findMovedHead(git, worktree, submodule);
    if (!commit) continue;
    const options = { worktree: submodule };
    const { code, stdout } = await git.tryRun(
      ['rev-list', '-1', commit, '--not', '--remotes', '--tags', '--'],
      options,
    );
    if (code !== 0 || stdout !== '') continue;
    pinSubmodule(worktree, relative(worktree.path, submodule.path), commit);
    await git(['reset', '--quiet', '--mixed', commit, '--'], options);
  }
}
