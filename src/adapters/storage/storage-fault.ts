import { statfsSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDiskFullError } from '../../domain/errors.js';
import { isCheckoutInPlace } from './checkout-location.js';
import type { Workspace } from './workspace.js';

export const STORAGE_POLL_INTERVAL_MS = 250;

/** Below this, git and the Temporal server fail on ordinary writes. */
const MIN_FREE_MEGABYTES = 1;

/** True if the disk that holds `path`, which need not exist, has no free inode or less than `minMegabytes` free. */
export function hasInsufficientSpace(path: string, minMegabytes: number): boolean {
  try {
    const { bavail, bfree, blocks, bsize, ffree, files } = statfsSync(path);
    const freeBytes = (process.getuid?.() === 0 ? bfree : bavail) * bsize;
    // A file system with no fixed size or inode count reports a total of 0.
    return (blocks > 0 && freeBytes < minMegabytes * 2 ** 20) || (files > 0 && ffree === 0);
  } catch {
    return path !== dirname(path) && hasInsufficientSpace(dirname(path), minMegabytes);
  }
}

/** Repeats `write` until the disks of `paths` have space for it, for data that exists nowhere else. */
export async function retryWhileDiskFull<T>(
  paths: string[],
  write: () => T | Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  // Git does not always name the cause.
  const isFull = (): boolean => paths.some((path) => hasInsufficientSpace(path, MIN_FREE_MEGABYTES));
  for (;;) {
    const wasFull = isFull();
    try {
      return await write();
    } catch (error) {
      if (signal?.aborted || !(wasFull || isFull() || isDiskFullError(error))) throw error;
      await sleep(STORAGE_POLL_INTERVAL_MS);
    }
  }
}

/** Describes a condition that makes any step fail, whatever its agent or its code did. Null if there is none. */
export function describeStorageFault(workspace: Workspace): string | null {
  if (!isCheckoutInPlace(workspace)) return `${workspace.root} was moved or deleted.`;
  const fullDirectory = [workspace.dir, workspace.gitDir].find((path) =>
    hasInsufficientSpace(path, MIN_FREE_MEGABYTES),
  );
  return fullDirectory ? `The disk of ${fullDirectory} is full.` : null;
}
