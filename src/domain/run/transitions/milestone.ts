import { AWAITING_TICKETS, type MilestoneUpdate } from '../../plan/state.js';
import { formatCount, formatList, joinParagraphs } from '../../text.js';
import { addNote } from '../../versioned-state.js';
import { isPlanUnderDiscussion } from '../plan-approval.js';
import { isMilestone, isRunOpen } from '../selectors.js';
import type { RunDraft } from '../state.js';
import type { GoalSplit, StartedGoalPlan } from '../step-results.js';
import { requireRefresh } from './branch-sync.js';
import { enqueueComment } from './outbox.js';

/** Makes the goal's run a milestone before its plan starts, because the plan may signal it at once. */
export function applyGoalSplit(run: RunDraft, { slug, milestone }: GoalSplit): void {
  run.membership = { slug, id: milestone, targetMilestone: null, chainLength: 0, ticketProgress: AWAITING_TICKETS };
}

export function applyStartedGoalPlan(run: RunDraft, { children, warnings }: StartedGoalPlan): void {
  for (const warning of warnings) addNote(run, warning);
  const count = formatCount(children.length, 'ticket');
  addNote(
    run,
    `It was split into ${count}. \`forman plan show ${run.membership?.slug}\` shows them, and what they cost.`,
  );
  enqueueComment(run, joinParagraphs(`This goal was split into ${count}, for one pull request.`, formatList(children)));
  // From here on, the plan's files have the tickets.
  delete run.planApproval?.split;
  run.phase = { kind: 'building' };
}

export function applyMilestoneUpdate(run: RunDraft, { newParent, ...ticketProgress }: MilestoneUpdate): void {
  if (!run.membership || !isRunOpen(run)) return;
  if (run.blocker.kind === 'planDependency') run.blocker = { kind: 'none' };
  // A person may have pushed the commits of a ticket that they did by hand.
  if (newParent || (run.membership.ticketProgress.awaiting && !ticketProgress.awaiting))
    requireRefresh(run, { newParent });
  run.membership.ticketProgress = ticketProgress;
}

/** Keeps a milestone's phase and blocker consistent with the progress of its tickets. */
export function syncWithPlan(run: RunDraft, now: string): void {
  if (!run.membership || !isMilestone(run)) return;
  const { awaiting, blockedReason, catchingUp } = run.membership.ticketProgress;
  if (blockedReason && run.blocker.kind === 'none')
    run.blocker = { kind: 'planDependency', status: 'blocked', reason: blockedReason, since: now };

  // A milestone's tickets take the place of planning. It needs a planner only for an edit after they are all merged.
  const isPlannerRunning = run.activeStep?.kind === 'plan' || run.activeStep?.kind === 'splitGoal';
  if (
    run.phase.kind === 'planning' &&
    !isPlannerRunning &&
    !isPlanUnderDiscussion(run) &&
    (awaiting || !run.phase.supersededText)
  )
    run.phase = { kind: 'building' };

  // A conflict with the parent milestone is resolved first, because the tickets may depend on the parent's commits.
  const isResolvingConflict = catchingUp && run.tasks.some(({ merge, status }) => merge && status !== 'done');
  const mustWait = awaiting && !isResolvingConflict;
  const { kind } = run.phase;
  if (mustWait && (kind === 'building' || kind === 'verifying' || kind === 'publishing'))
    run.phase = { kind: 'awaitingTickets' };
  else if (!mustWait && kind === 'awaitingTickets') run.phase = { kind: 'building' };
}
