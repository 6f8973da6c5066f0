import { closeSync, existsSync, realpathSync } from 'node:fs';
import { getErrorMessage } from '../../domain/errors.js';
import type { RunIdentity } from '../../domain/run/identifiers.js';
import { type Git, splitLines } from '../git/git.js';
import { releaseRunRefs } from '../git/release-run-refs.js';
import { removeWithoutBlocking } from '../git/worktree-files.js';
import { openWorktreePool } from '../git/worktree-pool.js';
import { tryAcquireLock, withLock } from '../storage/file-lock.js';
import {
  deleteTakeoverRecord,
  getOperationLockPath,
  getTakeoverDirectory,
  getTerminalLockPath,
  readTakeoverRecord,
  type TakeoverRecord,
} from '../storage/takeovers.js';
import type { Workspace } from '../storage/workspace.js';
import { saveUncollectedWork } from './snapshot.js';

/** Does nothing while a terminal is open in the worktree. */
async function removeWorktree(git: Git, { gitDir }: Workspace, directory: string): Promise<void> {
  const lock = tryAcquireLock(getTerminalLockPath(directory));
  if (lock === null) return;
  try {
    deleteTakeoverRecord(directory);
    const pool = await openWorktreePool({ git, directory: realpathSync(directory), gitDir, warn: () => {} });
    await pool.trim(0);
    await removeWithoutBlocking(directory);
  } finally {
    closeSync(lock);
  }
}

async function saveRemainingWork(
  git: Git,
  record: TakeoverRecord,
): Promise<{ refs: string[]; unsavedPaths: string[] }> {
  const { refs, unsavedPaths } = await saveUncollectedWork(git, record);
  const unusedRefs =
    record.workRefs.length > 0
      ? splitLines(await git(['for-each-ref', '--format=%(refname)', ...record.workRefs]))
      : [];
  return { refs: [...refs, ...unusedRefs], unsavedPaths };
}

/**
 * Removes the takeover worktree of a run that has ended, after saving the user's work. Returns a sentence that says
 * where the work is, or null if the branch has all of it.
 */
export async function releaseTakeoverWorktree(
  git: Git,
  workspace: Workspace,
  run: { ticket: string; key: string },
): Promise<string | null> {
  const directory = getTakeoverDirectory(workspace, run);
  if (!existsSync(directory)) return null;
  return withLock(getOperationLockPath(workspace, run), async () => {
    const record = readTakeoverRecord(workspace, directory);
    const keptWorktreeText = `Your takeover's worktree is kept at ${record?.worktree.path}`;
    const saved = record ? await saveRemainingWork(git, record).catch(getErrorMessage) : { refs: [], unsavedPaths: [] };
    if (typeof saved === 'string') return `${keptWorktreeText}, because it could not be saved: ${saved}`;
    if (saved.unsavedPaths.length > 0)
      return `${keptWorktreeText}, because git cannot store ${saved.unsavedPaths.join(', ')}.`;
    await removeWorktree(git, workspace, directory);
    return saved.refs.length > 0 ? `What you left in the takeover is kept in ${saved.refs.join(', ')}.` : null;
  });
}

/** Releases the takeover worktree and the refs of a closed run. Returns where any work is that its branch lacks. */
export async function releaseRunWork(
  git: Git,
  workspace: Workspace,
  run: RunIdentity,
  merged: boolean,
): Promise<string | null> {
  const sentences = [await releaseTakeoverWorktree(git, workspace, run), await releaseRunRefs(git, run, merged)];
  return sentences.filter(Boolean).join(' ') || null;
}
