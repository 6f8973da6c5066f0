export interface KeyedMutex {
  /** Runs actions with the same `key` sequentially. */
  runExclusive<T>(key: string, action: () => Promise<T>): Promise<T>;
  /** Batches the callers waiting for the lock on `key`: the first caller's `action` runs once, with all their items. */
  runBatched<I, T>(key: string, item: I, action: (items: I[]) => Promise<T>): Promise<T>;
  /** Shares one `read` among waiting callers. No caller receives a result that was started before its call. */
  shareRead<T>(key: string, read: () => Promise<T>): Promise<T>;
}

export function createKeyedMutex(): KeyedMutex {
  const queueTails = new Map<string, Promise<unknown>>();
  const pendingBatches = new Map<string, { items: unknown[]; result: Promise<unknown> }>();

  const runExclusive: KeyedMutex['runExclusive'] = (key, action) => {
    const result = (queueTails.get(key) ?? Promise.resolve()).then(action);
    const tail: Promise<unknown> = result
      .catch(() => {})
      .then(() => queueTails.get(key) === tail && queueTails.delete(key));
    queueTails.set(key, tail);
    return result;
  };

  function runBatched<I, T>(key: string, item: I, action: (items: I[]) => Promise<T>): Promise<T> {
    const items = (pendingBatches.get(key)?.items ?? []) as I[];
    const result =
      pendingBatches.get(key)?.result ??
      runExclusive(key, () => {
        pendingBatches.delete(key);
        return action(items);
      });
    items.push(item);
    pendingBatches.set(key, { items, result });
    return result as Promise<T>;
  }

  return { runExclusive, runBatched, shareRead: (key, read) => runBatched(key, null, read) };
}
