import { useEffect, useRef, useState } from 'preact/hooks';
import { getErrorMessage } from '../../../domain/errors.js';
import { getJson } from './http.js';

export interface FetchResult<T> {
  value?: T;
  error?: string;
}

/**
 * Fetches `path`, and again when `version` changes, one request at a time. Keeps the previous value while refetching.
 */
export function useFetch<T>(path: string, version: unknown): FetchResult<T> {
  const [result, setResult] = useState<FetchResult<T> & { path?: string }>({});
  const queue = useRef<{ running: boolean; nextPath: string | null }>({ running: false, nextPath: null }).current;

  async function drainQueue(): Promise<void> {
    queue.running = true;
    for (let next = queue.nextPath; next !== null; next = queue.nextPath) {
      queue.nextPath = null;
      try {
        setResult({ path: next, value: await getJson<T>(next) });
      } catch (error) {
        const failed = { path: next, error: getErrorMessage(error) };
        setResult((last) => (last.path === failed.path ? { ...last, ...failed } : failed));
      }
    }
    queue.running = false;
  }

  useEffect(() => {
    queue.nextPath = path;
    if (!queue.running) void drainQueue();
  }, [path, version]);
  return result.path === path ? result : {};
}
