import { joinParagraphs } from '../domain/text.js';
import { wrapInTag } from './sections.js';

/** Renders the feedback for a session's prompt, or for a message to a session that is running. */
export function renderFeedbackSection(texts: string[]): string {
  if (texts.length === 0) return '';
  return joinParagraphs(
    'The developer has sent feedback on the work in progress. It outranks the ticket and any brief, and later feedback outranks earlier. Apply it wherever it bears on your work, including what you have already done. Your answer must still cover all of your work.',
    wrapInTag('developer_feedback', joinParagraphs(...texts)),
  );
}
