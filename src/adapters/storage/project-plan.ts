import { sumCosts } from '../../domain/plan/costs.js';
import { getMemberTicketStatus } from '../../domain/plan/item-status.js';
import { getMilestoneTickets, isMemberFinished } from '../../domain/plan/selectors.js';
import type { PlanState } from '../../domain/plan/state.js';
import { writeDurably } from './backup/durable-files.js';
import type { BackupPaths } from './backup/paths.js';
import { refreshMemberView } from './member-runs.js';
import { getUnsyncedMarkerPath, writePlanState } from './plans.js';
import type { RunViewPaths } from './runs.js';

/** Changes whenever a ticket may have reached or left a final tracker state. */
function getOutcomeSignature(plan: PlanState): string {
  const endedMembers = [
    ...plan.milestones.filter(isMemberFinished),
    ...plan.tickets.filter(({ stage, status, cancelled }) => stage === 'dropped' || status === 'done' || cancelled),
  ];
  return JSON.stringify([plan.key, plan.lifecycle, endedMembers.map(({ id, stage }) => [id, stage])]);
}

/** Returns the value that the view of each member run takes from `plan`, by the run's ticket id. */
function getDerivedValues(plan: PlanState): Map<string, number | 'cancelled'> {
  const values = new Map<string, number | 'cancelled'>();
  for (const milestone of plan.milestones)
    if (milestone.key) values.set(milestone.run, sumCosts(getMilestoneTickets(plan, milestone)).usd);
  for (const ticket of plan.tickets)
    if (ticket.key && getMemberTicketStatus(plan, ticket) === 'cancelled') values.set(ticket.run, 'cancelled');
  return values;
}

/**
 * Writes `plan`, which replaces `previous`, and the run views that depend on it. Returns true if the tracker must be
 * brought up to date with `syncPlanOutcomes`.
 */
export function projectPlan(
  workspace: BackupPaths & RunViewPaths,
  plan: PlanState,
  previous: PlanState | null,
): boolean {
  const isOutcomeChanged = previous === null || getOutcomeSignature(previous) !== getOutcomeSignature(plan);
  if (isOutcomeChanged) writeDurably(workspace, getUnsyncedMarkerPath(workspace, plan.slug), '');
  writePlanState(workspace, plan);
  const previousValues = previous && getDerivedValues(previous);
  for (const [ticket, value] of getDerivedValues(plan))
    if (value !== (previousValues?.get(ticket) ?? 0)) refreshMemberView(workspace, ticket);
  return isOutcomeChanged;
}
