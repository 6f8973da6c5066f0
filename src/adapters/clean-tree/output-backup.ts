import {
  chmodSync,
  constants,
  copyFileSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { copyIntoWorktree } from '../git/copy-files.js';
import { clearWorktreePath, statWorktreePath } from '../git/worktree-files.js';
import { isInSkippedDirectory } from '../secrets/directory-scan.js';
import { formatVersion, parseDirectoryMode } from './file-versions.js';
import { type CheckTree, getAreaRoot, OUTPUT_AREAS, type OutputArea, type TreeState } from './tree-state.js';

// Checks often overwrite some of the set-up's output, such as `dist`. A backup spares the next lease a set-up. Installed
// packages have none until a check has changed them, because it would double their size on disk.

const MAX_FILE_COUNT = 5000;
const MAX_TOTAL_BYTES = 256 * 2 ** 20;

/** Copies a regular file with its mtime, which build tools compare, or a symlink. Ignores other types. */
function copyEntry(sourceRoot: string, targetRoot: string, path: string): void {
  const source = join(sourceRoot, path);
  const stats = statWorktreePath(sourceRoot, path);
  if (stats?.isSymbolicLink()) symlinkSync(readlinkSync(source), clearWorktreePath(targetRoot, path));
  if (!stats?.isFile()) return;
  const target = clearWorktreePath(targetRoot, path);
  copyFileSync(source, target, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
  utimesSync(target, stats.atimeMs / 1000, stats.mtimeMs / 1000);
}

const isPackageFile = (area: OutputArea, path: string): boolean =>
  area === 'tree' ? isInSkippedDirectory(path) : path.includes('/');

/** Saves the outputs that checks are likely to change: on disk, or in memory if they contain a secret. */
export async function backUpOutputs(tree: CheckTree, { setup, outputs }: TreeState): Promise<void> {
  for (const path of setup.secretPaths) {
    const stats = statWorktreePath(tree.path, path);
    if (stats?.isFile())
      tree.withheldFiles.set(path, { content: readFileSync(join(tree.path, path)), mode: stats.mode });
  }
  const [copiedPaths, overwrittenPaths] = [new Set(setup.copiedPaths), new Set(setup.overwrittenPaths)];
  const isExcluded = (path: string): boolean =>
    copiedPaths.has(path) || setup.secretPaths.some((secretPath) => `${path}/`.startsWith(`${secretPath}/`));
  let [fileCount, totalBytes] = [0, 0];
  for (const area of OUTPUT_AREAS) {
    const root = getAreaRoot(tree, area);
    for (const [path, version] of outputs[area]) {
      if (parseDirectoryMode(version) !== null || (area === 'tree' && isExcluded(path))) continue;
      if (!tree.volatilePaths[area].has(path) && !overwrittenPaths.has(path)) {
        if (isPackageFile(area, path) || ++fileCount > MAX_FILE_COUNT) continue;
        totalBytes += statWorktreePath(root, path)?.size ?? 0;
        if (totalBytes > MAX_TOTAL_BYTES) continue;
      }
      copyEntry(root, join(tree.backupDirectory, area), path);
      await yieldToEventLoop();
    }
  }
}

/** Returns the function that writes the output `path` again, or null if there is no copy of it. */
function findRestorer(
  tree: CheckTree,
  { setup, outputs }: TreeState,
  checkoutRoot: string,
  area: OutputArea,
  path: string,
): (() => void) | null {
  const [root, backupRoot] = [getAreaRoot(tree, area), join(tree.backupDirectory, area)];
  const directoryMode = parseDirectoryMode(outputs[area].get(path) ?? '');
  if (directoryMode !== null) {
    return () => {
      mkdirSync(clearWorktreePath(root, path));
      chmodSync(join(root, path), directoryMode);
    };
  }
  if (area === 'tree' && setup.copiedPaths.includes(path)) return () => copyIntoWorktree(checkoutRoot, root, path);
  const withheld = area === 'tree' && tree.withheldFiles.get(path);
  if (withheld)
    return () => writeFileSync(clearWorktreePath(root, path), withheld.content, { flag: 'wx', mode: withheld.mode });
  return statWorktreePath(backupRoot, path) && (() => copyEntry(backupRoot, root, path));
}

/** Writes the outputs `missingPaths` again and records their versions. Returns false if one of them has no copy. */
export async function restoreOutputs(
  tree: CheckTree,
  state: TreeState,
  checkoutRoot: string,
  missingPaths: Record<OutputArea, string[]>,
): Promise<boolean> {
  const entries = OUTPUT_AREAS.flatMap((area) =>
    missingPaths[area].map((path) => ({ area, path, restore: findRestorer(tree, state, checkoutRoot, area, path) })),
  );
  if (entries.some(({ restore }) => !restore)) {
    for (const { area, path } of entries) tree.volatilePaths[area].add(path);
    return false;
  }
  for (const { area, path, restore } of entries) {
    restore?.();
    state.outputs[area].set(path, formatVersion(lstatSync(join(getAreaRoot(tree, area), path))));
    await yieldToEventLoop();
  }
  return true;
}
