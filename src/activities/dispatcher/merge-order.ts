import QuickLRU from 'quick-lru';
import { mergeTrees } from '../../adapters/git/merge.js';
import type { Run } from '../../domain/run/state.js';
import { PRIORITIES } from '../../domain/ticket/ticket.js';
import { listChangedPaths } from '../../domain/verification/evidence.js';
import type { ActivityContext } from '../runtime/activity-context.js';

/** Limit per run. Without it, a file that every ticket changes would cost one trial merge per pair of runs. */
const MAX_COMPARED_RUNS = 10;

const conflictCache = new QuickLRU<string, Promise<boolean>>({ maxSize: 5000 });
const changedPathsCache = new WeakMap<Run, Set<string>>();

function getChangedPaths(run: Run): Set<string> {
  const paths = changedPathsCache.get(run) ?? new Set(listChangedPaths(run.inspection?.files ?? []));
  changedPathsCache.set(run, paths);
  return paths;
}

const isStackedOn = (run: Run, other: Run): boolean => run.parents.some(({ ticket }) => ticket === other.ticket.id);

/** Orders by priority, then by `pulledAt`. The run that merges later has to resolve the conflict. */
function compareMergeOrder(a: Run, b: Run): number {
  const priority = PRIORITIES.indexOf(a.ticket.priority) - PRIORITIES.indexOf(b.ticket.priority);
  return priority || `${a.pulledAt}${a.ticket.id}`.localeCompare(`${b.pulledAt}${b.ticket.id}`);
}

/** Returns the finished runs in `openRuns` that change a file that `run` also changes. Needs no git call. */
export function findOverlappingRuns(run: Run, openRuns: Iterable<Run>): Run[] {
  const changedPaths = [...getChangedPaths(run)];
  return [...openRuns].filter((other) => {
    const isFinished =
      other.inspection && (other.publishedCommit || ['publishing', 'mergingIntoMilestone'].includes(other.phase.kind));
    const isRelated = other.key === run.key || isStackedOn(run, other) || isStackedOn(other, run);
    return isFinished && !isRelated && changedPaths.some((path) => getChangedPaths(other).has(path));
  });
}

/** Returns the ids of `run` and the finished runs that conflict with it, in merge order. Empty if none conflicts. */
export async function computeMergeOrder({ git, worker }: ActivityContext, run: Run): Promise<string[]> {
  const conflictingRuns: Run[] = [];
  for (const other of findOverlappingRuns(run, worker.openRuns.values())
    .sort(compareMergeOrder)
    .slice(0, MAX_COMPARED_RUNS)) {
    const [a = '', b = ''] = [run.inspection?.commit, other.inspection?.commit].sort();
    const hasConflict =
      conflictCache.get(a + b) ??
      mergeTrees(git, a, b).then(
        ({ isClean }) => !isClean,
        () => false,
      );
    conflictCache.set(a + b, hasConflict);
    if (await hasConflict) conflictingRuns.push(other);
  }
  return conflictingRuns.length > 0
    ? [run, ...conflictingRuns].sort(compareMergeOrder).map(({ ticket }) => ticket.id)
    : [];
}
