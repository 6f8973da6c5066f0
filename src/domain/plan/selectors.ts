import type { MilestoneMember, PlanMember, PlanState, PlanStatus, TicketMember } from './state.js';

export const isPlanOpen = ({ lifecycle }: PlanState): boolean => lifecycle.kind === 'open';

export function getPlanOutcome({ lifecycle }: PlanState): 'done' | 'cancelled' | null {
  return lifecycle.kind === 'ended' ? lifecycle.status : null;
}

export const isMemberFinished = ({ stage }: PlanMember): boolean => stage === 'done' || stage === 'dropped';

/** True if the run of `member` has started and has not ended. */
export const isMemberOpen = (member: PlanMember): boolean => member.key !== null && !isMemberFinished(member);

export const getMembers = (plan: PlanState): PlanMember[] => [...plan.milestones, ...plan.tickets];

export function getMilestoneTickets(plan: PlanState, { id }: MilestoneMember): TicketMember[] {
  return plan.tickets.filter(({ milestone }) => milestone === id);
}

export function isPlanCostEstimated(plan: PlanState): boolean {
  return getMembers(plan).some(({ costEstimated }) => costEstimated);
}

export function getPlanCost(plan: PlanState): number {
  return getMembers(plan).reduce((sum, { costUsd }) => sum + costUsd, plan.sunkUsd);
}

/** The budget in the plan's files, or else in the settings. */
export const getConfiguredBudget = (plan: PlanState): number => plan.budgetUsd ?? plan.rules.budgetUsd;
export const getPlanBudget = (plan: PlanState): number => plan.chosenBudget?.usd ?? getConfiguredBudget(plan);
export const isOverBudget = (plan: PlanState): boolean => getPlanCost(plan) >= getPlanBudget(plan);

/** The parent milestone has published a commit that this one does not contain yet. */
export function isBehindParent(plan: PlanState, milestone: MilestoneMember): boolean {
  const parent = plan.milestones.find(({ run }) => run === milestone.parent);
  return (
    milestone.parentCommit !== null && parent?.stage === 'inReview' && parent.publishedCommit !== milestone.parentCommit
  );
}

/** The milestone's own run is working, or is about to merge a change from its parent. */
export function isMilestoneBusy(plan: PlanState, milestone: MilestoneMember): boolean {
  const { stage, branch, ticketProgress } = milestone;
  if (stage === 'working' && (branch === null || !ticketProgress.awaiting)) return true;
  return (stage === 'working' || stage === 'inReview') && isBehindParent(plan, milestone);
}

/** Call this only after `plan` has started every startable member. */
export function getPlanStatus(plan: PlanState): PlanStatus {
  if (plan.lifecycle.kind === 'ended') return plan.lifecycle.status;
  if (plan.filesDigest === null) return plan.errors.length > 0 ? 'blocked' : 'in_progress';
  const isBusy =
    plan.tickets.some(({ stage }) => stage === 'working') ||
    plan.milestones.some((milestone) => isMilestoneBusy(plan, milestone));
  if (isBusy || plan.deferred) return 'in_progress';
  const isReviewable = plan.milestones.every(
    (milestone) => milestone.stage === 'inReview' || isMemberFinished(milestone),
  );
  return isReviewable ? 'in_review' : 'blocked';
}

export function describeDeferral({ dayCap, deferred }: PlanState): string | null {
  return deferred ? `${dayCap} The plan continues automatically tomorrow, or once you raise that.` : null;
}

/** Returns the members that a restarted plan keeps: the milestones merged into the base, and their tickets. */
export function getShippedMembers(plan: PlanState): Pick<PlanState, 'milestones' | 'tickets'> {
  const isShipped = ({ merged, parent }: MilestoneMember): boolean =>
    merged && plan.milestones.filter(({ run }) => run === parent).every(isShipped);
  const milestones = plan.milestones.filter(isShipped);
  const tickets = plan.tickets.filter(
    (ticket) => ticket.stage === 'done' && milestones.some(({ id }) => id === ticket.milestone),
  );
  return {
    milestones: milestones.map((milestone) => ({ ...milestone, costUsd: 0 })),
    tickets: tickets.map((ticket) => ({ ...ticket, costUsd: 0, sunkUsd: 0 })),
  };
}
