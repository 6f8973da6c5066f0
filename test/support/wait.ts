import { setTimeout as sleep } from 'node:timers/promises';

/** Polls `predicate` and returns its first truthy value. `timeoutMs` guards against hangs; it is not a speed assertion. */
export async function waitUntil<T>(predicate: () => T | Promise<T>, timeoutMs = 60_000): Promise<NonNullable<T>> {
  const deadline = Date.now() + timeoutMs;
  while (Date.now() < deadline) {
    const startedAt = Date.now();
    const value = await predicate();
    if (value) return value;
    // A predicate that spawns a process is polled less often, so that it leaves CPU time for the code under test.
    await sleep(Math.min(20 + 4 * (Date.now() - startedAt), 500));
  }
  throw new Error(`Timed out after ${timeoutMs} ms waiting for: ${predicate}`);
}

/** Returns a promise, `opened`, that `open` resolves. Tests use it to block an agent at a known point. */
export function createLatch() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { opened, open };
}
