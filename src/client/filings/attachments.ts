import { realpathSync } from 'node:fs';
import { basename, relative, resolve } from 'node:path';
import { toSafeFileName, toUniqueFileName } from '../../adapters/attachments/file-names.js';
import { inspectImage } from '../../adapters/attachments/images.js';
import {
  describeFileError,
  hasHiddenSegment,
  readRegularFile,
  resolveTypedPath,
} from '../../adapters/attachments/read-file.js';
import type { AttachmentFile } from '../../adapters/attachments/source.js';
import { pruneStagedAttachments, readStagedAttachment, stageAttachment } from '../../adapters/attachments/staging.js';
import { findContentProblem } from '../../adapters/attachments/validate-content.js';
import { hasPathPrefix } from '../../adapters/sandbox/path-rules.js';
import { resolveRealPath } from '../../adapters/sandbox/paths.js';
import { isSecretFileName } from '../../adapters/sandbox/policy/installations.js';
import { getFileStatus } from '../../adapters/secrets/checkout-queries.js';
import { openKnownSecrets } from '../../adapters/secrets/known-secrets.js';
import { readFilings } from '../../adapters/storage/filings.js';
import { loadConfig } from '../../config/config.js';
import { expandHome } from '../../config/paths.js';
import type { StagedAttachment } from '../../domain/attachment/attachment.js';
import { UserError } from '../../domain/errors.js';
import { toSingleLine } from '../../domain/text.js';
import { TRACKER_KINDS } from '../../domain/ticket/ticket.js';
import type { ClientContext } from '../context.js';
import { type Draft, listSavedDrafts, readFilingStatus, readSavedDraftText, saveDraft } from './drafts.js';

export const createAttachmentError = (
  name: string,
  reason: string,
  remedy = 'Leave it out, or choose another file.',
): UserError => new UserError('bad_attachment', `Cannot attach ${toSingleLine(name, 300)}: ${reason}. ${remedy}`);

/** Returns the file under a safe name that none of `accepted` has. Throws if it breaks a limit or holds a secret. */
export function validateAttachment(
  { workspace, env }: ClientContext,
  path: string,
  bytes: Buffer,
  accepted: AttachmentFile[] = [],
): AttachmentFile {
  const secrets = openKnownSecrets(workspace.root, loadConfig(env, workspace.root)).list();
  const sizes = accepted.map((file) => ({ size: file.bytes.length }));
  const problem =
    (bytes.length === 0 && 'it is empty') ||
    (isSecretFileName(basename(path)) && 'a file with this name holds credentials') ||
    findContentProblem(bytes, sizes, secrets);
  if (problem) throw createAttachmentError(path, problem);
  return {
    name: toUniqueFileName(
      toSafeFileName(path),
      accepted.map(({ name }) => name),
    ),
    bytes,
  };
}

/** An agent chooses the paths, and must not publish what it could not read in the repository. */
function isAllowedForAgent({ workspace, env }: ClientContext, realPath: string, bytes: Buffer): boolean {
  if (inspectImage(bytes)) return true;
  const root = resolveRealPath(workspace.root);
  const path = relative(root, realPath);
  return hasPathPrefix(realPath, root) && !hasHiddenSegment(path) && getFileStatus({ root, env }, path) !== 'ignored';
}

/** Reads and validates the files at `paths`, which are relative to `directory`. A repeated file counts once. */
export async function readAttachmentFiles(
  context: ClientContext,
  paths: string[],
  { directory, chosenBy }: { directory: string; chosenBy: 'user' | 'agent' },
): Promise<AttachmentFile[]> {
  const filesByRealPath = new Map<string, AttachmentFile>();
  for (const path of paths) {
    const readFile = async (): Promise<[string, Buffer]> => {
      const realPath = realpathSync(resolveTypedPath(resolve(directory, expandHome(context.env, path))));
      return [realPath, await readRegularFile(realPath)];
    };
    const [realPath, bytes] = await readFile().catch((error: unknown) => {
      throw createAttachmentError(path, describeFileError(error), 'Check the path.');
    });
    if (filesByRealPath.has(realPath)) continue;
    if (chosenBy === 'agent' && !isAllowedForAgent(context, realPath, bytes))
      throw createAttachmentError(
        path,
        'this tool takes only images, and files in the repository that are neither hidden nor ignored',
        'The user can attach it with `forman push --attach`.',
      );
    filesByRealPath.set(realPath, validateAttachment(context, path, bytes, [...filesByRealPath.values()]));
  }
  return [...filesByRealPath.values()];
}

/** Deletes the old staged files that no draft or filing refers to. */
export function pruneUnusedAttachments(context: Pick<ClientContext, 'workspace'>): void {
  const drafts = TRACKER_KINDS.flatMap((tracker) => listSavedDrafts(context, tracker));
  const tickets = readFilings(context.workspace).flatMap(({ status, tickets }) => (status === 'filed' ? [] : tickets));
  pruneStagedAttachments(
    context.workspace,
    [...drafts, ...tickets].flatMap(({ attachments = [] }) => attachments),
  );
}

export function stageFile(context: ClientContext, file: AttachmentFile): StagedAttachment {
  pruneUnusedAttachments(context);
  return stageAttachment(context.workspace, file);
}

/**
 * Makes `files` the attachments of `draft`, or keeps its own if there are none, and returns them. A dry run stages
 * nothing.
 */
export function setDraftAttachments(
  context: ClientContext,
  draft: Draft,
  files: AttachmentFile[],
  isDryRun: boolean,
): AttachmentFile[] {
  const { workspace } = context;
  const saved = draft.attachments ?? [];
  if (files.length === 0) return saved.flatMap((attachment) => readStagedAttachment(workspace, attachment) ?? []);
  // An unchanged file keeps its id, so that a repeated push equals the filing that it resumes.
  const findSaved = ({ name, bytes }: AttachmentFile): StagedAttachment | undefined =>
    saved.find(
      (attachment) => attachment.name === name && readStagedAttachment(workspace, attachment)?.bytes.equals(bytes),
    );
  if (isDryRun) return files;
  const isChanged = files.length !== saved.length || !files.every(findSaved);
  if (isChanged && ['filing', 'filed'].includes(readFilingStatus(context, draft) ?? ''))
    throw new UserError(
      'bad_attachment',
      'This request is already filed or being filed with other attachments. Repeat it without any, and attach the new files in the tracker.',
    );
  draft.attachments = files.map((file) => findSaved(file) ?? stageFile(context, file));
  if (readSavedDraftText(context, draft) !== null) saveDraft(context, draft);
  return files;
}
