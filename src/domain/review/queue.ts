import { findReachable, sortTopologically } from '../graph.js';
import { getReviewVerdict, isClosed, type RunView } from '../run/view.js';
import { VERDICT_LEVELS } from '../verification/evidence.js';
import type { Verdict } from '../verification/verdict.js';

type EntryFields = 'regression_proof' | 'branch' | 'pr_url' | 'cost_usd' | 'cost_estimated' | 'actions' | 'next_step';

/** A run in review. */
export interface ReviewEntry extends Pick<RunView, 'ticket' | 'title' | EntryFields> {
  verdict: Verdict;
  /** Its verdict is `ready`, and so is that of every run that merges before it. */
  mergeable: boolean;
  /** The runs that must merge before it and are not mergeable. */
  waits_for: string[];
  /** Sentences that explain its position in the queue. */
  order_reasons: string[];
}

/** A run that makes no progress. */
export interface StoppedRun extends Pick<RunView, 'ticket' | 'title' | 'stage' | 'next_step' | 'actions'> {
  reason: string;
  since: string;
}

export interface ReviewQueue {
  /** In merge order. The mergeable entries come first. */
  entries: ReviewEntry[];
  /** Most recent first. */
  stopped: StoppedRun[];
}

/** `before` merges before `after`. */
interface Constraint {
  kind: 'stack' | 'milestone' | 'conflict';
  before: string;
  after: string;
}

type RunsById = ReadonlyMap<string, RunView>;

const isInReview = (run: RunView | undefined): boolean => Boolean(run && !run.ending && getReviewVerdict(run));

/** Lists the constraints by precedence. */
function listConstraints(runs: RunsById, milestoneOrders: string[][]): Constraint[] {
  const openRuns = [...runs.values()].filter((run) => !isClosed(run));
  const stackConstraints = openRuns.flatMap(({ ticket, stacked_on }) =>
    stacked_on.map((before): Constraint => ({ kind: 'stack', before, after: ticket })),
  );
  const milestoneConstraints = milestoneOrders.flatMap((order) =>
    order
      .filter((id) => runs.get(id)?.ending === false)
      .flatMap((after, index, ids): Constraint[] => {
        const before = ids[index - 1];
        return before ? [{ kind: 'milestone', before, after }] : [];
      }),
  );
  const conflictConstraints = openRuns.filter(isInReview).flatMap(({ ticket, merge_order }) =>
    merge_order.flatMap((other, index): Constraint[] => {
      if (other === ticket || !isInReview(runs.get(other))) return [];
      const isEarlier = index < merge_order.indexOf(ticket);
      return [{ kind: 'conflict', before: isEarlier ? other : ticket, after: isEarlier ? ticket : other }];
    }),
  );
  return [...milestoneConstraints, ...stackConstraints, ...conflictConstraints];
}

/** Builds the graph of predecessors. A conflict order is only a suggestion, so it is reversed if it would form a cycle. */
function buildMergeGraph(runs: RunsById, constraints: Constraint[]): [Map<string, string[]>, Constraint[]] {
  const graph = new Map<string, string[]>([...runs.keys()].map((id) => [id, []]));
  const applied: Constraint[] = [];
  for (const constraint of constraints) {
    const formsCycle =
      constraint.before === constraint.after || findReachable(graph, constraint.before).has(constraint.after);
    if (formsCycle && constraint.kind !== 'conflict') continue;
    const edge = formsCycle ? { ...constraint, before: constraint.after, after: constraint.before } : constraint;
    if (graph.get(edge.after)?.includes(edge.before)) continue;
    graph.get(edge.after)?.push(edge.before);
    applied.push(edge);
  }
  return [graph, applied];
}

/** 0 if `run` holds up nothing, and higher the further it is from being merged. */
function getOwnRank(run: RunView | undefined): number {
  if (run?.status === 'done') return 0;
  return run?.verdict && isInReview(run) ? VERDICT_LEVELS.indexOf(run.verdict.level) : 1;
}

