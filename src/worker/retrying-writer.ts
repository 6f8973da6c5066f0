const RETRY_INTERVAL_MS = 500;

/** Calls `write` now, and never throws. A later call with the same `key` supersedes it. */
export type RetryingWriter = (key: string, write: () => void) => void;

/** Repeats a write that fails, as on a full disk, because a workflow may never publish that state again. */
export function createRetryingWriter(warn: (error: unknown) => void): RetryingWriter {
  const retryTimers = new Map<string, NodeJS.Timeout>();
  return function tryWrite(key, write) {
    const isRetry = retryTimers.has(key);
    clearTimeout(retryTimers.get(key));
    try {
      write();
      retryTimers.delete(key);
    } catch (error) {
      if (!isRetry) warn(error);
      retryTimers.set(key, setTimeout(tryWrite, RETRY_INTERVAL_MS, key, write).unref());
    }
  };
}
