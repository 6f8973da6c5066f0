import { z } from 'zod';
import { mentionsFileName } from '../../../domain/attachment/attachment.js';
import type { TicketRef } from '../../../domain/ticket/ticket.js';
import { readDownload, TRANSFER_TIMEOUT_MS } from '../../attachments/download.js';
import { getMediaType } from '../../attachments/media-type.js';
import type { AttachmentFile, AttachmentSource } from '../../attachments/source.js';
import type { LinkingTicket } from '../tracker.js';
import type { JiraApi } from './api.js';
import { fetchIssues, parseIssues } from './fetch.js';
import { IGNORED_RESPONSE } from './http.js';

const attachmentSchema = z.object({ id: z.coerce.string(), filename: z.string(), size: z.number() });
type Attachment = z.infer<typeof attachmentSchema>;

/** The field is absent if the site has disabled attachments. */
const issueSchema = z.object({ fields: z.object({ attachment: z.array(attachmentSchema).nullish() }).nullish() });

async function fetchAttachments(api: JiraApi, { key }: TicketRef): Promise<Attachment[]> {
  const issues = await fetchIssues(api, [key], ['attachment']);
  return (await parseIssues(issues, (issue) => issueSchema.parse(issue).fields?.attachment ?? [])).flat();
}

/** The URL is built from the id, because the `content` field names the site even if the token needs the gateway. */
async function downloadAttachment(api: JiraApi, id: string, signal: AbortSignal): Promise<Buffer> {
  const response = await api.call(`/attachment/content/${encodeURIComponent(id)}`, {
    isDownload: true,
    timeoutMs: TRANSFER_TIMEOUT_MS,
    responseSchema: z.instanceof(Response),
  });
  return readDownload(response, signal);
}

/** Media in the description and in comments are attachments too. Those of the description come first, then the newest. */
export async function listIssueAttachments(api: JiraApi, ticket: LinkingTicket): Promise<AttachmentSource[]> {
  const description = ticket.description.replaceAll('\\', '');
  const isInline = ({ filename }: Attachment): number => Number(mentionsFileName(description, filename));
  return (await fetchAttachments(api, ticket))
    .sort((a, b) => isInline(b) - isInline(a) || Number(b.id) - Number(a.id))
    .map(({ id, filename, size }) => ({
      key: `jira:${id}`,
      name: filename,
      size,
      read: (signal) => downloadAttachment(api, id, signal),
    }));
}

/** Jira has no idempotency key, so an attachment with the name and size of `file` counts as an earlier upload. */
export async function attachFile(api: JiraApi, ticket: TicketRef, { name, bytes }: AttachmentFile): Promise<void> {
  const isSameFile = ({ filename, size }: Attachment): boolean =>
    filename.normalize() === name.normalize() && size === bytes.length;
  if ((await fetchAttachments(api, ticket)).some(isSameFile)) return;
  const body = new FormData();
  body.append('file', new Blob([new Uint8Array(bytes)], { type: getMediaType(name) }), name);
  const request = { method: 'POST', body, timeoutMs: TRANSFER_TIMEOUT_MS, responseSchema: IGNORED_RESPONSE } as const;
  await api.call(`/issue/${ticket.key}/attachments`, request);
}
