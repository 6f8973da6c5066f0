import { patched, upsertMemo } from '@temporalio/workflow';
import { getBranchNameInput } from '../../../domain/run/activity-inputs.js';
import { getRunIdentity } from '../../../domain/run/identifiers.js';
import { isApprovalPending } from '../../../domain/run/plan-approval.js';
import { isMilestone } from '../../../domain/run/selectors.js';
import type { PreparedBranch, PullRequestEnded, RefreshedBranch } from '../../../domain/run/step-results.js';
import { getHandBackRequest } from '../../../domain/run/takeover.js';
import { callActivity, describeActivityFailure } from '../../call-activity.js';
import { retryUntilReachable, type WorkflowContext } from '../context.js';

export async function prepareBranch(context: WorkflowContext): Promise<void> {
  const { run } = context;
  const input = {
    ...getBranchNameInput(run),
    isMilestone: isMilestone(run) || (run.ticket.type === 'goal' && !run.membership && !isApprovalPending(run)),
    parents: run.parents,
    targetMilestone: run.membership?.targetMilestone,
  };
  const result = await retryUntilReachable<PreparedBranch>(context, () =>
    callActivity('prepareBranch', 'Fetch the base and create the branch', input),
  );
  if (result.branch !== run.branch) upsertMemo({ branch: result.branch });
  context.dispatch(result);
}

export async function refreshBranch(context: WorkflowContext): Promise<void> {
  const { run } = context;
  if (!run.base) throw new Error('run.base is null, so the branch cannot be refreshed.');
  const input = {
    ...getBranchNameInput(run),
    base: run.base,
    pullRequest: run.pullRequest,
    skippedTaskIds: run.tasks.filter(({ isSkipped }) => isSkipped).map(({ id }) => id),
    handBack: getHandBackRequest(run),
    parents: run.parents,
    mergeBase: run.sync.kind !== 'current' && run.sync.mergeBase,
    targetMilestone: run.membership?.targetMilestone,
  };
  const result = await retryUntilReachable<RefreshedBranch | PullRequestEnded>(context, () =>
    callActivity('refreshBranch', 'Merge outside commits and reload the settings', input),
  );
  // Only this release returns `branch`, so earlier histories replay without the command.
  if (result.kind === 'refreshed' && result.branch) upsertMemo({ branch: result.branch });
  context.dispatch(result);
}

/** Frees the disk space of a run that has ended. */
export async function cleanUp(context: WorkflowContext): Promise<void> {
  const { run } = context;
  if (run.lifecycle.kind !== 'closing') return;
  const plan = run.membership ? { slug: run.membership.slug, isMilestone: isMilestone(run) } : undefined;
  const input = { run: getRunIdentity(run), merged: run.lifecycle.outcome.merged, plan };
  const result = await callActivity('cleanUpRun', 'Free the disk', input).then(
    (branchWarning) => ({ branchWarning, error: null }),
    (error: unknown) => ({ branchWarning: null, error: describeActivityFailure(error) }),
  );
  context.dispatch({ kind: 'cleanedUp', ...result, isLegacy: !patched('final-ticket-move') });
}
