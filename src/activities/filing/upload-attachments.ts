import type { AttachmentFile } from '../../adapters/attachments/source.js';
import { readStagedAttachment, readUpload, recordUpload } from '../../adapters/attachments/staging.js';
import type { Workspace } from '../../adapters/storage/workspace.js';
import type { Tracker } from '../../adapters/tracker/tracker.js';
import type { StagedAttachment } from '../../domain/attachment/attachment.js';
import { ServiceError } from '../../domain/errors.js';
import type { TicketRef } from '../../domain/ticket/ticket.js';
import type { NewTicket } from '../../domain/ticket/tracker-write.js';

/** Calls `upload` for each of `attachments`. Returns a warning for each refusal, which must not lose the ticket. */
async function uploadEach(
  subject: string,
  attachments: StagedAttachment[],
  upload: (attachment: StagedAttachment) => Promise<unknown>,
): Promise<string[]> {
  const warnings: string[] = [];
  for (const attachment of attachments) {
    await upload(attachment).catch((error: unknown) => {
      if (!(error instanceof ServiceError) || error.errorKind !== 'refused') throw error;
      const cause = error.message.replace(/\.?$/, '.');
      warnings.push(`${subject} was filed without "${attachment.name}": ${cause} Attach it in the tracker.`);
    });
  }
  return warnings;
}

function requireStagedFile(workspace: Workspace, attachment: StagedAttachment): AttachmentFile {
  const file = readStagedAttachment(workspace, attachment);
  if (!file) throw new ServiceError('refused', 'its copy under FORMAN_HOME was deleted');
  return file;
}

/** On a tracker whose descriptions link to files, uploads those of `ticket` and returns it with the links. */
export async function uploadLinkedFiles(
  workspace: Workspace,
  { uploadFile }: Tracker,
  { attachments, ...ticket }: NewTicket,
): Promise<{ ticket: NewTicket; warnings: string[] }> {
  if (!attachments || !uploadFile) return { ticket, warnings: [] };
  const files: { name: string; target: string }[] = [];
  const warnings = await uploadEach(`"${ticket.title}"`, attachments, async (attachment) => {
    const target = readUpload(workspace, attachment) ?? (await uploadFile(requireStagedFile(workspace, attachment)));
    recordUpload(workspace, attachment, target);
    files.push({ name: attachment.name, target });
  });
  const { addAttachmentLinks } = await import('../../adapters/attachments/markdown-links.js');
  return { ticket: { ...ticket, description: addAttachmentLinks(ticket.description, files) }, warnings };
}

/** On a tracker whose tickets have an attachment field, adds `attachments` to `ticket`. Returns warnings. */
export async function attachFiles(
  workspace: Workspace,
  { attachFile }: Tracker,
  ticket: TicketRef,
  attachments: StagedAttachment[],
): Promise<string[]> {
  if (!attachFile) return [];
  return uploadEach(ticket.id, attachments, async (attachment) =>
    attachFile(ticket, requireStagedFile(workspace, attachment)),
  );
}
