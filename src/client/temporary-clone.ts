import { basename, join } from 'node:path';
import { discardPrivateGitDirectory } from '../adapters/git/private-git-directory.js';
import { UserError } from '../domain/errors.js';
import type { ClientSession } from './session.js';

/** A clone of the checkout's HEAD, for an agent that must not modify the checkout. */
export interface TemporaryClone {
  path: string;
  gitDir: string;
  /** Creates the clone on the first call. After `markDirty`, it discards all changes. */
  prepare(): Promise<void>;
  markDirty(): void;
  /** Resolves once the clone is no longer being created, so that its directory can be deleted. */
  waitUntilCreated(): Promise<unknown>;
}

const SKIP_LFS_ENV = { GIT_LFS_SKIP_SMUDGE: '1' };

/** The caller deletes `directory`. */
export function openTemporaryClone({ workspace, git }: ClientSession, directory: string): TemporaryClone {
  const worktree = { path: join(directory, basename(workspace.root)), gitDir: join(directory, '.repository') };
  let clonedCommit: Promise<string> | undefined;
  let isDirty = false;

  async function cloneRepository(): Promise<string> {
    const flags = ['--quiet', '--shared', '--template=', '--single-branch', `--separate-git-dir=${worktree.gitDir}`];
    const options = { config: { 'checkout.workers': '0' }, env: SKIP_LFS_ENV };
    await git(['clone', ...flags, workspace.root, worktree.path], options);
    const { code, stdout } = await git.tryRun(['rev-parse', '--verify', 'HEAD'], { worktree });
    if (code === 0) return stdout.trim();
    throw new UserError(
      'no_commits',
      'This branch has no commits for the agent to read. Make a first commit, then try again.',
    );
  }

  return {
    ...worktree,
    async prepare() {
      clonedCommit ??= cloneRepository();
      const commit = await clonedCommit;
      if (!isDirty) return;
      discardPrivateGitDirectory(worktree);
      await git(['reset', '--quiet', '--hard', commit], { worktree, env: SKIP_LFS_ENV });
      await git(['clean', '-ffdxq'], { worktree });
      isDirty = false;
    },
    markDirty() {
      isDirty = true;
    },
    waitUntilCreated: async () => clonedCommit?.catch(() => {}),
  };
}
