import { basename, dirname, join, relative } from 'node:path';
import { findGitDirectory } from '../../../config/trust/git-directory.js';
import type { Checkout } from '../../git/repository.js';
import { hasStandardLayout, readRecordedRoot } from '../checkout-root.js';
import type { Workspace } from '../workspace-layout.js';

// Paths in this directory's modules are relative to the checkout's root unless they are named `absolutePath`.

export type BackupPaths = Pick<Workspace, 'root' | 'gitDir' | 'gitDirInode' | 'records' | 'backup'>;

export const RECORDS_DIRECTORY = '.forman';

/** While this file is the one in the backup, `.forman/` has not been deleted. The dot keeps it from being a ticket id. */
export const MARKER_PATH = `${RECORDS_DIRECTORY}/backup.marker`;

/** A bare repository that release eb7dd90 used can have further roots, each with its own `.forman/` and backup. */
export function getBackupDirectory({ root, gitDir }: Checkout): string {
  const isRecordedRoot = hasStandardLayout({ root, gitDir }) || (readRecordedRoot(gitDir) ?? root) === root;
  const ownGitDir = isRecordedRoot ? null : findGitDirectory(root);
  const isLinkedWorktree = ownGitDir !== null && basename(dirname(ownGitDir)) === 'worktrees';
  return join(gitDir, 'forman', isLinkedWorktree ? `backup.${basename(ownGitDir)}` : 'backup');
}

export const toRelativePath = ({ root }: BackupPaths, absolutePath: string): string => relative(root, absolutePath);

export const getCheckoutPath = ({ root }: BackupPaths, path: string): string => `${root}/${path}`;

export const getSavedPath = ({ backup }: BackupPaths, path: string): string => `${backup}/files/${path}`;

/** Returns where the last version of a file that the user deleted is kept. It is never restored automatically. */
export const getDeletedPath = ({ backup }: BackupPaths, path: string): string => `${backup}/deleted/${path}`;

/** True for a file that people may write, as opposed to one that forman generates. */
export function isUserFile(path: string): boolean {
  const [topLevel, name = '', file = ''] = path.split('/');
  if (topLevel !== RECORDS_DIRECTORY || ['tickets', 'prompts', 'goals'].includes(name)) return true;
  if (['backup.marker', 'dispatcher.json', '_plans', 'push.filings', 'push.drafts'].includes(name)) return false;
  const runFiles = ['state.json', 'snapshot.json', 'manifest.md', 'pull-request.md', 'packet.html'];
  return !runFiles.includes(file) && !file.startsWith(`${name}.`);
}
