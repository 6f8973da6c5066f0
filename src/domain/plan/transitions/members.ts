import { addNote } from '../../versioned-state.js';
import { getAncestorMilestones } from '../plan.js';
import { type MemberStart, selectStartableTickets } from '../schedule.js';
import { isBehindParent, isMemberFinished, isOverBudget, isPlanOpen } from '../selectors.js';
import type { MemberReport, MilestoneMember, PlanDraft, TicketMember } from '../state.js';

const isCancelled = ({ stage, removed }: MilestoneMember): boolean => stage === 'dropped' && !removed;

export function markMemberStarted(plan: PlanDraft, { id, key, parents }: MemberStart): void {
  const ticket = plan.tickets.find((member) => member.id === id);
  const milestone = plan.milestones.find((member) => member.id === id);
  if (ticket)
    ticket.late = plan.milestones.some(
      (later) =>
        later.key !== null &&
        getAncestorMilestones(plan.milestones, later.id).some((ancestor) => ancestor.id === ticket.milestone),
    );
  if (milestone) milestone.parent = parents[0]?.ticket ?? null;
  const member = ticket ?? milestone;
  if (!member) return;
  member.key = key;
  member.stage = 'working';
  member.reportRevision = 0;
}

function applyMemberReport(plan: PlanDraft, member: MilestoneMember | TicketMember, report: MemberReport): void {
  if (isMemberFinished(member) || report.revision < member.reportRevision) return;
  member.reportRevision = report.revision;
  member.costUsd = Math.max(member.costUsd, report.costUsd);
  if (report.costEstimated) member.costEstimated = true;
  const confirmsPause = member.stage === 'pausedByPlan' && report.paused && report.stage === 'halted';
  if (!confirmsPause) member.stage = report.stage;
  if ('ticketProgress' in member) {
    const { branch, paused, merged, publishedCommit, parentCommit } = report;
    Object.assign(member, { branch, paused, merged, publishedCommit, parentCommit });
  } else if (report.stage === 'dropped' && member.status === 'todo') {
    // Other tickets may depend on it, so it is reset and the user is asked what to do with it.
    plan.sunkUsd += member.costUsd;
    member.sunkUsd = (member.sunkUsd ?? 0) + member.costUsd;
    plan.counters.runs++;
    member.stage = 'todo';
    member.key = null;
    member.costUsd = 0;
    member.cancelled = true;
  }
}

export function applyMemberReports(plan: PlanDraft, reports: MemberReport[]): void {
  const membersByKey = new Map([...plan.tickets, ...plan.milestones].map((member) => [member.key, member]));
  for (const report of reports) {
    const member = membersByKey.get(report.key);
    // An earlier report in `reports` may have reset `member.key`.
    if (member?.key === report.key && member.id === report.id) applyMemberReport(plan, member, report);
  }
}

/** Groups `tickets` by milestone id in one pass, because each property read of a draft goes through a proxy. */
export function groupByMilestone(tickets: TicketMember[]): Map<string, TicketMember[]> {
  const groups = new Map<string, TicketMember[]>();
  for (const ticket of tickets) {
    const group = groups.get(ticket.milestone);
    if (group) group.push(ticket);
    else groups.set(ticket.milestone, [ticket]);
  }
  return groups;
}

/** Finishes an unstarted milestone that has no work, and drops all that depends on a cancelled or ended one. */
export function dropUnreachableMembers(plan: PlanDraft): void {
  const ticketsByMilestone = groupByMilestone(plan.tickets);
  for (const milestone of plan.milestones) {
    const tickets = ticketsByMilestone.get(milestone.id) ?? [];
    if (milestone.key === null) {
      if (getAncestorMilestones(plan.milestones, milestone.id).some(isCancelled)) milestone.stage = 'dropped';
      else milestone.stage = tickets.every(isMemberFinished) ? 'done' : 'todo';
    }
    if (!isMemberFinished(milestone)) continue;
    for (const ticket of tickets.filter(({ stage }) => stage === 'todo')) {
      ticket.stage = 'dropped';
      ticket.abandoned = true;
      if (milestone.stage === 'done')
        addNote(plan, `${ticket.id} will not run, because ${milestone.id} has ended. Move it to a later milestone.`);
    }
  }
}

export function updateDeferral(plan: PlanDraft): void {
  const needsRefresh = (milestone: MilestoneMember): boolean =>
    milestone.stage === 'inReview' && isBehindParent(plan, milestone);
  const isCapped = plan.dayCap !== null && isPlanOpen(plan) && !isOverBudget(plan);
  plan.deferred = isCapped && (selectStartableTickets(plan).length > 0 || plan.milestones.some(needsRefresh));
}

/** The first outcome is final. */
export function endPlan(plan: PlanDraft, status: 'done' | 'cancelled'): void {
  if (isPlanOpen(plan)) plan.lifecycle = { kind: 'ended', status };
}

export function endPlanIfFinished(plan: PlanDraft): void {
  if (!isPlanOpen(plan) || plan.filesDigest === null || !plan.milestones.every(isMemberFinished)) return;
  const cancelledMilestone = plan.milestones.find((milestone) => isCancelled(milestone) && !milestone.explore);
  if (cancelledMilestone) plan.cancelledMilestone = cancelledMilestone.id;
  endPlan(plan, cancelledMilestone ? 'cancelled' : 'done');
}
