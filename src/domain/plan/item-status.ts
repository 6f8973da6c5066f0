import type { PlanTicket } from './plan.js';
import { getPlanOutcome, isMemberFinished, isPlanOpen } from './selectors.js';
import type { MemberStage, MilestoneMember, PlanState, TicketMember } from './state.js';

/**
 * A ticket is `done` once it is merged into its milestone, and a milestone once a person has merged or approved it.
 * `dropped` work was removed from the plan. `cancelled` work is still in the plan, but its milestone or plan ended
 * without it, so it includes a ticket that was merged into a cancelled milestone.
 */
export type ItemStatus = 'todo' | 'in_progress' | 'blocked' | 'in_review' | 'done' | 'dropped' | 'cancelled';

/** Ticket counts. Each ticket is in exactly one of the status counts, whose sum is `total`. */
export type PlanProgress = Record<Exclude<ItemStatus, 'in_review'> | 'total', number>;

const STATUS_BY_STAGE: Record<MemberStage, ItemStatus> = {
  todo: 'todo',
  working: 'in_progress',
  pausedByPlan: 'blocked',
  halted: 'blocked',
  inReview: 'in_review',
  done: 'done',
  dropped: 'dropped',
};

export const findMilestone = (plan: PlanState, id: string): MilestoneMember | undefined =>
  plan.milestones.find((milestone) => milestone.id === id);

export function getMilestoneStatus(plan: PlanState, milestone: MilestoneMember): ItemStatus {
  const { stage, ticketProgress } = milestone;
  if (stage === 'dropped' || (!isPlanOpen(plan) && stage !== 'done')) return 'cancelled';
  return stage === 'working' && ticketProgress.blockedReason ? 'blocked' : STATUS_BY_STAGE[stage];
}

export function getMemberTicketStatus(plan: PlanState, ticket: TicketMember): ItemStatus {
  const { id, stage, status, key, abandoned, cancelled } = ticket;
  if (stage === 'dropped') return status !== 'dropped' && (abandoned || key !== null) ? 'cancelled' : 'dropped';
  if (stage === 'done' && status === 'done') return 'done';
  const milestone = findMilestone(plan, ticket.milestone);
  if (milestone && getMilestoneStatus(plan, milestone) === 'cancelled') return 'cancelled';
  if (!isMemberFinished(ticket) && getPlanOutcome(plan)) return 'cancelled';
  const isWaitingForUser = stage === 'todo' && (cancelled || plan.decisions.some(({ task }) => task === id));
  if (isWaitingForUser) return 'blocked';
  // A ticket's run has no review of its own.
  return stage === 'inReview' ? 'in_progress' : STATUS_BY_STAGE[stage];
}

/** The status in the file applies to a ticket that has no run, even before the plan has read that edit. */
export function getTicketStatus(
  plan: PlanState | null,
  ticket: PlanTicket,
  member: TicketMember | undefined,
): ItemStatus {
  const isEditPending = member && !member.key && member.status !== ticket.status;
  return plan && member && !isEditPending ? getMemberTicketStatus(plan, member) : ticket.status;
}

export function countProgress(tickets: { status: ItemStatus }[]): PlanProgress {
  const progress = { total: tickets.length, todo: 0, in_progress: 0, blocked: 0, done: 0, cancelled: 0, dropped: 0 };
  for (const { status } of tickets) progress[status === 'in_review' ? 'in_progress' : status]++;
  return progress;
}
