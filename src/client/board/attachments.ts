import { toSafeFileName, toUniqueFileName } from '../../adapters/attachments/file-names.js';
import { hasStagedAttachment } from '../../adapters/attachments/staging.js';
import { readAttachmentStore } from '../../adapters/attachments/store.js';
import { readSnapshot } from '../../adapters/storage/runs.js';
import { getAttachmentStore } from '../../adapters/storage/sessions.js';
import { openTracker } from '../../adapters/tracker/index.js';
import { listRunAttachments } from '../../adapters/tracker/run-attachments.js';
import type { StagedAttachment } from '../../domain/attachment/attachment.js';
import { findLimitViolation, formatFileSize } from '../../domain/attachment/limits.js';
import { getRunIdentity } from '../../domain/run/identifiers.js';
import { toSingleLine } from '../../domain/text.js';
import { assertNotAgent, type ClientContext } from '../context.js';
import { createAttachmentError, stageFile, validateAttachment } from '../filings/attachments.js';
import { openSession } from '../session.js';
import type { Feed } from './feed.js';
import { getCard } from './ticket-detail.js';

export interface AttachmentView {
  name: string;
  /** Null if only a download reveals it. */
  size: string | null;
  /** Why agents do not get the file. */
  problem: string | null;
}

/** Lists the attachments of ticket `id` in its tracker, with what its open run has found on reading them. */
export async function listTicketAttachments(feed: Feed, id: string): Promise<AttachmentView[]> {
  const { workspace, config, trackerKind, redact } = openSession(feed.context);
  const run = readSnapshot(workspace, getCard(feed, id).id);
  const ticket = feed.findTicket(id) ?? run?.ticket;
  if (!ticket) return [];
  const owner = { ticket, tracker: run?.tracker ?? trackerKind, planSlug: run?.membership?.slug };
  const sources = await listRunAttachments(workspace, (kind) => openTracker(kind, workspace, config), owner);
  const store = run && readAttachmentStore(getAttachmentStore(workspace, getRunIdentity(run)));
  const accepted: { size: number }[] = [];
  return sources.map(({ key, name, size: listedSize, refusal }) => {
    const stored = store?.files.find((file) => file.key === key);
    const size = listedSize ?? stored?.size;
    const problem =
      refusal ?? store?.missing.find((file) => file.key === key)?.reason ?? findLimitViolation(accepted, size ?? 0);
    if (!problem) accepted.push({ size: size ?? 0 });
    return {
      name: stored?.name ?? toSingleLine(redact(name)),
      size: size === undefined ? null : formatFileSize(size),
      problem: problem && `Not available to agents: ${problem}.`,
    };
  });
}

/** Stores a file of the new-ticket form until its ticket is filed. */
export function stageUpload(context: ClientContext, name: string, bytes: Buffer): StagedAttachment {
  assertNotAgent(context.env);
  return stageFile(context, validateAttachment(context, name, bytes));
}

/** Checks the `uploads` that a form submits, and gives them distinct names. */
export function resolveUploads({ workspace }: ClientContext, uploads: StagedAttachment[]): StagedAttachment[] {
  const accepted: StagedAttachment[] = [];
  for (const upload of uploads) {
    if (!hasStagedAttachment(workspace, upload))
      throw createAttachmentError(upload.name, 'its upload has expired', 'Remove it, and add it again.');
    const violation = findLimitViolation(accepted, upload.size);
    if (violation) throw createAttachmentError(upload.name, violation, 'Remove it.');
    accepted.push({
      ...upload,
      name: toUniqueFileName(
        toSafeFileName(upload.name),
        accepted.map(({ name }) => name),
      ),
    });
  }
  return accepted;
}
