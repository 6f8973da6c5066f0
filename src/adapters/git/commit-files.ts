import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import QuickLRU from 'quick-lru';
import type { RepositoryFiles } from '../../config/detection/repository-files.js';
import { type Git, splitLines } from './git.js';

const MAX_FILE_LENGTH = 1_000_000;
const MAX_SYMLINK_DEPTH = 8;
const [EXECUTABLE_MODE, SYMLINK_MODE, TREE_MODE, SUBMODULE_MODE] = ['100755', '120000', '040000', '160000'];

/** Keyed by object id, so successive commits share the files that did not change. */
const blobCache = new QuickLRU<string, string>({ maxSize: 500 });

interface TreeEntry {
  mode: string;
  objectId: string;
}

/** The entries of each directory, by name. */
type TreeListing = Map<string, Map<string, TreeEntry>>;

async function listTree(git: Git, commit: string): Promise<TreeListing> {
  const listing: TreeListing = new Map([['.', new Map()]]);
  for (const line of splitLines(await git(['ls-tree', '-r', '-t', '-z', '--full-tree', commit]), '\0')) {
    const tabIndex = line.indexOf('\t');
    const [mode = '', , objectId = ''] = line.slice(0, tabIndex).split(' ');
    const path = line.slice(tabIndex + 1);
    if (mode === TREE_MODE || mode === SUBMODULE_MODE) listing.set(path, new Map());
    listing.get(posix.dirname(path))?.set(posix.basename(path), { mode, objectId });
  }
  return listing;
}

async function readBlobs(git: Git, objectIds: string[]): Promise<[objectId: string, text: string][]> {
  // The output is already decoded, so the byte counts of the default header could not delimit the blobs.
  const separator = randomUUID();
  const output = await git(['cat-file', `--batch=${separator}`], { input: `${objectIds.join('\n')}\n` });
  const texts = `${output}\n`.split(`${separator}\n`).slice(1);
  if (texts.length !== objectIds.length)
    throw new Error(`git cat-file returned ${texts.length} of ${objectIds.length} objects. Run \`git fsck\`.`);
  return objectIds.map((objectId, index) => {
    const text = texts[index] ?? '';
    if (text.length > MAX_FILE_LENGTH) return [objectId, ''];
    const withoutBom = text.slice(text.startsWith('\uFEFF') ? 1 : 0, -1);
    return [objectId, withoutBom.replaceAll('\r\n', '\n')];
  });
}

function createRepositoryFiles(listing: TreeListing, readBlob: (objectId: string) => string): RepositoryFiles {
  const findBlob = (path: string, depth = 0): TreeEntry | undefined => {
    const entry = listing.get(posix.dirname(path))?.get(posix.basename(path));
    if (!entry || listing.has(path) || depth > MAX_SYMLINK_DEPTH) return undefined;
    if (entry.mode !== SYMLINK_MODE) return entry;
    const target = readBlob(entry.objectId);
    return posix.isAbsolute(target) ? undefined : findBlob(posix.join(posix.dirname(path), target), depth + 1);
  };
  return {
    hasFile: (path) => findBlob(path) !== undefined,
    isExecutable: (path) => findBlob(path)?.mode === EXECUTABLE_MODE,
    hasDirectory: (path) => listing.has(path),
    readFile: (path) => {
      const entry = findBlob(path);
      return entry ? readBlob(entry.objectId) : '';
    },
    listDirectory: (directory) => [...(listing.get(directory)?.keys() ?? [])].sort(),
  };
}

/**
 * Calls `inspect` with the files of each of `commits`. A file that is not loaded yet reads as empty; those files are
 * then loaded by one git process and `inspect` is called again, so it must have no side effects.
 */
export async function inspectCommitFiles<T>(
  git: Git,
  commits: string[],
  inspect: (...files: RepositoryFiles[]) => T,
): Promise<T> {
  const listings = await Promise.all(commits.map((commit) => listTree(git, commit)));
  const loadedBlobs = new Map<string, string>();
  for (;;) {
    const missingIds = new Set<string>();
    const readBlob = (objectId: string): string => {
      const text = loadedBlobs.get(objectId) ?? blobCache.get(objectId);
      if (text === undefined) missingIds.add(objectId);
      else loadedBlobs.set(objectId, text);
      return text ?? '';
    };
    const result = inspect(...listings.map((listing) => createRepositoryFiles(listing, readBlob)));
    if (missingIds.size === 0) return result;
    for (const [objectId, text] of await readBlobs(git, [...missingIds])) {
      loadedBlobs.set(objectId, text);
      blobCache.set(objectId, text);
    }
  }
}
