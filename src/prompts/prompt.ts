import { joinParagraphs, type OptionalText } from '../domain/text.js';

/** A session's prompt, ordered from its most stable part to its least, because a model caches a request's prefix. */
export interface Prompt {
  /** The same for every session of a role. */
  instructions: OptionalText[];
  /** Sections that a conversation needs only once. */
  context: OptionalText[];
  /** What earlier sessions found, which only a conversation that starts cold or was compacted needs. */
  handover?: OptionalText[];
  /** Sections that are sent even if the conversation already has their text. */
  request: OptionalText[];
  /** Parts of the above that repeat the answer of the task, or of the review of the commit, that `source` names. */
  earlierAnswers?: { source: string; text: string }[];
}

/** Returns the text for a conversation that starts cold. */
export function renderPrompt({ instructions, context, handover = [], request }: Prompt): string {
  return joinParagraphs(...instructions, ...context, ...handover, ...request);
}
