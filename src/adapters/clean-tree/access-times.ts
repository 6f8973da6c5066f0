import {
  constants,
  copyFileSync,
  lstatSync,
  lutimesSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  type Stats,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';

/** Earlier than any mtime, so that a `relatime` mount and APFS also record the next read. */
const UNREAD_SECONDS = 1;

export interface AccessTimeSupport {
  /** False on a `noatime` or `nodiratime` mount. */
  recordsReads: boolean;
  /** False if a copy can share the blocks of its source without reading it, as on Btrfs, XFS and APFS. */
  recordsCopies: boolean;
}

/** Resets the atime of `path`, if it exists. The mtime keeps its whole seconds, which git compares. */
export function markUnread(path: string): void {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (stats) lutimesSync(path, UNREAD_SECONDS, Math.floor(stats.mtimeMs / 1000));
}

/** True if the file was read, the directory listed or the symlink followed since `markUnread`, or if it is gone. */
export const wasRead = (stats: Stats | null | undefined): boolean => stats?.atimeMs !== UNREAD_SECONDS * 1000;

/** Tests the file system in `directory`, which is created and deleted. */
export function probeAccessTimes(directory: string): AccessTimeSupport {
  const file = join(directory, 'original');
  const isRecorded = (path: string, access: () => unknown): boolean => {
    markUnread(path);
    if (wasRead(lstatSync(path))) return false;
    access();
    return wasRead(lstatSync(path));
  };
  mkdirSync(directory, { recursive: true });
  try {
    writeFileSync(file, 'probe');
    const copyFile = (): void => copyFileSync(file, join(directory, 'copy'), constants.COPYFILE_FICLONE);
    return {
      recordsReads: isRecorded(file, () => readFileSync(file)) && isRecorded(directory, () => readdirSync(directory)),
      // Node does not clone files on macOS, but other programs do.
      recordsCopies: process.platform !== 'darwin' && isRecorded(file, copyFile),
    };
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}
