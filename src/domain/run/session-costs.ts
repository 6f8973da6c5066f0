import { addCounts, subtractCounts } from '../spending/tokens.js';
import { combineCounts, hasCounts, NO_USAGE_COUNTS, type RoleUsage } from '../spending/usage.js';
import type { OpenSessionCost, SessionCost } from '../task/session-outcome.js';
import type { OpenSession, Run } from './state.js';

type SessionTotals = Omit<SessionCost, 'sessionId'>;

/** Returns the totals of `run` with the part of a session's totals that they lack. It omits `usage` if that is unchanged. */
export function addSessionTotals(
  run: Pick<Run, 'costUsd' | 'costEstimated' | 'usage'>,
  session: Pick<OpenSession, 'costUsd' | 'usage'>,
  { costUsd, costEstimated = false, usage }: SessionTotals,
): { increaseUsd: number; costUsd: number; costEstimated: boolean; usage?: RoleUsage[] } {
  const increaseUsd = Math.max(0, costUsd - session.costUsd);
  const costs = { increaseUsd, costUsd: run.costUsd + increaseUsd, costEstimated: run.costEstimated || costEstimated };
  if (!usage) return costs;
  const earlier = run.usage?.find(({ role }) => role === usage.role);
  const increase = combineCounts(usage, session.usage ?? NO_USAGE_COUNTS, subtractCounts);
  if (increaseUsd === 0 && !hasCounts(increase)) return costs;
  const updated = {
    role: usage.role,
    ...combineCounts(earlier ?? NO_USAGE_COUNTS, increase, addCounts),
    costUsd: (earlier?.costUsd ?? 0) + increaseUsd,
    costEstimated: Boolean(earlier?.costEstimated) || costEstimated,
  };
  return { ...costs, usage: [...(run.usage ?? []).filter(({ role }) => role !== usage.role), updated] };
}

/** Pairs each of `costs` with the open session of `run` that it names, and that session's owner. */
export function matchSessionCosts(
  run: Pick<Run, 'sessions'>,
  costs: OpenSessionCost[],
): { owner: string; session: OpenSession; totals: SessionTotals }[] {
  return Object.entries(run.sessions).flatMap(([owner, session]) => {
    const cost = costs.find(({ name }) => name === session.name);
    return cost
      ? { owner, session, totals: { costUsd: cost.usd, costEstimated: cost.estimated, usage: cost.usage } }
      : [];
  });
}

/** For display only. Adds the `costs` of the open sessions, which the workflow learns when they end. */
export function withSessionCosts(storedRun: Run, costs: OpenSessionCost[]): Run {
  let run = storedRun;
  for (const { owner, session, totals } of matchSessionCosts(storedRun, costs)) {
    const { increaseUsd, ...runTotals } = addSessionTotals(run, session, totals);
    const tasks = run.tasks.map((task) =>
      task.id === owner && increaseUsd > 0 ? { ...task, costUsd: (task.costUsd ?? 0) + increaseUsd } : task,
    );
    run = { ...run, ...runTotals, tasks };
  }
  return run;
}
