import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import pLimit from 'p-limit';
import * as z from 'zod/mini';
import { number, type Schema, text, textList, textOrNull } from '../../domain/schemas/common.js';
import { appendVersion, readLatestVersion, readText } from '../storage/files.js';
import { retryWhileDiskFull } from '../storage/storage-fault.js';
import { getImportDirectory } from './agent-git-state.js';
import type { Git } from './git.js';
import { hasDependencyChanges } from './lockfiles.js';
import { discardPrivateGitDirectory, getPrivateGitDirectory } from './private-git-directory.js';
import { relinkWorktree } from './relink-worktree.js';
import { type ScrubbedWorktree, scrubWorktree } from './scrub-worktree.js';
import {
  checkOutCommit,
  removeUntrackedFiles,
  repairWorktreeState,
  saveUnsavedWork,
  type UnsavedWork,
} from './worktree.js';
import { removeRecursively, removeWithoutBlocking } from './worktree-files.js';

/** The state of a worktree that is persisted for crash recovery. */
interface WorktreeRecord extends ScrubbedWorktree {
  index: number;
  /** The commit on which the setup hook last ran. */
  setupCommit?: string | null;
  /** Key of a session that was interrupted in this worktree and can be resumed only in it. */
  reservedFor: string | null;
  /** Set while the worktree has changes that are not saved under a ref. */
  unsaved: UnsavedWork | null;
}

const worktreeRecordSchema: Schema<WorktreeRecord> = z.lazy(() =>
  z.object({
    index: number,
    path: text,
    gitDir: text,
    kept: textList,
    setup: textOrNull,
    setupCommit: z.nullish(text),
    copied: z.nullish(textList),
    reservedFor: textOrNull,
    unsaved: z.nullable(z.object({ ref: text, start: text })),
  }),
);

export interface PooledWorktree extends WorktreeRecord {
  /** The commit that the files are known to match, with no extra untracked files. Null if unknown. */
  cleanCommit: string | null;
}

export interface WorktreePool {
  /** Leases a worktree at `commit` for exclusive use. Prefers the worktree reserved for `sessionKey`, then `preferredPath`. */
  lease(commit: string, sessionKey?: string, preferredPath?: string): Promise<PooledWorktree>;
  update(worktree: PooledWorktree, change: Partial<WorktreeRecord>): void;
  /** Saves any unsaved work and returns `worktree` to the pool. No process may still be running in it. */
  release(worktree: PooledWorktree): Promise<void>;
  /** Resets used worktrees to `commit` and grows the pool to `size`, sequentially and in the background. */
  prewarm(commit: string, size: number, prepare: (worktree: PooledWorktree) => Promise<void>): void;
  /** Removes all but `keepCount` idle worktrees and returns the number removed. */
  trim(keepCount: number): Promise<number>;
}

export interface WorktreePoolOptions {
  git: Git;
  directory: string;
  /** The shared `.git`. */
  gitDir: string;
  /** Returns the secrets that an idle worktree must not have. */
  getSecrets?(): string[];
  warn(error: unknown): void;
}

/**
 * The caller must hold the worker lock and have stopped all earlier processes: existing worktrees are treated as
 * abandoned.
 */
