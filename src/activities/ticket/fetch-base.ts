import type { MilestoneTarget } from '../../domain/plan/state.js';
import type { BranchTip } from '../../domain/run/state.js';
import { syncMilestoneBranch } from '../plan/milestone-branch.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import { type BranchView, fetchCurrentBase } from '../runtime/branch-view.js';

/** Fetches the current tip of a run's base, which for a plan's ticket is its milestone. */
export async function fetchBaseTip(
  context: ActivityContext,
  { base, targetMilestone }: { base: BranchTip; targetMilestone?: MilestoneTarget | null },
  view: BranchView,
): Promise<BranchTip> {
  if (!targetMilestone) return fetchCurrentBase(context, view, base);
  return { ...base, commit: await syncMilestoneBranch(context, targetMilestone, view) };
}
