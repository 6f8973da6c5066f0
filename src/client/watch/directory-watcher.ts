import { type FSWatcher, watch } from 'node:fs';

export interface DirectoryWatcher {
  /** Replaces the watched set with `directories`, and returns the newly watched ones. Creates no directory. */
  setDirectories(directories: string[]): string[];
}

export function createDirectoryWatcher(onChange: (directory: string, name: string) => void): DirectoryWatcher {
  const watchers = new Map<string, FSWatcher>();
  function startWatching(directory: string): boolean {
    try {
      const watcher = watch(directory, (_, name) => onChange(directory, name ?? ''));
      watchers.set(
        directory,
        watcher.on('error', () => watchers.delete(directory)),
      );
      return true;
    } catch {
      // The directory does not exist yet, or the system's watch limit is reached. The caller's polling covers both.
      return false;
    }
  }
  return {
    setDirectories(directories) {
      const requested = new Set(directories);
      for (const [directory, watcher] of watchers)
        if (!requested.has(directory) && watchers.delete(directory)) watcher.close();
      return [...requested].filter((directory) => !watchers.has(directory) && startWatching(directory));
    },
  };
}
