import type { Run } from '../run/state.js';
import { toSingleLine } from '../text.js';
import type { VerificationSummary } from '../verification/summary.js';
import type { Span } from './document.js';
import { describeOutdatedReview } from './sections.js';

/** A shorter summary, such as "Looks good.", is an opinion and describes no change. */
const MIN_SUMMARY_LENGTH = 30;
const MAX_SUMMARIZED_TASKS = 3;
const MAX_TEXT_LENGTH = 300;

/** Prefers to cut at the end of a sentence. */
function shortenProse(prose: string): string {
  const text = toSingleLine(prose, MAX_TEXT_LENGTH);
  const sentenceEnd = text.endsWith('…') ? text.lastIndexOf('. ') : -1;
  return sentenceEnd > MAX_TEXT_LENGTH / 3 ? text.slice(0, sentenceEnd + 1) : text;
}

function summarizeTasks({ tasks }: Run): string[] {
  const logs = tasks.flatMap(({ role, commit, log }) => (role === 'build' && commit && log?.trim() ? [log] : []));
  return [...new Set(logs)].slice(0, MAX_SUMMARIZED_TASKS).map((log) => `${shortenProse(log)} `);
}

/** Returns what changed and why. It quotes no ticket description, because the tracker may be private. */
export function buildOpening(run: Run, verification: VerificationSummary): Span[] {
  const reviewSummary = verification.review?.summary.trim() ?? '';
  const reviewSpans = reviewSummary ? [...describeOutdatedReview(verification), reviewSummary] : [];
  if (reviewSummary.length >= MIN_SUMMARY_LENGTH) return reviewSpans;
  const attribution = reviewSummary ? ['The review agent says: '] : [];
  return [...summarizeTasks(run), ...attribution, ...reviewSpans];
}
