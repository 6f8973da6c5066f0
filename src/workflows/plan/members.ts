import { getExternalWorkflowHandle, startChild } from '@temporalio/workflow';
import { type MemberStart, selectMemberStarts } from '../../domain/plan/schedule.js';
import type { MemberCommand } from '../../domain/plan/state.js';
import { getRunWorkflowId } from '../../domain/run/identifiers.js';
import type { Run } from '../../domain/run/state.js';
import { callActivity } from '../call-activity.js';
import { milestoneUpdateSignal, pauseSignal, resumeSignal } from '../messages.js';
import { getRunStartOptions } from '../start-options.js';
import { type PlanContext, requestPoll } from './context.js';

async function startMemberWorkflow(context: PlanContext, start: MemberStart, run: Run): Promise<void> {
  try {
    // With ABANDON, the child outlives the plan's continue-as-new and its end.
    await startChild('ticket', {
      ...getRunStartOptions(run),
      parentClosePolicy: 'ABANDON',
      cancellationType: 'ABANDON',
      workflowIdReusePolicy: 'ALLOW_DUPLICATE',
    });
    context.dispatch({ kind: 'memberStarted', start });
  } catch (error) {
    if ((error as Error).name !== 'WorkflowExecutionAlreadyStartedError') throw error;
    context.dispatch({ kind: 'memberIdTaken', run: start.run });
  }
}

/** Starts the members that are ready as child workflows. Returns false if another poll must come first. */
export async function startMembers(context: PlanContext): Promise<boolean> {
  const { repo, slug, filesDigest, goal } = context.plan;
  const starts = selectMemberStarts(context.plan);
  if (starts.length === 0) return true;
  const input = { repo, slug, filesDigest, tracker: goal?.tracker ?? ('plan' as const), starts };
  const result = await callActivity('prepareMemberRuns', `Start ${starts.map(({ id }) => id).join(', ')}`, input);
  if (result.kind === 'outdated') return false;
  await Promise.all(
    starts.map((start) => {
      const run = result.runs.find(({ key }) => key === start.key);
      if (run) return startMemberWorkflow(context, start, run);
      if (result.existingKeys.includes(start.key)) context.dispatch({ kind: 'memberStarted', start });
      // The next iteration reads the state of an existing run, or starts one that did not fit in the result.
      return requestPoll(context);
    }),
  );
  return true;
}

function sendMemberCommand(repo: string, command: MemberCommand): Promise<void> {
  const handle = getExternalWorkflowHandle(getRunWorkflowId(repo, command.run));
  switch (command.kind) {
    case 'updateMilestone':
      return handle.signal(milestoneUpdateSignal, command.update);
    case 'resume':
      return handle.signal(resumeSignal, { ifHalted: true });
    case 'pause':
      return handle.signal(pauseSignal, { isByPlan: true });
    case 'cancel':
      return handle.cancel();
  }
}

export async function sendMemberCommands(context: PlanContext): Promise<void> {
  const { repo, pendingCommands } = context.plan;
  // Sending fails for a run that has just ended, which no longer needs the command.
  await Promise.allSettled(pendingCommands.map((command) => sendMemberCommand(repo, command)));
  context.dispatch({ kind: 'memberCommandsSent' });
}
