import { createTrackedPathTest } from '../../../config/trust/tracked-files.js';
import { UserError } from '../../../domain/errors.js';
import { readStats } from './file-links.js';
import { type BackupPaths, getCheckoutPath, isUserFile, RECORDS_DIRECTORY } from './paths.js';

/**
 * Throws if writing `path`, under `.forman/`, would follow a symlink to another location. Only an untracked symlink to
 * the user's own files is allowed, such as a `.forman/config.json` that is kept with their dotfiles.
 */
export function assertNoUnsafeSymlink(paths: BackupPaths, path: string): void {
  let prefix = '';
  for (const name of path.split('/')) {
    prefix += prefix ? `/${name}` : name;
    if (!readStats(getCheckoutPath(paths, prefix))?.isSymbolicLink()) continue;
    const isAllowed =
      prefix !== RECORDS_DIRECTORY && isUserFile(path) && !createTrackedPathTest(paths.root, RECORDS_DIRECTORY)(prefix);
    if (isAllowed) continue;
    throw new UserError(
      'unsafe_symlink',
      `${getCheckoutPath(paths, prefix)} is a symbolic link, so forman would write outside the checkout. Delete it, or replace it with a copy of its target.`,
    );
  }
}

/** Throws if `path` is a symlink in place of a generated file or a run's directory, which the worker could not write. */
export function assertNotSymlinkedProjection(paths: BackupPaths, path: string): void {
  const projectionPath = /^\.forman\/[\w-]*\d[\w-]*$/.test(path) ? `${path}/state.json` : path;
  if (!isUserFile(projectionPath)) assertNoUnsafeSymlink(paths, projectionPath);
}
