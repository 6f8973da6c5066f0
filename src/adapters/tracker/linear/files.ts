import { basename } from 'node:path';
import { unescape as decodePercent } from 'node:querystring';
import { z } from 'zod';
import type { TicketRef } from '../../../domain/ticket/ticket.js';
import { readDownload, sendFileRequest } from '../../attachments/download.js';
import { findMarkdownLinks } from '../../attachments/markdown-links.js';
import { getMediaType } from '../../attachments/media-type.js';
import type { AttachmentFile, AttachmentSource } from '../../attachments/source.js';
import type { LinearApi, LinearConnection } from './api.js';
import { successSchema } from './mutation.js';
import { buildNestedQuery, createPageSchema, fetchAllPages, PAGE_INFO } from './pagination.js';

const UPLOADS_ORIGIN = 'https://uploads.linear.app';

const commentSchema = z.object({ body: z.string() });
const attachmentSchema = z.object({ title: z.string(), url: z.string() });

const FILES_QUERY = {
  document: `query IssueFiles($id: String!) {
    issue(id: $id) {
      description
      attachments(first: 20) { nodes { title url } ${PAGE_INFO} }
      comments(first: 20) { nodes { body } ${PAGE_INFO} }
    }
  }`,
  responseSchema: z.object({
    issue: z.object({
      description: z.string().nullable(),
      attachments: createPageSchema(attachmentSchema),
      comments: createPageSchema(commentSchema),
    }),
  }),
};
const ATTACHMENTS_QUERY = buildNestedQuery({
  name: 'IssueAttachments',
  owner: 'issue',
  field: 'attachments',
  selection: 'title url',
  node: attachmentSchema,
});
const COMMENTS_QUERY = buildNestedQuery({
  name: 'IssueComments',
  owner: 'issue',
  field: 'comments',
  selection: 'body',
  node: commentSchema,
});

const uploadFileSchema = z.object({
  uploadUrl: z.url(),
  assetUrl: z.url(),
  headers: z.array(z.object({ key: z.string(), value: z.string() })),
});
const FILE_UPLOAD = {
  document: `mutation FileUpload($contentType: String!, $filename: String!, $size: Int!) {
    fileUpload(contentType: $contentType, filename: $filename, size: $size) {
      success uploadFile { uploadUrl assetUrl headers { key value } }
    }
  }`,
  responseSchema: z.object({ fileUpload: successSchema.extend({ uploadFile: uploadFileSchema }) }),
};

/** Returns `target` without its signature if it is a file in Linear's storage, or on the host of a custom `apiUrl`. */
function parseUploadUrl(target: string, apiUrl: string | undefined): URL | null {
  const [url, endpoint] = [URL.parse(target), apiUrl ? URL.parse(apiUrl) : null];
  if (!url) return null;
  const isOnEndpointHost = url.origin === endpoint?.origin && url.pathname !== endpoint.pathname;
  return url.origin === UPLOADS_ORIGIN || isOnEndpointHost ? URL.parse(url.origin + url.pathname) : null;
}

/** Lists the uploads in the description, the file attachments, and the uploads in comments. */
export async function listIssueFiles(
  api: LinearApi,
  { key: id }: TicketRef,
  { apiKey, apiUrl }: LinearConnection,
): Promise<AttachmentSource[]> {
  const { issue } = await api(FILES_QUERY, { id });
  const attachments = await fetchAllPages(api, ATTACHMENTS_QUERY, { id }, issue.attachments);
  const comments = await fetchAllPages(api, COMMENTS_QUERY, { id }, issue.comments);
  const links = [
    ...findMarkdownLinks(issue.description ?? ''),
    ...attachments.map(({ title, url }) => ({ target: url, label: title })),
    ...comments.flatMap(({ body }) => findMarkdownLinks(body)),
  ];
  const headers = { authorization: apiKey.trim() };
  return links.flatMap(({ target, label }): AttachmentSource[] => {
    const url = parseUploadUrl(target, apiUrl);
    if (!url) return [];
    // Linear labels an upload with its file name. A pasted URL has itself as its label.
    const name = label && !URL.canParse(label) ? label : decodePercent(basename(url.pathname));
    const read: AttachmentSource['read'] = async (signal) =>
      readDownload(await sendFileRequest(url, { headers }, signal), signal);
    return [{ key: url.href, name, read }];
  });
}

/** Returns the permanent URL of `file`. The signed upload URL is on another host, and gets no credential. */
export async function uploadFile(api: LinearApi, { name, bytes }: AttachmentFile): Promise<string> {
  const contentType = getMediaType(name);
  const { fileUpload } = await api(FILE_UPLOAD, { contentType, filename: name, size: bytes.length });
  const { uploadUrl, assetUrl } = fileUpload.uploadFile;
  const headers = new Headers({ 'content-type': contentType, 'cache-control': 'public, max-age=31536000' });
  for (const { key, value } of fileUpload.uploadFile.headers) headers.set(key, value);
  const response = await sendFileRequest(new URL(uploadUrl), { method: 'PUT', headers, body: new Uint8Array(bytes) });
  await response.body?.cancel();
  return assetUrl;
}
