import { getRunOutcome, isMilestone } from '../../domain/run/selectors.js';
import type { Run } from '../../domain/run/state.js';
import type { BackupPaths } from './backup/paths.js';
import { readPlanState } from './plans.js';
import { buildRunView, createRunProjector, type RunViewPaths, readRunView, readSnapshot } from './runs.js';
import type { Workspace } from './workspace.js';

/** The runs of the tickets that were merged into a milestone's or a goal's run. */
export function readMergedMemberRuns(workspace: Workspace, { membership, key }: Run): Run[] {
  const tickets =
    membership && !membership.targetMilestone ? (readPlanState(workspace, membership.slug)?.tickets ?? []) : [];
  const runs = tickets.flatMap(
    ({ run, milestone }) => (milestone === membership?.id && readSnapshot(workspace, run)) || [],
  );
  return runs.filter((run) => getRunOutcome(run)?.merged && run.membership?.targetMilestone?.key === key);
}

/** The run of the milestone or goal that the run of `ticket` was merged into, or null if there is none. */
export function readTargetMilestoneRun(workspace: Workspace, ticket: string): Run | null {
  const run = readSnapshot(workspace, ticket);
  const target = run && getRunOutcome(run)?.merged && run.membership?.targetMilestone;
  if (!target) return null;
  const milestoneRun = readSnapshot(workspace, target.ticket);
  return milestoneRun?.key === target.key ? milestoneRun : null;
}

/** Returns `run` with its member tickets' cost added to `costUsd`, if it is a goal or a milestone. */
export function withMemberCosts(workspace: RunViewPaths, run: Run): Run {
  if (!isMilestone(run)) return run;
  const view = buildRunView(workspace, run);
  return { ...run, costUsd: view.cost_usd, costEstimated: view.cost_estimated };
}

/** Rewrites the files of the run of `ticket` if a change in its plan has changed its cost or status. */
export function refreshMemberView(workspace: BackupPaths & RunViewPaths, ticket: string): void {
  const [run, storedView] = [readSnapshot(workspace, ticket), readRunView(workspace, ticket)];
  if (!run) return;
  const { cost_usd, status } = buildRunView(workspace, run);
  if (cost_usd !== storedView?.cost_usd || status !== storedView.status) createRunProjector(workspace)(run);
}
