import type { FileChange, FileDiff } from '../../domain/review/diff.js';
import type { ChangedFile } from '../../domain/verification/evidence.js';
import { type Git, splitLines } from './git.js';

/**
 * Every line count and patch comes from this command, so that they agree. Unlike `git diff`, it ignores the user's
 * `diff.renames`, `diff.algorithm` and `diff.orderFile`. `-l` overrides `diff.renameLimit`.
 */
const DIFF_COMMAND = ['diff-tree', '-r', '--find-renames', '-l1000', '--ignore-submodules=none'];

/** Consumes the `--raw -z` records at the start of `fields`, and returns them with the remaining fields. */
function parseRawRecords(fields: string[]): [TreeChange[], string[]] {
  const changes: TreeChange[] = [];
  let index = 0;
  while (fields[index]?.startsWith(':')) {
    const [oldMode = '', newMode = '', oldId = '', newId = '', status = ''] = (fields[index++] ?? '')
      .slice(1)
      .split(' ');
    const oldPath = fields[index++] ?? '';
    const newPath = status.startsWith('R') ? (fields[index++] ?? '') : oldPath;
    changes.push({
      before: status === 'A' ? null : { path: oldPath, mode: oldMode, objectId: oldId },
      after: status === 'D' ? null : { path: newPath, mode: newMode, objectId: newId },
    });
  }
  return [changes, fields.slice(index)];
}

function getChangeStatus({ before, after }: TreeChange): FileChange['status'] {
  if (!before || !after) return after ? 'added' : 'deleted';
  return before.path === after.path ? 'modified' : 'renamed';
}

/** Lists the files that differ between `base` and `head`, in the order of their patch. A renamed file is one entry. */
export async function listFileChanges(git: Git, base: string, head: string): Promise<FileChange[]> {
  const output = await git([...DIFF_COMMAND, '-z', '--raw', '--numstat', base, head]);
  const [changes, countFields] = parseRawRecords(splitLines(output, '\0'));
  let index = 0;
  return changes.map((change) => {
    const [{ before, after }, status] = [change, getChangeStatus(change)];
    const [added, removed] = (countFields[index] ?? '').split('\t');
    // The two paths of a rename are fields of their own.
    index += status === 'renamed' ? 3 : 1;
    return {
      path: (after ?? before)?.path ?? '',
      ...(status === 'renamed' && { oldPath: before?.path }),
      added: Number(added) || 0,
      removed: Number(removed) || 0,
      status,
      isBinary: added === '-',
      oldMode: before?.mode ?? null,
      newMode: after?.mode ?? null,
    };
  });
}

/** Like `listFileChanges`, with the fields that a run stores, sorted by changed line count, descending. */
export async function listChangedFiles(git: Git, base: string, head: string): Promise<ChangedFile[]> {
  return (await listFileChanges(git, base, head))
    .map(({ path, oldPath, added, removed }) => ({ path, ...(oldPath && { oldPath }), added, removed }))
    .sort((a, b) => b.added + b.removed - a.added - a.removed);
}

export function getPatch(git: Git, base: string, head: string, paths: string[] = []): Promise<string> {
  return git(['--literal-pathspecs', ...DIFF_COMMAND, '--patch', base, head, '--', ...paths]);
}

/** Returns each changed file with its hunks. Paths come from `listFileChanges`, because a patch quotes unusual ones. */
export async function readFileDiffs(git: Git, base: string, head: string): Promise<FileDiff[]> {
  const [changes, patch] = await Promise.all([listFileChanges(git, base, head), getPatch(git, base, head)]);
  const sections = patch.split('\ndiff --git ').values();
  const readHunks = (): string => {
    const section = sections.next().value ?? '';
    const headerEnd = section.indexOf('\n@@ ');
    return headerEnd < 0 ? '' : `${section.slice(headerEnd + 1)}\n`;
  };
  return changes.map((change) => {
    const { oldMode, newMode } = change;
    // Git prints a change of type, such as from a file to a symbolic link, as a deletion and an addition.
    const isTypeChange = oldMode && newMode && oldMode.slice(0, 2) !== newMode.slice(0, 2);
    return { ...change, hunks: readHunks() + (isTypeChange ? readHunks() : '') };
  });
}

export async function readFileAtCommit(git: Git, commit: string, path: string): Promise<string | null> {
  const result = await git.tryRun(['cat-file', 'blob', `${commit}:${path}`]);
  return result.code === 0 ? result.stdout : null;
}

/** A file of a tree. */
export interface TreeEntry {
  path: string;
  mode: string;
  objectId: string;
}

/** `before` is null for an added file, and `after` for a deleted one. Their paths differ for a renamed file. */
export interface TreeChange {
  before: TreeEntry | null;
  after: TreeEntry | null;
}

export async function listTreeChanges(git: Git, base: string, head: string): Promise<TreeChange[]> {
  const output = await git([...DIFF_COMMAND, '-z', '--raw', '--no-abbrev', base, head]);
  return parseRawRecords(splitLines(output, '\0'))[0];
}

export async function listTrackedPaths(git: Git, commit: string): Promise<string[]> {
  return splitLines(await git(['ls-tree', '-r', '-z', '--name-only', '--full-tree', commit]), '\0');
}
