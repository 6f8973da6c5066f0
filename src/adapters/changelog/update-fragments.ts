import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { listChangesetPackages } from '../../config/detection/conventions/changeset-packages.js';
import { type ChangelogConvention, type ChangelogEntry, isFragmentName } from '../../domain/changelog/convention.js';
import { type FragmentCoverage, listCoverageKeys } from '../../domain/changelog/coverage.js';
import { type FragmentStamp, formatFragment, getFragmentPath } from '../../domain/changelog/fragment.js';
import { inferTypeFromPaths } from '../../domain/commit/change-type.js';
import { TASK_TRAILER } from '../../domain/commit/task-trailer.js';
import { inspectCommitFiles } from '../git/commit-files.js';
import { listTreeChanges } from '../git/diff.js';
import { editTree, type TreeEdit } from '../git/edit-tree.js';
import { type Git, splitLines } from '../git/git.js';
import type { BranchChanges, FragmentEdits } from './branch-changes.js';
import { planChangesetEdits } from './changeset.js';

export interface FragmentRequest extends Pick<BranchChanges, 'isBuild'> {
  convention: ChangelogConvention;
  entry: ChangelogEntry;
  /** The commit at which the ticket's branch started. */
  branchStart: string;
  /** The task's changes are those of the whole ticket. */
  isOnlyTask: boolean;
  /** The files that the task changed. */
  paths: string[];
}

export function createFragmentStamp(seed: string): FragmentStamp {
  return { id: createHash('sha256').update(seed).digest('hex').slice(0, 16), time: new Date().toISOString() };
}

function planFragmentEdits(
  convention: ChangelogConvention,
  changes: BranchChanges,
  stamp: FragmentStamp,
): FragmentEdits {
  if (convention.format === 'changesets') return planChangesetEdits(changes);
  const { files, entry, paths, earlierFragments, addedFragments, hadFragment, isBuild } = changes;
  if (addedFragments.length > 0) {
    if (!isBuild) return new Map();
    // An agent's fragment replaces the one that forman derived from the ticket.
    const derivedPaths = earlierFragments.filter((path) =>
      files.readFile(path).replace(/\s+/g, ' ').includes(entry.summary),
    );
    return new Map(derivedPaths.map((path) => [path, null]));
  }
  const text = hadFragment ? null : formatFragment(convention, entry, stamp, paths);
  return new Map(text ? [[changes.newPath, text]] : []);
}

/** Selects by trailer, because the branch may also contain the commits of its base and its parents. */
async function listEarlierPaths(
  git: Git,
  { convention, entry, branchStart }: FragmentRequest,
  head: string,
): Promise<string[]> {
  if (head === branchStart) return [];
  const filters = [
    '--no-merges',
    '--no-renames',
    '--diff-filter=A',
    '--fixed-strings',
    `--grep=${TASK_TRAILER}: ${entry.ticket}.`,
  ];
  const range = [`${branchStart}..${head}`, '--', convention.directory];
  return splitLines(await git(['log', '--reverse', '--format=', '--name-only', '-z', ...filters, ...range]), '\0');
}

/** Returns `tree`, the result of a task on top of `head`, with the changelog fragment that the ticket needs. */
export async function updateFragments(
  git: Git,
  request: FragmentRequest,
  head: string,
  tree: string,
): Promise<{ tree: string; coverage: FragmentCoverage }> {
  const { convention, isBuild } = request;
  const [treeChanges, earlierPaths] = await Promise.all([
    listTreeChanges(git, head, tree),
    listEarlierPaths(git, request, head),
  ]);
  const paths = treeChanges.flatMap(({ before, after }) => [before?.path ?? [], after?.path ?? []].flat());
  const addedPaths = treeChanges.flatMap(({ before, after }) =>
    after && after.path !== before?.path ? [after.path] : [],
  );
  const entry = { ...request.entry, type: (request.isOnlyTask && inferTypeFromPaths(paths)) || request.entry.type };
  const stamp = createFragmentStamp(entry.ticket + request.branchStart);
  const { edits, packages } = await inspectCommitFiles(git, [tree], (files) => {
    const isFragment = (path: string): boolean =>
      path.startsWith(`${convention.directory}/`) &&
      isFragmentName(posix.basename(path)) &&
      files.hasFile(path) &&
      (convention.format !== 'changesets' || path.endsWith('.md'));
    const preferredPath = getFragmentPath(convention, entry, stamp);
    const newPath = files.hasFile(preferredPath)
      ? getFragmentPath(convention, entry, stamp, stamp.id.slice(0, 6))
      : preferredPath;
    const addedFragments = addedPaths.filter(isFragment);
    const earlierFragments = [...new Set(earlierPaths)].filter(
      (path) => isFragment(path) && !addedFragments.includes(path),
    );
    const plannedEdits = planFragmentEdits(
      convention,
      { files, entry, paths, earlierFragments, addedFragments, hadFragment: earlierPaths.length > 0, isBuild, newPath },
      stamp,
    );
    return { edits: plannedEdits, packages: convention.format === 'changesets' ? listChangesetPackages(files) : [] };
  });
  const packageDirectories = packages.map(({ directory }) => directory);
  const coverage = { packageDirectories, keys: listCoverageKeys({ convention, entry, paths }, packageDirectories) };
  if (edits.size === 0) return { tree, coverage };
  const treeEdits = new Map<string, TreeEdit>();
  for (const [path, text] of edits) {
    const objectId = text && (await git(['hash-object', '-w', '--stdin'], { input: text }));
    treeEdits.set(path, objectId ? { mode: '100644', objectId } : null);
  }
  return { tree: await editTree(git, tree, treeEdits), coverage };
}
