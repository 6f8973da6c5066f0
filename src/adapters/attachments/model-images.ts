import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { readRecord, writeRecord, writeText } from '../storage/files.js';
import { computeDigest } from '../storage/workspace.js';
import { type ImageMediaType, inspectImage } from './images.js';
import type { AgentAttachment, AgentAttachments } from './store.js';

// Selects the attachments that go to the model as image input. Agents can open the others as files.

export interface ModelImage {
  name: string;
  path: string;
  mediaType: ImageMediaType;
  base64: string;
}

/** Every request of a conversation repeats its images, and a request can have 20 to 32 MB as base64. */
const MAX_IMAGE_COUNT = 10;
const MAX_TOTAL_IMAGE_BYTES = 10 * 1024 * 1024;

/** The session that sends images. Its scratch directory records them, for the sessions that continue its conversation. */
export interface ImageSender {
  attachments?: AgentAttachments | undefined;
  scratchDirectory: string;
  continuation?: { scratchDirectory: string } | undefined;
}

const SENT_IMAGES_FILE = 'sent-images.json';
const sentImagesSchema = z.object({ conversationId: z.string(), imageIds: z.array(z.string()) });

const getImageId = ({ key, version }: AgentAttachment): string => computeDigest(`${key} ${version}`, 16);

/** The path depends on the images, so that replacing a corrupt one enables image input again. */
function getRejectionPath(attachments: AgentAttachments, agent: string): string {
  const digest = computeDigest(`${agent} ${selectImageFiles(attachments).map(getImageId)}`, 16);
  return join(attachments.store, 'rejected', digest);
}

export function selectImageFiles({ files }: AgentAttachments): AgentAttachment[] {
  let byteCount = 0;
  return files
    .filter(({ isModelImage }) => isModelImage)
    .slice(0, MAX_IMAGE_COUNT)
    .filter(({ size }) => {
      byteCount += size;
      return byteCount <= MAX_TOTAL_IMAGE_BYTES;
    });
}

function readSentImageIds({ scratchDirectory, continuation }: ImageSender, conversationId: string | null): string[] {
  const records = [scratchDirectory, continuation?.scratchDirectory].map(
    (directory) => directory && readRecord(join(directory, SENT_IMAGES_FILE), sentImagesSchema),
  );
  return records.flatMap((record) => (record && record.conversationId === conversationId ? record.imageIds : []));
}

/** Returns the images that the conversation has not received. `conversationId` is null for a new conversation. */
export function readUnsentImages(sender: ImageSender, conversationId: string | null): ModelImage[] {
  const { attachments } = sender;
  if (!attachments) return [];
  const sentIds = readSentImageIds(sender, conversationId);
  return selectImageFiles(attachments)
    .filter((file) => !sentIds.includes(getImageId(file)) && existsSync(file.path))
    .flatMap(({ name, path }) => {
      const bytes = readFileSync(path);
      const image = inspectImage(bytes);
      return image ? { name, path, mediaType: image.mediaType, base64: bytes.toString('base64') } : [];
    });
}

export function recordSentImages({ attachments, scratchDirectory }: ImageSender, conversationId: string): void {
  if (!attachments) return;
  const imageIds = selectImageFiles(attachments).map(getImageId);
  writeRecord(join(scratchDirectory, SENT_IMAGES_FILE), { conversationId, imageIds });
}

export const hasRejectedImages = (attachments: AgentAttachments, agent: string): boolean =>
  existsSync(getRejectionPath(attachments, agent));

export function recordRejectedImages(attachments: AgentAttachments, agent: string): void {
  writeText(getRejectionPath(attachments, agent), '');
}
