import { TICKETS_PER_SLOT } from '../dispatch/limits.js';
import { getChainLengths } from '../graph.js';
import type { ParentBranch } from '../run/state.js';
import { selectStartableTasks } from '../task/schedule.js';
import type { TaskStatus } from '../task/task.js';
import { PRIORITIES } from '../ticket/ticket.js';
import { getAncestorMilestones } from './plan.js';
import { getMilestoneTickets, isMemberFinished, isMemberOpen, isOverBudget, isPlanOpen } from './selectors.js';
import type { MilestoneMember, MilestoneTarget, PlanMember, PlanState, TicketMember } from './state.js';

/** A run that the plan is about to start. */
export interface MemberStart {
  id: string;
  run: string;
  key: string;
  parents: ParentBranch[];
  targetMilestone: MilestoneTarget | null;
  chainLength: number;
  answer: string | null;
}

export const needsAnswer = (ticket: TicketMember): boolean =>
  ticket.stage === 'todo' && (ticket.cancelled || (ticket.needsPerson && ticket.answer === null));

/** The milestone whose branch this one starts from. One that was approved but not merged still counts. */
function findParentMilestone(plan: PlanState, { id }: MilestoneMember): MilestoneMember | undefined {
  return getAncestorMilestones(plan.milestones, id).find(
    ({ key, merged, stage }) => key !== null && !merged && stage !== 'dropped',
  );
}

function hasAllTickets(plan: PlanState, milestone: MilestoneMember): boolean {
  return milestone.branch !== null && getMilestoneTickets(plan, milestone).every(isMemberFinished);
}

function isStackedOn(plan: PlanState, milestone: MilestoneMember, ancestor: MilestoneMember): boolean {
  const parent = plan.milestones.find(({ run }) => run === milestone.parent);
  return parent !== undefined && (parent.id === ancestor.id || isStackedOn(plan, parent, ancestor));
}

/** Returns the parent that a plan edit has inserted before `milestone`, once all its tickets are merged. */
export function findNewParentMilestone(plan: PlanState, milestone: MilestoneMember): MilestoneMember | undefined {
  const parent = milestone.branch === null ? undefined : findParentMilestone(plan, milestone);
  return parent && hasAllTickets(plan, parent) && !isStackedOn(plan, milestone, parent) ? parent : undefined;
}

/** A milestone starts when its ancestors have all their tickets. With `waitAtGate`, they must be finished. */
function selectStartableMilestones(plan: PlanState): MilestoneMember[] {
  const isComplete = (ancestor: MilestoneMember): boolean =>
    isMemberFinished(ancestor) || (!plan.rules.waitAtGate && hasAllTickets(plan, ancestor));
  return plan.milestones.filter(
    ({ id, stage }) => stage === 'todo' && getAncestorMilestones(plan.milestones, id).every(isComplete),
  );
}

/** Whether the milestone's branch contains all that its ancestors have published. */
function isCaughtUp(plan: PlanState, milestone: MilestoneMember): boolean {
  const parent = findParentMilestone(plan, milestone);
  if (!parent || isMemberFinished(parent)) return true;
  return parent.stage === 'inReview' && parent.publishedCommit === milestone.parentCommit && isCaughtUp(plan, parent);
}

/** Unstarted tickets whose milestone's branch exists and contains all their dependencies. */
export function selectReadyTickets(plan: PlanState): TicketMember[] {
  const ticketsById = new Map(plan.tickets.map((ticket) => [ticket.id, ticket]));
  const activeMilestones = plan.milestones.filter(
    (milestone) => isMemberOpen(milestone) && milestone.branch && !milestone.paused,
  );
  const milestonesById = new Map(activeMilestones.map((milestone) => [milestone.id, milestone]));
  return plan.tickets.filter((ticket) => {
    const milestone = milestonesById.get(ticket.milestone);
    if (ticket.stage !== 'todo' || !milestone) return false;
    return ticket.dependsOn.every((id) => {
      const dependency = ticketsById.get(id);
      if (!dependency) return true;
      if (!isMemberFinished(dependency)) return false;
      return !dependency.late || dependency.milestone === milestone.id || isCaughtUp(plan, milestone);
    });
  });
}

/** By priority, then by the longest chain. A halted ticket holds neither a slot nor a file lease. */
export function selectStartableTickets(plan: PlanState): TicketMember[] {
  const ready = new Set(selectReadyTickets(plan).filter((ticket) => !needsAnswer(ticket)));
  const capacity = Math.ceil(plan.rules.concurrency * TICKETS_PER_SLOT);
  const selected = new Set<TicketMember>();
  for (const priority of PRIORITIES.filter((level) => [...ready].some((ticket) => ticket.priority === level))) {
    const getStatus = (ticket: TicketMember): TaskStatus => {
      if (ticket.stage === 'working' || selected.has(ticket)) return 'in_progress';
      if (isMemberFinished(ticket)) return 'done';
      return ready.has(ticket) && ticket.priority === priority ? 'pending' : 'blocked';
    };
    const tasks = plan.tickets.map((ticket) => ({
      ticket,
      id: ticket.id,
      status: getStatus(ticket),
      dependsOn: ready.has(ticket) ? [] : ticket.dependsOn,
      // File leases conflict only between tickets of the same milestone.
      files: ticket.files.map((file) => `${ticket.milestone}/${file}`),
    }));
    for (const { ticket } of selectStartableTasks(tasks, capacity)) selected.add(ticket);
  }
  return [...selected];
}

/** The runs to start now. Their keys are deterministic, so a run that already exists can be recognised. */
export function selectMemberStarts(plan: PlanState): MemberStart[] {
  if (!isPlanOpen(plan) || isOverBudget(plan)) return [];
  const toMemberIdentity = ({ id, run }: PlanMember): Pick<MemberStart, 'id' | 'run' | 'key'> => ({
    id,
    run,
    key: `${plan.key}${plan.counters.runs}-${id}`,
  });
  const milestoneStarts = selectStartableMilestones(plan).map((milestone): MemberStart => {
    const parent = findParentMilestone(plan, milestone);
    const parents = parent?.branch
      ? [{ ticket: parent.run, branch: parent.branch, commit: null, replacementBase: null }]
      : [];
    return { ...toMemberIdentity(milestone), targetMilestone: null, parents, chainLength: 0, answer: null };
  });
  // Starting a milestone only creates its branch, which costs nothing.
  if (plan.dayCap) return milestoneStarts;

  const unfinishedTickets = plan.tickets.filter((ticket) => !isMemberFinished(ticket));
  const chainLengths = getChainLengths(new Map(unfinishedTickets.map(({ id, dependsOn }) => [id, dependsOn])));
  const ticketStarts = selectStartableTickets(plan).flatMap((ticket): MemberStart[] => {
    const milestone = plan.milestones.find(({ id }) => id === ticket.milestone);
    if (!milestone?.key || !milestone.branch) return [];
    const targetMilestone = { ticket: milestone.run, key: milestone.key, branch: milestone.branch };
    const chainLength = chainLengths.get(ticket.id) ?? 0;
    return [{ ...toMemberIdentity(ticket), targetMilestone, parents: [], chainLength, answer: ticket.answer }];
  });
  return [...milestoneStarts, ...ticketStarts];
}
