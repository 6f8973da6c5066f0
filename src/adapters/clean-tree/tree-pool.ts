import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import pLimit from 'p-limit';
import type { Git } from '../git/git.js';
import { getPrivateGitDirectory } from '../git/private-git-directory.js';
import { removeWithoutBlocking } from '../git/worktree-files.js';
import { getTreeLayout, type TreeLayout } from './layout.js';
import { affectsSetup, type SetupInputs } from './setup-inputs.js';
import { listTreeChanges } from './tree-repository.js';
import { isSetupReusable, type TreeRequest } from './tree-request.js';
import { type CheckTree, loadCheckTree } from './tree-state.js';

export interface TreeLease {
  tree: CheckTree;
  /** True if the outputs that `tree.state` describes are valid for the request. */
  isReusable: boolean;
}

/** The trees in which checks run. No agent is given one. */
export interface CheckTreePool {
  directory: string;
  /** Leases the tree whose set-up fits `request`. Otherwise adds one, or if there are `maxSize`, takes the oldest. */
  lease(request: TreeRequest, maxSize: number): Promise<TreeLease>;
  /** No process may still be running in `tree`. */
  release(tree: CheckTree): void;
  /** Deletes a leased tree. */
  remove(tree: CheckTree): Promise<void>;
  /** Calls `prepare` in the background if the pool has no tree. `lease` waits for it, except in `prepare` itself. */
  prewarm(prepare: (pool: CheckTreePool) => Promise<void>): void;
  /**
   * True if the last traced set-up read or named a path that differs between the two commits. It serves the agents'
   * worktrees, where a stale output changes no verdict, so it is false when unsure.
   */
  haveSetupInputsChanged(git: Git, from: string, to: string): Promise<boolean>;
  /** Removes all but the `keepCount` most recently used idle trees, and returns the number removed. */
  trim(keepCount: number): Promise<number>;
}

async function deleteTreeFiles(tree: TreeLayout): Promise<void> {
  // The marker of a tree with secrets is in `dataDirectory`, and must outlast them.
  for (const path of [tree.setupRecordFile, tree.path, getPrivateGitDirectory(tree), tree.dataDirectory])
    await removeWithoutBlocking(path);
}

/** The caller must hold the worker lock and have stopped all earlier processes. */
export async function openCheckTreePool(directory: string, warn: (error: unknown) => void): Promise<CheckTreePool> {
  /** Ordered by last use, the most recent first. */
  let idleTrees: CheckTree[] = [];
  const usedIndexes = new Set<number>();
  const withSelectionLock = pLimit(1);
  let lastInputs: SetupInputs | null = null;
  let prewarming: Promise<void> | null = null;

  function addTree(): CheckTree {
    let index = 1;
    while (usedIndexes.has(index)) index++;
    const layout = getTreeLayout(directory, index);
    mkdirSync(layout.dataDirectory, { recursive: true });
    usedIndexes.add(index);
    return loadCheckTree(layout);
  }

  async function selectTree(request: TreeRequest, maxSize: number): Promise<TreeLease> {
    // The tree that last had the commit has the downloads of its checks, which an offline command cannot repeat.
    const hasCommit = ({ lastCommit }: CheckTree): number => Number(lastCommit === request.commit);
    for (const tree of idleTrees.toSorted((a, b) => hasCommit(b) - hasCommit(a)))
      if (tree.state && (await isSetupReusable(tree.state, request))) return { tree, isReusable: true };
    // Keeping the other set-ups spares a rebuild each time that leases alternate between a branch and its base.
    const unusedTree = idleTrees.find(({ state }) => !state || state.setup.inputs?.readsGitState);
    const oldestTree = usedIndexes.size >= maxSize ? idleTrees.at(-1) : undefined;
    return { tree: unusedTree ?? oldestTree ?? addTree(), isReusable: false };
  }

  const leaseNow: CheckTreePool['lease'] = (request, maxSize) =>
    withSelectionLock(async () => {
      const lease = await selectTree(request, maxSize);
      idleTrees = idleTrees.filter((tree) => tree !== lease.tree);
      lease.tree.lastCommit = request.commit;
      return lease;
    });

  const pool: CheckTreePool = {
    directory,
    async lease(request, maxSize) {
      await prewarming;
      return leaseNow(request, maxSize);
    },
    release(tree) {
      idleTrees = [tree, ...idleTrees];
      lastInputs = tree.state?.setup.inputs ?? lastInputs;
    },
    async haveSetupInputsChanged(git, from, to) {
      const inputs = lastInputs;
      if (!inputs?.isTraced) return false;
      return affectsSetup({ ...inputs, readsGitState: false }, (await listTreeChanges(git, from, to)) ?? []);
    },
    async remove(tree) {
      await deleteTreeFiles(tree);
      usedIndexes.delete(tree.index);
    },
    prewarm(prepare) {
      if (prewarming || usedIndexes.size > 0) return;
      prewarming = prepare({ ...pool, lease: leaseNow })
        .catch(warn)
        .finally(() => {
          prewarming = null;
        });
    },
    async trim(keepCount) {
      const surplus = await withSelectionLock(() => idleTrees.splice(keepCount));
      for (const tree of surplus) await pool.remove(tree);
      return surplus.length;
    },
  };

  const names = existsSync(directory) ? readdirSync(directory) : [];
  for (const index of new Set(names.map((name) => Number.parseInt(name, 10)).filter(Number.isInteger))) {
    const tree = loadCheckTree(getTreeLayout(directory, index));
    usedIndexes.add(index);
    if (tree.state && !existsSync(tree.secretMarkerFile)) pool.release(tree);
    else await pool.remove(tree).catch(warn);
  }
  return pool;
}
