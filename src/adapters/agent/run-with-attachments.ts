import { joinParagraphs } from '../../domain/text.js';
import { renderAttachmentsSection } from '../../prompts/attachments.js';
import { hasRejectedImages, recordRejectedImages, selectImageFiles } from '../attachments/model-images.js';
import type { AgentAttachments } from '../attachments/store.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import type { Agent, AgentOutcome, AgentRequest } from './agent.js';
import { runInSandbox } from './run-in-sandbox.js';

/** Matches what model services answer to a corrupt image, and what a model without image input does. */
const IMAGE_ERROR_PATTERN = /(?<![\w/.-])(images?|image_url|multimodal|vision)\b/i;

const REJECTION_NOTE = 'The model rejected one of the images. If opening an image fails, go on without it and say so.';

export function exposeAttachments(sandbox: Sandbox, { directory }: AgentAttachments): Sandbox {
  return {
    ...sandbox,
    wrap: (command, access) => sandbox.wrap(command, { ...access, readable: [directory, ...(access?.readable ?? [])] }),
  };
}

function addAttachments(request: AgentRequest, attachments: AgentAttachments, sendsImages: boolean): AgentRequest {
  const { sandbox, role } = request;
  const section = joinParagraphs(renderAttachmentsSection(role, attachments), !sendsImages && REJECTION_NOTE);
  const files = attachments.files.map((file) => ({ ...file, isModelImage: sendsImages && file.isModelImage }));
  return {
    ...request,
    prompt: joinParagraphs(request.prompt, section),
    attachments: { ...attachments, files },
    sandbox: exposeAttachments(sandbox, attachments),
  };
}

/**
 * Runs `agent` with `request.attachments` named in its prompt and readable in its sandbox. If the model rejects an
 * image, which would fail every later request of the conversation, it starts a new one without image input.
 */
export async function runWithAttachments(agent: Agent, request: AgentRequest): Promise<AgentOutcome> {
  const { attachments } = request;
  if (!attachments) return runInSandbox(agent, request);
  const sendsImages = !hasRejectedImages(attachments, agent.name);
  const outcome = await runInSandbox(agent, addAttachments(request, attachments, sendsImages));
  const canRejectImages = sendsImages && agent.name !== 'command' && selectImageFiles(attachments).length > 0;
  if (!canRejectImages || !('reason' in outcome) || !IMAGE_ERROR_PATTERN.test(outcome.reason)) return outcome;
  if (request.signal.aborted || (outcome.kind === 'failed' && outcome.limit)) return outcome;
  recordRejectedImages(attachments, agent.name);
  request.onActivity(`The model rejected the attached images, so the session restarts without them. ${outcome.reason}`);
  return runInSandbox(
    agent,
    addAttachments({ ...request, resume: false, continuation: undefined }, attachments, false),
  );
}
