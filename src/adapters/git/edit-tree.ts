import type { TreeEntry } from './diff.js';
import { type Git, splitLines } from './git.js';

/** An existing object, the text of a regular file, or null to delete the path. */
export type TreeEdit = Pick<TreeEntry, 'mode' | 'objectId'> | string | null;

async function formatEntry(git: Git, edit: NonNullable<TreeEdit>, oldEntry: string | undefined): Promise<string> {
  if (typeof edit !== 'string') return `${edit.mode} ${edit.mode === '160000' ? 'commit' : 'blob'} ${edit.objectId}`;
  const objectId = await git(['hash-object', '-w', '--stdin'], { input: edit });
  return `${oldEntry?.startsWith('100644') ? '100644' : '100755'} blob ${objectId}`;
}

/** Returns the `git mktree` entries of `tree` after `edits`. */
async function editEntries(git: Git, tree: string | null, edits: Map<string, TreeEdit>): Promise<string[]> {
  const lines = tree ? splitLines(await git(['ls-tree', '--full-tree', '-z', tree]), '\0') : [];
  const entryByName = new Map(lines.map((line) => [line.slice(line.indexOf('\t') + 1), line.split('\t')[0] ?? '']));
  const editsByDirectory = new Map<string, Map<string, TreeEdit>>();
  for (const [path, edit] of edits) {
    const [name = '', ...segments] = path.split('/');
    if (segments.length > 0)
      editsByDirectory.set(name, (editsByDirectory.get(name) ?? new Map()).set(segments.join('/'), edit));
    else if (edit === null) entryByName.delete(name);
    else entryByName.set(name, await formatEntry(git, edit, entryByName.get(name)));
  }
  for (const [name, nestedEdits] of editsByDirectory) {
    const [, type, objectId = null] = entryByName.get(name)?.split(' ') ?? [];
    const entries = await editEntries(git, type === 'tree' ? objectId : null, nestedEdits);
    if (entries.length > 0) entryByName.set(name, `040000 tree ${await writeEntries(git, entries)}`);
    else if (type === 'tree') entryByName.delete(name);
  }
  return [...entryByName].map(([name, entry]) => `${entry}\t${name}\0`);
}

function writeEntries(git: Git, entries: string[]): Promise<string> {
  return git(['mktree', '-z'], { input: entries.join('') });
}

/** Writes the tree of `commit` with `edits`, keyed by path, and returns its id. Uses no index and no worktree. */
export async function editTree(git: Git, commit: string, edits: Map<string, TreeEdit>): Promise<string> {
  return writeEntries(git, await editEntries(git, `${commit}^{tree}`, edits));
}
