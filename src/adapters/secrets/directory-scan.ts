import { type Dirent, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

/** Directories of other people's code and of tool state. They are large, and their sample keys are public. */
const SKIPPED_DIRECTORY =
  /^(\.git|\.forman|node_modules|bower_components|\.pnpm-store|\.?venv|site-packages|__pycache__|\.tox|\.gradle|\.terraform|Pods)$/;
const MAX_DIRECTORY_COUNT = 20_000;

export function isInSkippedDirectory(path: string): boolean {
  return path.split('/').some((name) => SKIPPED_DIRECTORY.test(name));
}

/** Returns a value that changes when the file at `path` does, or when a directory gains or loses an entry. */
export function getFileVersion(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats ? `${stats.ino}:${stats.size}:${stats.ctimeMs}` : '';
  } catch {
    return '';
  }
}

/** Returns the entries of `directory`, or none if it cannot be read. */
export function readDirectory(directory: string): Dirent[] {
  try {
    return readdirSync(directory, { withFileTypes: true });
  } catch {
    return [];
  }
}

interface DirectoryListing {
  version: string;
  subdirectories: string[];
  envFiles: string[];
}

function listDirectory(directory: string, version: string): DirectoryListing {
  const listing: DirectoryListing = { version, subdirectories: [], envFiles: [] };
  for (const entry of readDirectory(directory)) {
    if (!entry.isDirectory()) {
      if (entry.name.startsWith('.env')) listing.envFiles.push(join(directory, entry.name));
    } else if (!SKIPPED_DIRECTORY.test(entry.name)) listing.subdirectories.push(join(directory, entry.name));
  }
  return listing;
}

/**
 * Returns a function that finds the `.env*` files under `root`, breadth first. It rereads only the directories that have
 * changed since its last call, and `hasChanged` is true if there were any.
 */
export function createEnvFileScanner(root: string): () => { paths: string[]; hasChanged: boolean } {
  let listings = new Map<string, DirectoryListing>();
  return () => {
    const previousListings = listings;
    listings = new Map();
    let hasChanged = false;
    const queue = [root];
    for (const directory of queue) {
      if (listings.size >= MAX_DIRECTORY_COUNT) break;
      const version = getFileVersion(directory);
      const previous = previousListings.get(directory);
      const listing = previous?.version === version ? previous : listDirectory(directory, version);
      hasChanged ||= listing !== previous;
      listings.set(directory, listing);
      for (const subdirectory of listing.subdirectories) queue.push(subdirectory);
    }
    return { paths: [...listings.values()].flatMap(({ envFiles }) => envFiles), hasChanged };
  };
}
