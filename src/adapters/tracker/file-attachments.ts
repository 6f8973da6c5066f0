import { join } from 'node:path';
import type { Environment } from '../../config/paths.js';
import type { LinkingDocument } from '../attachments/linked-files.js';
import type { AttachmentFile, AttachmentSource } from '../attachments/source.js';
import { writeDurably } from '../storage/backup/durable-files.js';
import { computeDigest, type Workspace } from '../storage/workspace.js';

// The attachments of tickets that are stored in files.

const LINK_SYNTAX_PATTERN = /\][(:]|<(a|img|video|source)\s/i;

/** Lists the files that `documents` link to. The Markdown parser is loaded only if there may be a link. */
export async function listDocumentAttachments(
  documents: LinkingDocument[],
  root: string,
  env: Environment = process.env,
): Promise<AttachmentSource[]> {
  const linking = documents.filter(({ text }) => LINK_SYNTAX_PATTERN.test(text));
  if (linking.length === 0) return [];
  const { listLinkedFiles } = await import('../attachments/linked-files.js');
  return linking.flatMap((document) => listLinkedFiles(document, { root, env }));
}

/** Writes `file` under `directory`, at a path that depends only on the file. Returns the relative link target. */
export function writeTicketAttachment(workspace: Workspace, directory: string, file: AttachmentFile): string {
  const subdirectory = `attachments/${computeDigest(file.bytes.toString('base64'), 12)}`;
  writeDurably(workspace, join(directory, subdirectory, file.name), file.bytes, { durable: true });
  const encodedName = encodeURIComponent(file.name).replaceAll('(', '%28').replaceAll(')', '%29');
  return `${subdirectory}/${encodedName}`;
}