function describePredecessor(run: RunView | undefined, isBlocking: boolean): string {
  if (!run) return 'has no run here';
  if (run.status === 'done') return run.merged ? 'is merged' : 'is approved, and whose branch merges first';
  if (run.status === 'cancelled') return 'was cancelled';
  if (!isInReview(run)) return `is not in review (${run.stage})`;
  if (run.verdict?.level === 'draft') return 'is a draft';
  if (run.verdict?.level === 'needs_attention') return 'needs attention';
  return isBlocking ? 'cannot be merged yet' : 'merges first';
}

const PREDECESSOR_PHRASES = { stack: 'Stacked on', milestone: 'Follows the milestone', conflict: 'Conflicts with' };

function describeSuccessor({ kind, after }: Constraint): string {
  if (kind === 'conflict') return `Merges before ${after}, which then has to resolve their conflict.`;
  return `Merges before ${after}, which is ${kind === 'stack' ? 'stacked on it' : 'the next milestone'}.`;
}

function toStoppedRun(run: RunView): StoppedRun[] {
  const { ticket, title, stage, next_step, actions, halt, waiting } = run;
  const cause = halt ?? (stage === 'waiting' ? waiting[0] : null);
  if (!cause || run.ending) return [];
  return [{ ticket, title, stage, reason: run.status_reason ?? cause.reason, since: cause.since, next_step, actions }];
}

/** Orders the runs in review for merging. `milestoneOrders` has the run ids of each plan's milestones, in order. */
export function buildReviewQueue(views: RunView[], milestoneOrders: string[][]): ReviewQueue {
  const getSortKey = ({ pulled_at, ticket }: RunView): string => `${pulled_at} ${ticket}`;
  const sortedViews = views.toSorted((a, b) => (getSortKey(a) < getSortKey(b) ? -1 : 1));
  const runs: RunsById = new Map(sortedViews.map((run) => [run.ticket, run]));
  const [graph, constraints] = buildMergeGraph(runs, listConstraints(runs, milestoneOrders));

  // Neither number is below that of a predecessor, so a stable sort by them keeps the topological order.
  const [ranks, rootIndexes] = [new Map<string, number>(), new Map<string, number>()];
  const getRank = (id: string): number => ranks.get(id) ?? getOwnRank(runs.get(id));
  const getRootIndex = (id: string): number => rootIndexes.get(id) ?? 0;
  for (const [index, id] of sortTopologically(graph).entries()) {
    const predecessors = graph.get(id) ?? [];
    ranks.set(id, Math.max(getRank(id), ...predecessors.map(getRank)));
    // This lists a run directly after its predecessors.
    rootIndexes.set(
      id,
      predecessors.some((other) => runs.has(other)) ? Math.max(...predecessors.map(getRootIndex)) : index,
    );
  }

  const toEntry = (id: string): ReviewEntry[] => {
    const run = runs.get(id);
    if (!run?.verdict || !isInReview(run)) return [];
    const { ticket, title, verdict, regression_proof, branch, pr_url, cost_usd, cost_estimated, actions } = run;
    const reasons = constraints.flatMap((constraint) => {
      const { kind, before, after } = constraint;
      if (after !== id) return before === id ? describeSuccessor(constraint) : [];
      const state = describePredecessor(runs.get(before), getRank(before) > 0);
      return `${PREDECESSOR_PHRASES[kind]} ${before}, which ${state}.`;
    });
    return [
      {
        ...{ ticket, title, verdict, regression_proof, branch, pr_url, cost_usd, cost_estimated, actions },
        next_step: run.next_step,
        mergeable: getRank(id) === 0,
        waits_for: (graph.get(id) ?? []).filter((before) => getRank(before) > 0),
        order_reasons: reasons.length > 0 ? reasons : ['Independent of the other runs.'],
      },
    ];
  };
  return {
    entries: [...ranks.keys()]
      .sort((a, b) => getRank(a) - getRank(b) || getRootIndex(a) - getRootIndex(b))
      .flatMap(toEntry),
    stopped: sortedViews.flatMap(toStoppedRun).sort((a, b) => Date.parse(b.since) - Date.parse(a.since)),
  };
}
