import { joinParagraphs } from '../../domain/text.js';
import type { Continuation } from './agent.js';

function removeSection(text: string, section: string): string {
  const index = text.indexOf(section);
  if (index < 0) return text;
  return joinParagraphs(text.slice(0, index).trimEnd(), text.slice(index + section.length).trimStart());
}

/** Returns what a continued conversation is sent in place of the complete `prompt`. */
export function buildFollowUpPrompt(prompt: string, { preface, knownSections }: Continuation): string {
  return joinParagraphs(preface, knownSections.reduce(removeSection, prompt));
}

/** True if `outcome`, of a continued conversation that got no model response, may not recur in an empty one. */
export function isConversationRejected(outcome: { kind: string; limit?: string }, signal: AbortSignal): boolean {
  return (outcome.kind === 'failed' || outcome.kind === 'unavailable') && !outcome.limit && !signal.aborted;
}

export function describeColdStart(outcome: { kind: string; reason?: string }): string {
  return `Starting a new conversation, because the earlier one cannot be continued. ${outcome.reason ?? ''}`.trim();
}
