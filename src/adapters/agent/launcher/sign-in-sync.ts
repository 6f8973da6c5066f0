import { randomUUID } from 'node:crypto';
import {
  closeSync,
  constants,
  fstatSync,
  openSync,
  readFileSync,
  realpathSync,
  renameSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { readJson, writeText } from '../../storage/files.js';
import { mergeRefreshedTokens } from './merge-tokens.js';

const POLL_INTERVAL_MS = 100;
const MAX_FILE_BYTES = 1024 * 1024;

export interface SignInSync {
  /** Synchronizes once more, and stops. */
  stop(): void;
}

/** Returns false if the parent directory of `path` is missing, or if a confined process replaced it with a symlink. */
export function hasRealParent(path: string): boolean {
  try {
    return realpathSync(dirname(path)) === dirname(path);
  } catch {
    return false;
  }
}

function readUntrustedJson(path: string): unknown {
  const fd = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const stats = fstatSync(fd);
    return stats.isFile() && stats.size <= MAX_FILE_BYTES ? JSON.parse(readFileSync(fd, 'utf8')) : undefined;
  } finally {
    closeSync(fd);
  }
}

/** Unlike `writeText`, replaces a symlink at `path` instead of its target. */
function replaceUntrustedFile(path: string, text: string): void {
  const temporaryPath = `${path}.${randomUUID()}`;
  writeFileSync(temporaryPath, text, { flag: 'wx', mode: 0o600 });
  renameSync(temporaryPath, path);
}

/**
 * Keeps the OAuth tokens in `userFile` and `copyFile` equal. A refresh token is valid once, so a refresh in the sandbox
 * would otherwise sign out the user and the parallel sessions. The programs reread the file before they refresh.
 */
export function startSignInSync(userFile: string, copyFile: string, initialText: string): SignInSync {
  let baseText = initialText;
  function synchronize(): void {
    try {
      const current = readJson(userFile);
      if (current === undefined || !hasRealParent(copyFile)) return;
      const base: unknown = JSON.parse(baseText);
      const merged = mergeRefreshedTokens(base, current, readUntrustedJson(copyFile));
      const mergedText = JSON.stringify(merged, null, 2);
      if (!isDeepStrictEqual(merged, current)) writeText(userFile, mergedText, { durable: true });
      if (!isDeepStrictEqual(current, base)) replaceUntrustedFile(copyFile, mergedText);
      baseText = mergedText;
    } catch {
      // The program is writing the file, or has deleted it. The next poll retries.
    }
  }
  const timer = setInterval(synchronize, POLL_INTERVAL_MS).unref();
  return {
    stop() {
      clearInterval(timer);
      synchronize();
    },
  };
}
