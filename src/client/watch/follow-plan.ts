import { getPlanRecordsDirectory, readPlanState, readPlanStates } from '../../adapters/storage/plans.js';
import { readRunView } from '../../adapters/storage/runs.js';
import { describeDeferral, getMembers, isPlanOpen } from '../../domain/plan/selectors.js';
import type { MemberStage, PlanState } from '../../domain/plan/state.js';
import type { RunView } from '../../domain/run/view.js';
import type { StateCursor } from '../../domain/versioned-state.js';
import type { ClientContext } from '../context.js';
import { followState } from './follow-state.js';

export function readMemberRuns({ workspace }: ClientContext, plan: PlanState, memberStage: MemberStage): RunView[] {
  return getMembers(plan).flatMap(({ run, stage }) => (stage === memberStage && readRunView(workspace, run)) || []);
}

/** Returns why the plan defers the tickets of this goal or milestone run, or null if it does not. */
export function findDeferralReason({ workspace }: ClientContext, { ticket, phase, subtasks }: RunView): string | null {
  if (phase !== 'build' || subtasks.length > 0) return null;
  const plan = readPlanStates(workspace).find(
    (candidate) => isPlanOpen(candidate) && candidate.milestones.some(({ run }) => run === ticket),
  );
  return plan ? describeDeferral(plan) : null;
}

/** Watches the plan's state file, from `cursor` until `isDone` returns true. */
export function followPlan(
  context: ClientContext,
  { slug, cursor }: { slug: string; cursor: StateCursor | null },
  isDone: (plan: PlanState) => boolean,
): Promise<PlanState> {
  return followState(context, {
    cursor,
    readState: () => readPlanState(context.workspace, slug),
    getCursor: (plan) => plan,
    isDone,
    getDirectories: () => [getPlanRecordsDirectory(context.workspace)],
  });
}
