import { combineCounts, NO_USAGE_COUNTS } from '../../spending/usage.js';
import type { OpenSessionCost, SessionCost } from '../../task/session-outcome.js';
import { addSessionTotals, matchSessionCosts } from '../session-costs.js';
import type { RunDraft } from '../state.js';
import { findTask } from './tasks.js';

/** `cost` has the session's totals, so only the increases are added. */
export function recordCost(run: RunDraft, owner: string, cost: SessionCost): void {
  const session = run.sessions[owner];
  if (!session) return;
  const { increaseUsd, ...totals } = addSessionTotals(run, session, cost);
  Object.assign(run, totals);
  session.costUsd += increaseUsd;
  if (cost.usage && totals.usage) session.usage = combineCounts(session.usage ?? NO_USAGE_COUNTS, cost.usage, Math.max);
  const task = findTask(run, owner);
  if (!task) return;
  task.costUsd = (task.costUsd ?? 0) + increaseUsd;
  task.sessionId = cost.sessionId;
}

/** Records the `costs` of the sessions that are still open, by session name. */
export function recordSessionCosts(run: RunDraft, costs: OpenSessionCost[]): void {
  for (const { owner, totals } of matchSessionCosts(run, costs))
    recordCost(run, owner, { ...totals, sessionId: findTask(run, owner)?.sessionId ?? null });
}
