import type { RunView } from '../run/view.js';
import { formatCount } from '../text.js';
import { findMilestone, type ItemStatus } from './item-status.js';
import { getAncestorMilestones } from './plan.js';
import { getMilestoneTickets, getPlanOutcome, isMemberFinished, isOverBudget } from './selectors.js';
import type { MilestoneMember, PlanMember, PlanState, TicketMember } from './state.js';

/** What the reasons of all items share, computed once so that a view takes linear time. */
export interface ReasonContext {
  plan: PlanState;
  isBudgetSpent: boolean;
  unfinishedIds: Set<string>;
  findRunView(ticketId: string): RunView | null;
}

export function createReasonContext(plan: PlanState, findRunView: ReasonContext['findRunView']): ReasonContext {
  const unfinishedIds = new Set(plan.tickets.filter((ticket) => !isMemberFinished(ticket)).map(({ id }) => id));
  return { plan, isBudgetSpent: isOverBudget(plan), unfinishedIds, findRunView };
}

const MAX_LISTED_IDS = 5;
const BUDGET_REASON = 'The budget of the plan is spent.';

export function formatIds(ids: string[]): string {
  const omittedCount = ids.length - MAX_LISTED_IDS;
  return `${ids.slice(0, MAX_LISTED_IDS).join(', ')}${omittedCount > 0 ? ` and ${omittedCount} more` : ''}`;
}

function describeRun({ findRunView }: ReasonContext, { run, stage }: PlanMember): string | null {
  const view = findRunView(run);
  if (stage === 'halted') return view?.halt?.reason ?? view?.status_reason ?? 'Its run has stopped.';
  return view && !view.ending ? view.status_reason : null;
}

function describeUnstartedTicket(context: ReasonContext, ticket: TicketMember, milestone?: MilestoneMember): string {
  const { plan, isBudgetSpent, unfinishedIds } = context;
  if (ticket.cancelled) return 'Its run was cancelled, and the plan still needs it.';
  const dependencyIds = ticket.dependsOn.filter((id) => unfinishedIds.has(id));
  if (dependencyIds.length > 0) return `It waits for ${formatIds(dependencyIds)}.`;
  if (milestone?.paused) return `Its milestone ${milestone.id} is paused.`;
  if (milestone?.branch && ticket.needsPerson && ticket.answer === null) return 'It needs a person.';
  if (isBudgetSpent) return BUDGET_REASON;
  if (!milestone?.branch) return `It waits for its milestone ${ticket.milestone} to start.`;
  if (plan.dayCap) return plan.dayCap;
  return milestone.ticketProgress.catchingUp
    ? `It waits for ${milestone.id} to merge the changes of the milestone before it.`
    : 'It waits for a free slot, or for a running ticket that writes the same files.';
}

function describeCancelledTicket(plan: PlanState, { stage }: TicketMember, milestone?: MilestoneMember): string {
  if (milestone?.stage === 'done') return `Its milestone ${milestone.id} ended without it.`;
  const isPlanCancelled = getPlanOutcome(plan) === 'cancelled';
  const subject = plan.goal ? 'Its goal' : isPlanCancelled ? 'The plan' : `Its milestone ${milestone?.id}`;
  return `${subject} was cancelled${stage === 'done' ? ', so its work was not merged into the base' : ''}.`;
}

/** Why `ticket` waits or has stopped. Null if it is done, or is being built with nothing to wait for. */
export function describeTicket(context: ReasonContext, ticket: TicketMember, status: ItemStatus): string | null {
  const milestone = findMilestone(context.plan, ticket.milestone);
  if (status === 'done') return null;
  if (status === 'cancelled') return describeCancelledTicket(context.plan, ticket, milestone);
  if (status === 'dropped') return 'It was dropped from the plan.';
  if (ticket.stage === 'pausedByPlan')
    return milestone?.paused && !context.isBudgetSpent ? `Its milestone ${milestone.id} is paused.` : BUDGET_REASON;
  return ticket.key ? describeRun(context, ticket) : describeUnstartedTicket(context, ticket, milestone);
}

function describeUnstartedMilestone({ plan, isBudgetSpent }: ReasonContext, { id }: MilestoneMember): string | null {
  const ancestor = getAncestorMilestones(plan.milestones, id).find((other) => !isMemberFinished(other));
  if (isBudgetSpent) return BUDGET_REASON;
  if (!ancestor) return null;
  return `It waits for ${plan.rules.waitAtGate ? `your review of ${ancestor.id}` : `the tickets of ${ancestor.id}`}.`;
}

/** Why `milestone` waits or has stopped. Null if it is done, in review, or has nothing to wait for. */
export function describeMilestone(
  context: ReasonContext,
  milestone: MilestoneMember,
  status: ItemStatus,
): string | null {
  const { plan, findRunView, isBudgetSpent } = context;
  if (status === 'done' || status === 'in_review') return null;
  if (status === 'cancelled')
    return milestone.key
      ? (findRunView(milestone.run)?.outcome ?? 'Its run was cancelled.')
      : 'It was cancelled before it started.';
  if (milestone.stage === 'pausedByPlan') return BUDGET_REASON;
  if (!milestone.key) return describeUnstartedMilestone(context, milestone);
  if (milestone.stage === 'halted' || !milestone.ticketProgress.awaiting) return describeRun(context, milestone);
  if (status === 'blocked') return isBudgetSpent ? BUDGET_REASON : 'Its tickets cannot continue without you.';
  const remainingCount = getMilestoneTickets(plan, milestone).filter((ticket) => !isMemberFinished(ticket)).length;
  return `It waits for ${formatCount(remainingCount, 'ticket')}.`;
}
