import QuickLRU from 'quick-lru';
import { tryStat } from './file-system.js';

/** File timestamps are coarse, so a second change within this interval could leave them equal. */
const TIMESTAMP_RESOLUTION_MS = 20;

/** Records that the value being computed depends on the file or directory `path`, which may be missing. */
export type TrackPath = (path: string) => string;

function getFileVersion(path: string): string {
  const stats = tryStat(path);
  if (!stats) return '';
  const isRecent = Math.abs(Date.now() - stats.ctimeMs) < TIMESTAMP_RESOLUTION_MS;
  return `${stats.ino}:${stats.size}:${stats.ctimeMs}${isRecent ? `:${Math.random()}` : ''}`;
}

/** Creates a cache whose entry is valid until a path changes that `compute` tracked before reading it. */
export function createFileCache<T>(): (key: string, compute: (track: TrackPath) => T | Promise<T>) => Promise<T> {
  const entries = new QuickLRU<string, { value: T; versions: [string, string][] }>({ maxSize: 64 });
  return async (key, compute) => {
    const cached = entries.get(key);
    if (cached?.versions.every(([path, version]) => getFileVersion(path) === version)) return cached.value;
    const versions = new Map<string, string>();
    const value = await compute((path) => {
      if (!versions.has(path)) versions.set(path, getFileVersion(path));
      return path;
    });
    entries.set(key, { value, versions: [...versions] });
    return value;
  };
}
