import { VERDICT_LABELS } from '../verification/verdict.js';
import type { ReviewEntry, ReviewQueue } from './queue.js';

// The wording of the review queue, shared by every front end.

export interface QueueSection {
  title: string;
  /** The position in the queue of the first of `entries`, counted from 1. */
  start: number;
  entries: ReviewEntry[];
}

export function splitQueue({ entries }: ReviewQueue): QueueSection[] {
  const mergeableCount = entries.filter(({ mergeable }) => mergeable).length;
  return [
    { title: 'Ready to merge', start: 1, entries: entries.slice(0, mergeableCount) },
    { title: 'Not ready to merge', start: mergeableCount + 1, entries: entries.slice(mergeableCount) },
  ].filter((section) => section.entries.length > 0);
}

/** True if only another run keeps `entry` from being merged. */
export const isWaitingEntry = ({ verdict, mergeable }: ReviewEntry): boolean => verdict.level === 'ready' && !mergeable;

export const formatEntryLabel = (entry: ReviewEntry): string =>
  isWaitingEntry(entry) ? `Waits for ${entry.waits_for.join(', ')}` : VERDICT_LABELS[entry.verdict.level];
