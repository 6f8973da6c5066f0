import { constants, copyFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { clearWorktreePath, statWorktreePath } from '../../git/worktree-files.js';

const MAX_TOTAL_BYTES = 256 * 1024 * 1024;
const MAX_ENTRY_COUNT = 5000;

export function removeTranscripts(directory: string, paths: string[]): void {
  for (const path of paths) clearWorktreePath(directory, path);
}

/**
 * Copies the regular files at or under `paths` from one state directory to another. A confined program has written
 * both, so no symlink is followed. Throws if the files exceed a limit.
 */
export function copyTranscripts(source: string, target: string, paths: string[]): void {
  const pendingPaths = [...paths];
  let byteCount = 0;
  removeTranscripts(target, paths);
  for (const path of pendingPaths) {
    const stats = statWorktreePath(source, path);
    if (stats?.isDirectory()) for (const name of readdirSync(join(source, path))) pendingPaths.push(join(path, name));
    byteCount += stats?.size ?? 0;
    if (byteCount > MAX_TOTAL_BYTES || pendingPaths.length > MAX_ENTRY_COUNT)
      throw new Error(`Its transcripts exceed ${MAX_TOTAL_BYTES} bytes or ${MAX_ENTRY_COUNT} files.`);
    if (stats?.isFile()) copyFileSync(join(source, path), clearWorktreePath(target, path), constants.COPYFILE_FICLONE);
  }
}
