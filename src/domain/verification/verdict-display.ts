import { VERDICT_LEVELS, type VerdictLevel } from './evidence.js';
import type { Verdict } from './verdict.js';

// The wording and order of verdicts, shared by every front end.

const PREDICATE_BY_LEVEL: Record<VerdictLevel, string> = {
  ready: 'is ready for review',
  needs_attention: 'needs attention',
  draft: 'is a draft',
};

/** Returns a clause such as "T-1 needs attention". */
export function describeVerdict(subject: string, { level }: Pick<Verdict, 'level'>): string {
  return `${subject} ${PREDICATE_BY_LEVEL[level]}`;
}

/** A stable sort by level: `ready`, `needs_attention`, `draft`, and then the items without a verdict. */
export function sortByVerdict<Item extends { verdict?: Verdict | null }>(items: Item[]): Item[] {
  const getRank = ({ verdict }: Item): number =>
    verdict ? VERDICT_LEVELS.indexOf(verdict.level) : VERDICT_LEVELS.length;
  return items.toSorted((a, b) => getRank(a) - getRank(b));
}
