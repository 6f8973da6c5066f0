import type { KnownRun } from '../run/create.js';
import { isFinished, type Ticket } from '../ticket/ticket.js';

/** The work of a blocker's run that the base lacks. */
export interface MissingWork {
  kind: 'missing';
  branch: string;
  base: string;
  /** The remote that runs start from, or null if they start from the local base branch. */
  remote: string | null;
  isInLocalBase: boolean;
  /** True if `branch` has all of the work where a run would fetch it, so a dependant can start from it. */
  isStackable: boolean;
}

/** The blocker was cancelled with its plan, or with the `goal` of that plan. It may never have had a run. */
export interface WithdrawnWork {
  kind: 'withdrawn';
  slug: string;
  goal: string | null;
}

/** Where the commits of a blocker's run are. `absent`: the run made none, or they were abandoned. */
export type BlockerWork =
  { kind: 'merged' } | { kind: 'absent' } | MissingWork | WithdrawnWork | { kind: 'unknown'; reason: string };

/** A ticket's latest run. `work` is set only for withdrawn blockers and those of `selectUnconfirmedBlockers`. */
export type RunWithWork = Omit<KnownRun, 'branch'> & { work?: BlockerWork };

/** Returns the blockers of unstarted `tickets` that are marked done, although no merge of their run was observed. */
export function selectUnconfirmedBlockers(tickets: Ticket[], runs: ReadonlyMap<string, KnownRun>): string[] {
  const isStartable = (id: string): boolean => ['done', 'cancelled', undefined].includes(runs.get(id)?.status);
  const ids = tickets
    .filter(({ id, state }) => !isFinished(state) && isStartable(id))
    .flatMap(({ blockedBy }) => blockedBy)
    .filter(({ id, state }) => {
      const run = runs.get(id);
      return run && !run.merged && state !== 'cancelled' && (state === 'done' || run.status === 'done');
    })
    .map(({ id }) => id);
  return [...new Set(ids)];
}

/** A withdrawn blocker without a run is treated as a cancelled run. */
export function attachBlockerWork(
  runs: ReadonlyMap<string, KnownRun>,
  workById: ReadonlyMap<string, BlockerWork>,
): Map<string, RunWithWork> {
  const runsWithWork = new Map<string, RunWithWork>(runs);
  for (const [id, work] of workById) runsWithWork.set(id, { status: 'cancelled', ...runs.get(id), work });
  return runsWithWork;
}

/** The text has no semicolon, at which the board would truncate it. */
export function describeWithdrawnWork({ slug, goal }: WithdrawnWork): string {
  const owner = goal ? `its goal ${goal}` : `the plan ${slug}`;
  return `cancelled with ${owner}: start that again, or remove this dependency to go on without it`;
}

/** The text has no semicolon, at which the board would truncate it. */
export function describeMissingWork(id: string, { branch, base, remote, isInLocalBase }: MissingWork): string {
  const alternative = `or cancel ${id} in the tracker to go on without it`;
  if (isInLocalBase) return `done, but merged only into the local ${base}: push it to ${remote}, ${alternative}`;
  return `done, but not merged into ${remote ? `${remote}/${base}` : base}: merge ${branch}, ${alternative}`;
}
