import type { ContentBlock } from '@agentclientprotocol/sdk';
import { readUnsentImages, recordSentImages } from '../../attachments/model-images.js';
import type { AgentRequest } from '../agent.js';

/** Returns the images that the conversation lacks, each after its name, and records them as sent. */
export function takeImageBlocks(request: AgentRequest, conversationId: string): ContentBlock[] {
  const images = readUnsentImages(request, conversationId);
  recordSentImages(request, conversationId);
  return images.flatMap(({ name, mediaType, base64 }): ContentBlock[] => [
    { type: 'text', text: `\nAttachment ${name}:` },
    { type: 'image', mimeType: mediaType, data: base64 },
  ]);
}
