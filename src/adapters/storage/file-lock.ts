import { closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { tryLock } from 'fs-native-extensions';

// Operating system file locks are released when their process exits, so a crash leaves no stale lock.

/** Returns a file descriptor that holds the lock, or null if it is already held. Closing the descriptor releases it. */
export function tryAcquireLock(path: string, options = { shared: false }): number | null {
  mkdirSync(dirname(path), { recursive: true });
  const fd = openSync(path, 'a+', 0o600);
  if (tryLock(fd, options)) return fd;
  closeSync(fd);
  return null;
}

/** `signal` aborts the wait for the lock. */
export async function withLock<T>(path: string, action: () => T | Promise<T>, signal?: AbortSignal): Promise<T> {
  // Poll, because a blocking wait would occupy one of the four libuv threads that the lock holder may need.
  let fd = tryAcquireLock(path);
  for (; fd === null; fd = tryAcquireLock(path)) await sleep(10, undefined, { signal });
  try {
    return await action();
  } finally {
    closeSync(fd);
  }
}
