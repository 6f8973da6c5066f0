import type { Options, SDKUserMessage } from '@anthropic-ai/claude-agent-sdk';
import { readUnsentImages, recordSentImages } from '../../attachments/model-images.js';
import type { AgentRequest } from '../agent.js';

/** Returns the content of a message with `prompt` and the images that the conversation lacks, and records them as sent. */
export function addImageBlocks(
  prompt: string,
  request: AgentRequest,
  { resume, sessionId }: Options,
): SDKUserMessage['message']['content'] {
  const images = readUnsentImages(request, resume ?? null);
  const conversationId = sessionId ?? resume;
  if (conversationId) recordSentImages(request, conversationId);
  if (images.length === 0) return prompt;
  return [
    { type: 'text', text: prompt },
    ...images.flatMap(({ name, mediaType, base64 }) => [
      { type: 'text' as const, text: `Attachment ${name}:` },
      { type: 'image' as const, source: { type: 'base64' as const, media_type: mediaType, data: base64 } },
    ]),
  ];
}