export async function openWorktreePool({
  git,
  directory,
  gitDir,
  getSecrets = () => [],
  warn,
}: WorktreePoolOptions): Promise<WorktreePool> {
  const idleWorktrees = new Set<PooledWorktree>();
  const usedIndexes = new Set<number>();
  // `git worktree add` reads every worktree's administrative directory and fails on a partially created one.
  const withWorktreeListLock = pLimit(1);
  /** Resets in progress on idle worktrees. Waiting for one is cheaper than creating a worktree. */
  const pendingResets = new Map<PooledWorktree, Promise<void>>();
  let isPrewarming = false;
  let targetSize = 0;

  const getRecordPath = (index: number): string => join(directory, `${index}.jsonl`);
  const update: WorktreePool['update'] = (worktree, change) => {
    const { cleanCommit: _, ...record } = Object.assign(worktree, change);
    appendVersion(getRecordPath(worktree.index), record);
  };

  async function deleteWorktreeFiles(index: number): Promise<void> {
    const path = join(directory, String(index));
    rmSync(getRecordPath(index), { force: true });
    await removeWithoutBlocking(path);
    for (const sibling of [getPrivateGitDirectory({ path }), getImportDirectory({ path })]) removeRecursively(sibling);
    // `git worktree prune` would also unregister the user's worktrees on an unmounted disk.
    const adminDirectory = join(gitDir, 'worktrees');
    for (const name of existsSync(adminDirectory) ? readdirSync(adminDirectory) : []) {
      const target = readText(join(adminDirectory, name, 'gitdir'))?.trim();
      if (target && resolve(adminDirectory, name, target) === join(path, '.git'))
        await withWorktreeListLock(() => rm(join(adminDirectory, name), { recursive: true, force: true }));
    }
  }

  async function createWorktree(commit: string): Promise<PooledWorktree> {
    let index = 1;
    while (usedIndexes.has(index)) index++;
    usedIndexes.add(index);
    const path = join(directory, String(index));
    try {
      await deleteWorktreeFiles(index);
      await withWorktreeListLock(() => git(['worktree', 'add', '--quiet', '--detach', '--no-checkout', path, commit]));
      const worktreeGitDir = resolve(
        path,
        readText(join(path, '.git'))
          ?.replace(/^gitdir: /, '')
          .trim() ?? '',
      );
      const worktree: PooledWorktree = {
        index,
        path,
        gitDir: worktreeGitDir,
        kept: [],
        setup: null,
        reservedFor: null,
        unsaved: null,
        cleanCommit: commit,
      };
      await checkOutCommit(git, worktree, commit);
      update(worktree, {});
      return worktree;
    } catch (error) {
      usedIndexes.delete(index);
      throw error;
    }
  }

  async function removeWorktree(worktree: PooledWorktree): Promise<void> {
    idleWorktrees.delete(worktree);
    await pendingResets.get(worktree);
    await deleteWorktreeFiles(worktree.index);
    usedIndexes.delete(worktree.index);
  }

  function scrub(worktree: PooledWorktree): Promise<void> {
    return scrubWorktree(git, worktree, getSecrets(), (change) => update(worktree, change)).catch(warn);
  }

  async function release(worktree: PooledWorktree, isAbandoned = false): Promise<void> {
    const mayHaveSecrets = isAbandoned || worktree.unsaved !== null || Boolean(worktree.copied);
    if (worktree.unsaved) {
      // If saving fails, the worktree keeps its files and stays out of the pool, and the next worker retries.
      const { unsaved } = worktree;
      const saveWork = async (): Promise<void> => {
        const paths = await saveUnsavedWork(git, worktree, unsaved);
        update(worktree, { unsaved: null, ...(hasDependencyChanges(paths) && { setup: null }) });
      };
      // The step's retry would otherwise start in another worktree, without this work.
      await (isAbandoned ? saveWork() : retryWhileDiskFull([directory, gitDir], saveWork));
    }
    try {
      discardPrivateGitDirectory(worktree);
    } catch (error) {
      // `lease` repeats this, and replaces the worktree if it fails again.
      warn(error);
    }
    if (mayHaveSecrets) await scrub(worktree);
    idleWorktrees.add(worktree);
  }

  async function resetToCommit(worktree: PooledWorktree, commit: string): Promise<void> {
    const { cleanCommit } = worktree;
    worktree.cleanCommit = null;
    discardPrivateGitDirectory(worktree);
    repairWorktreeState(worktree);
    if (cleanCommit !== commit) await checkOutCommit(git, worktree, commit);
    if (!cleanCommit) await removeUntrackedFiles(git, worktree);
  }

  async function resetInBackground(worktree: PooledWorktree, commit: string): Promise<void> {
    // Only log a failure: `lease` repeats the reset and handles the error.
    const pendingReset = resetToCommit(worktree, commit).then(
      () => void Object.assign(worktree, { cleanCommit: commit }),
      warn,
    );
    pendingResets.set(worktree, pendingReset);
    await pendingReset;
    pendingResets.delete(worktree);
  }

  async function lease(commit: string, sessionKey?: string, preferredPath?: string): Promise<PooledWorktree> {
    const scoreWorktree = (worktree: PooledWorktree): number =>
      (worktree.reservedFor === sessionKey ? 32 : 0) +
      (worktree.reservedFor ? 0 : 16) +
      (worktree.path === preferredPath ? 8 : 0) +
      (worktree.setup ? 4 : 0) +
      (worktree.cleanCommit ? 2 : 0) +
      (worktree.cleanCommit === commit ? 1 : 0);
    const worktree = [...idleWorktrees].sort((a, b) => scoreWorktree(b) - scoreWorktree(a))[0];
    if (!worktree) return Object.assign(await createWorktree(commit), { cleanCommit: null });
    idleWorktrees.delete(worktree);
    try {
      await pendingResets.get(worktree);
      await resetToCommit(worktree, commit);
      return worktree;
    } catch (error) {
      // An idle worktree has no unsaved work, so it is safe to replace.
      warn(error);
      await removeWorktree(worktree);
      return lease(commit, sessionKey, preferredPath);
    }
  }

  const prewarm: WorktreePool['prewarm'] = (commit, size, prepare) => {
    targetSize = size;
    const growPool = async (): Promise<void> => {
      for (const worktree of [...idleWorktrees])
        if (idleWorktrees.has(worktree) && !worktree.cleanCommit && !worktree.reservedFor)
          await resetInBackground(worktree, commit);
      while (usedIndexes.size < targetSize) {
        const worktree = await createWorktree(commit);
        await prepare(worktree).finally(async () => {
          if (worktree.copied) await scrub(worktree);
          idleWorktrees.add(worktree);
        });
      }
    };
    if (isPrewarming) return;
    isPrewarming = true;
    growPool()
      .catch(warn)
      .finally(() => {
        isPrewarming = false;
      });
  };

  async function trim(keepCount: number): Promise<number> {
    targetSize = Math.min(targetSize, keepCount);
    const surplus = [...idleWorktrees].sort((a, b) => a.index - b.index).slice(keepCount);
    for (const worktree of surplus) idleWorktrees.delete(worktree);
    await Promise.all(surplus.map(removeWorktree));
    return surplus.length;
  }

  mkdirSync(directory, { recursive: true });
  const directoryNames = readdirSync(directory).filter((name) => /^\d+$/.test(name));
  await Promise.all(
    directoryNames.map(Number).map(async (index) => {
      const record = readLatestVersion(getRecordPath(index), worktreeRecordSchema);
      if (record) record.gitDir = relinkWorktree(record, gitDir);
      if (!record || (!existsSync(record.gitDir) && !record.unsaved)) return deleteWorktreeFiles(index);
      const worktree = { ...record, cleanCommit: null };
      usedIndexes.add(index);
      await release(worktree, true).catch(warn);
    }),
  );
  return { lease, update, release: (worktree) => release(worktree), prewarm, trim };
}
