import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { StagedAttachment } from '../../domain/attachment/attachment.js';
import { readText, writeText } from '../storage/files.js';
import type { Workspace } from '../storage/workspace.js';
import type { AttachmentFile } from './source.js';

// Copies of the files of unfiled tickets, so that a filing needs neither the originals nor their bytes in its history.

type StagingScope = Pick<Workspace, 'dir'>;

/** A form that is open in a browser refers to its files, and forman cannot see that. */
const MIN_RETENTION_MS = 7 * 86_400_000;

const getStagingDirectory = ({ dir }: StagingScope): string => join(dir, 'staged-attachments');
const getStagedPath = (scope: StagingScope, id: string, entry = ''): string =>
  join(getStagingDirectory(scope), id, entry);

export function stageAttachment(scope: StagingScope, { name, bytes }: AttachmentFile): StagedAttachment {
  const id = randomUUID().replaceAll('-', '');
  mkdirSync(getStagedPath(scope, id), { recursive: true, mode: 0o700 });
  writeFileAtomic.sync(getStagedPath(scope, id, 'content'), bytes);
  return { id, name, size: bytes.length };
}

export const hasStagedAttachment = (scope: StagingScope, { id }: StagedAttachment): boolean =>
  existsSync(getStagedPath(scope, id, 'content'));

/** Returns null if the staged copy was deleted. */
export function readStagedAttachment(scope: StagingScope, attachment: StagedAttachment): AttachmentFile | null {
  if (!hasStagedAttachment(scope, attachment)) return null;
  return { name: attachment.name, bytes: readFileSync(getStagedPath(scope, attachment.id, 'content')) };
}

/** Returns the link target that `recordUpload` has stored, or null. */
export const readUpload = (scope: StagingScope, { id }: StagedAttachment): string | null =>
  readText(getStagedPath(scope, id, 'target'));

export function recordUpload(scope: StagingScope, { id }: StagedAttachment, target: string): void {
  writeText(getStagedPath(scope, id, 'target'), target, { durable: true });
}

export function removeStagedAttachments(scope: StagingScope, attachments: Pick<StagedAttachment, 'id'>[]): void {
  for (const { id } of attachments) rmSync(getStagedPath(scope, id), { recursive: true, force: true });
}

/** Deletes the old files that are not among `used`. */
export function pruneStagedAttachments(scope: StagingScope, used: StagedAttachment[]): void {
  const ids = existsSync(getStagingDirectory(scope)) ? readdirSync(getStagingDirectory(scope)) : [];
  const isExpired = (id: string): boolean =>
    (statSync(getStagedPath(scope, id), { throwIfNoEntry: false })?.mtimeMs ?? 0) < Date.now() - MIN_RETENTION_MS;
  const unused = ids.filter((id) => isExpired(id) && !used.some((attachment) => attachment.id === id));
  removeStagedAttachments(
    scope,
    unused.map((id) => ({ id })),
  );
}
