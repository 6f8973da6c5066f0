import { listTrackedPaths, listTreeChanges } from '../../adapters/git/diff.js';
import type { UnexpectedFiles } from '../../domain/verification/evidence.js';
import { type AddedFiles, findUnexpectedFiles } from '../../domain/verification/unexpected-files.js';
import type { ActivityContext } from '../runtime/activity-context.js';

export interface AddedFilesRequest extends Pick<AddedFiles, 'declaredPaths' | 'ticketText'> {
  /** An ancestor of `commit`. */
  base: string;
  commit: string;
}

/** Returns the files that `commit` adds to `base` and that the ticket is unlikely to need, or null if there are none. */
export async function inspectAddedFiles(
  { git }: Pick<ActivityContext, 'git'>,
  { base, commit, declaredPaths, ticketText }: AddedFilesRequest,
): Promise<UnexpectedFiles | null> {
  const changes = await listTreeChanges(git, base, commit);
  // `mv a.js a.js.bak` is a rename to git, but leaves a file of another kind.
  const addedPaths = changes.flatMap(({ before, after }) =>
    after && (!before || (after.path !== before.path && after.path.startsWith(before.path))) ? [after.path] : [],
  );
  if (addedPaths.length === 0) return null;
  return findUnexpectedFiles({ addedPaths, declaredPaths, ticketText, basePaths: await listTrackedPaths(git, base) });
}
