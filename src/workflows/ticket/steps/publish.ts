import { toPublishInput } from '../../../domain/run/activity-inputs.js';
import { getRunIdentity } from '../../../domain/run/identifiers.js';
import type { BranchMoved, MilestoneMergeResult, PublishResult } from '../../../domain/run/step-results.js';
import { callActivity } from '../../call-activity.js';
import { retryUntilReachable, type WorkflowContext } from '../context.js';

export async function publishBranch(context: WorkflowContext): Promise<void> {
  context.dispatch(
    await retryUntilReachable<PublishResult>(context, () =>
      callActivity('publishBranch', 'Push, and open the pull request', toPublishInput(context.run)),
    ),
  );
}

export async function mergeIntoMilestone(context: WorkflowContext): Promise<void> {
  const { run } = context;
  const targetMilestone = run.membership?.targetMilestone;
  if (run.phase.kind !== 'mergingIntoMilestone' || !targetMilestone)
    throw new Error('The run has no commit to merge into a milestone.');
  const input = { run: getRunIdentity(run), title: run.ticket.title, commit: run.phase.commit, targetMilestone };
  context.dispatch(
    await retryUntilReachable<MilestoneMergeResult | BranchMoved>(context, () =>
      callActivity('mergeIntoMilestone', `Merge into ${targetMilestone.branch}`, input),
    ),
  );
}
