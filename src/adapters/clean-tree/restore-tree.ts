import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { removeRecursively, statWorktreePath } from '../git/worktree-files.js';
import { listCargoArtifacts } from './cargo-artifacts.js';
import { type FileVersions, readVersions, removeUnexpectedPaths } from './file-versions.js';
import { restoreOutputs } from './output-backup.js';
import { RETAINED_CACHE_PATHS } from './retained-caches.js';
import { checkOutTree, listGitLinks, listSubmodulePaths } from './tree-repository.js';
import type { TreeRequest } from './tree-request.js';
import { type CheckTree, type OutputArea, saveOutputs, saveSources, type TreeState } from './tree-state.js';

interface Damage {
  missingSources: string[];
  missingOutputs: Record<OutputArea, string[]>;
  /** The paths in the checkout that are neither sources nor outputs, and were kept. */
  retainedPaths: Set<string>;
}

const listMissingPaths = (versions: FileVersions, intactPaths: Set<string>): string[] =>
  [...versions.keys()].filter((path) => !intactPaths.has(path));

function removePaths({ path: root }: CheckTree, paths: string[]): void {
  for (const path of paths) if (statWorktreePath(root, path)) removeRecursively(join(root, path));
}

/** Deletes everything that was added to `tree` or changed in it since `state`. */
async function removeChanges(tree: CheckTree, { sources, outputs }: TreeState): Promise<Damage> {
  for (const root of [tree.path, tree.cacheDirectory])
    if (!lstatSync(root).isDirectory()) throw new Error(`${root} is no longer a directory.`);
  const retainedPaths = new Set([...listGitLinks(tree), ...(await listCargoArtifacts(tree, sources.keys()))]);
  const intactPaths = await removeUnexpectedPaths(
    tree.path,
    (path) => outputs.tree.get(path) ?? sources.get(path),
    retainedPaths,
  );
  const intactCachePaths = await removeUnexpectedPaths(
    tree.cacheDirectory,
    (path) => outputs.cache.get(path),
    RETAINED_CACHE_PATHS,
  );
  return {
    retainedPaths,
    missingSources: listMissingPaths(sources, intactPaths),
    missingOutputs: {
      tree: listMissingPaths(outputs.tree, intactPaths),
      cache: listMissingPaths(outputs.cache, intactCachePaths),
    },
  };
}

/** Deletes the copies of `copyFiles`, the outputs with a secret, and whatever a check may have written a secret to. */
export async function removeSecrets(tree: CheckTree, state: TreeState): Promise<void> {
  removePaths(tree, [...state.setup.copiedPaths, ...state.setup.secretPaths]);
  await removeChanges(tree, state);
}

/**
 * Brings `tree` to the commit of `request`, with the outputs of the set-up that `state` describes. Returns false if that
 * takes a new set-up.
 */
export async function restoreTree(tree: CheckTree, state: TreeState, request: TreeRequest): Promise<boolean> {
  const { overwrittenPaths } = state.setup;
  removePaths(tree, overwrittenPaths);
  const { missingSources, missingOutputs, retainedPaths } = await removeChanges(tree, state);
  const submodulePaths = listSubmodulePaths(tree).filter((path) => state.sources.has(path));
  const isDamaged = (submodule: string): boolean =>
    !statWorktreePath(tree.path, join(submodule, '.git')) ||
    missingSources.some((path) => path.startsWith(`${submodule}/`));
  if (submodulePaths.some(isDamaged)) return false;

  await checkOutTree(request.source, tree, request.commit);
  // Git has written them again.
  removePaths(tree, overwrittenPaths);
  if (!(await restoreOutputs(tree, state, request.root, missingOutputs))) return false;
  if (missingOutputs.tree.length + missingOutputs.cache.length > 0) saveOutputs(tree, state);
  state.sources = await readVersions(tree.path, (path) => state.outputs.tree.has(path) || retainedPaths.has(path));
  saveSources(tree, state);
  return true;
}
