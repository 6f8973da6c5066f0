import { getAncestorMilestones } from '../plan.js';
import { findNewParentMilestone } from '../schedule.js';
import {
  getMembers,
  getMilestoneTickets,
  isBehindParent,
  isMemberFinished,
  isMemberOpen,
  isMilestoneBusy,
  isOverBudget,
  isPlanOpen,
} from '../selectors.js';
import type { MilestoneMember, MilestoneUpdate, PlanDraft, PlanMember, TicketProgress } from '../state.js';
import { groupByMilestone } from './members.js';

const isWorking = ({ stage }: PlanMember): boolean => stage === 'working';

function cancelMember(plan: PlanDraft, member: PlanMember): void {
  member.stage = 'dropped';
  plan.pendingCommands.push({ run: member.run, kind: 'cancel' });
}

function setMemberPaused(plan: PlanDraft, member: PlanMember, isPaused: boolean): void {
  if (member.stage !== (isPaused ? 'working' : 'pausedByPlan')) return;
  member.stage = isPaused ? 'pausedByPlan' : 'working';
  plan.pendingCommands.push({ run: member.run, kind: isPaused ? 'pause' : 'resume' });
}

function getTicketProgress(plan: PlanDraft, milestone: MilestoneMember): TicketProgress {
  const unfinishedTickets = getMilestoneTickets(plan, milestone).filter((ticket) => !isMemberFinished(ticket));
  const awaiting = unfinishedTickets.length > 0;
  const stack = [milestone, ...getAncestorMilestones(plan.milestones, milestone.id)];
  const canProgress =
    milestone.branch === null ||
    plan.deferred ||
    plan.tickets.some(isWorking) ||
    stack.some((member) => isMilestoneBusy(plan, member));
  // A halted milestone is not marked as blocked, or it would halt again as soon as it was resumed.
  const isBlocked = awaiting && !canProgress && milestone.stage !== 'halted';
  const reason = `Its tickets cannot go on without a person. \`forman inbox\` and \`forman plan show ${plan.slug}\` say why.`;
  return {
    awaiting,
    blockedReason: isBlocked ? reason : null,
    catchingUp: awaiting && isBehindParent(plan, milestone) && !unfinishedTickets.some(isWorking),
  };
}

function restackMilestone(plan: PlanDraft, milestone: MilestoneMember): MilestoneUpdate['newParent'] {
  const parent = findNewParentMilestone(plan, milestone);
  if (!parent?.branch) return null;
  milestone.parent = parent.run;
  milestone.parentCommit = '';
  return { ticket: parent.run, branch: parent.branch };
}

function updateMilestone(plan: PlanDraft, milestone: MilestoneMember, isBudgetSpent: boolean): void {
  const newParent = restackMilestone(plan, milestone);
  const progress = getTicketProgress(plan, milestone);
  const fields = ['awaiting', 'blockedReason', 'catchingUp'] as const;
  const hasChanged = newParent !== null || fields.some((field) => progress[field] !== milestone.ticketProgress[field]);
  if (hasChanged) milestone.ticketProgress = progress;
  if (hasChanged && milestone.stage === 'inReview') milestone.stage = 'working';
  setMemberPaused(plan, milestone, isBudgetSpent && !progress.awaiting);
  if (hasChanged)
    plan.pendingCommands.push({ run: milestone.run, kind: 'updateMilestone', update: { ...progress, newParent } });
}

/** Queues what the open runs must be sent, and records each command as applied. */
export function queueMemberCommands(plan: PlanDraft): void {
  if (!isPlanOpen(plan)) {
    for (const member of getMembers(plan).filter(isMemberOpen)) cancelMember(plan, member);
    return;
  }
  const isBudgetSpent = isOverBudget(plan);
  const openTicketsByMilestone = groupByMilestone(plan.tickets.filter(isMemberOpen));
  for (const milestone of plan.milestones) {
    for (const ticket of openTicketsByMilestone.get(milestone.id) ?? []) {
      if (isMemberFinished(milestone)) cancelMember(plan, ticket);
      else setMemberPaused(plan, ticket, isBudgetSpent || milestone.paused);
    }
  }
  for (const milestone of plan.milestones.filter(isMemberOpen)) updateMilestone(plan, milestone, isBudgetSpent);
}
