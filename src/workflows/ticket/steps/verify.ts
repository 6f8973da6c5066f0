import { createInspectInput, getReviewContext } from '../../../domain/run/activity-inputs.js';
import { getRunIdentity } from '../../../domain/run/identifiers.js';
import type { InspectionResult } from '../../../domain/run/step-results.js';
import type { ReviewResult } from '../../../domain/task/session-outcome.js';
import { callActivity } from '../../call-activity.js';
import { retryUntilReachable, type WorkflowContext } from '../context.js';
import { runAgentSession } from './agent-session.js';

export async function runChecks(context: WorkflowContext): Promise<void> {
  const input = createInspectInput(context.run);
  const summary = `Run the checks${input.isRecheck ? ' again' : ''} on the branch merged with its base`;
  context.dispatch(
    await retryUntilReachable<InspectionResult>(context, () => callActivity('inspectBranch', summary, input)),
  );
}

export async function reviewBranch(context: WorkflowContext): Promise<void> {
  const { inspection, ticketRevision, reviews } = context.run;
  if (!inspection) throw new Error('run.inspection is null, so there is no commit to review.');
  const summary = `Review ${reviews.length + 1}: the diff against the ticket`;
  const reviewContext = getReviewContext(context.run);
  await runAgentSession<ReviewResult>(
    context,
    'review',
    (input) => callActivity('reviewBranch', summary, { ...input, ...reviewContext, inspection }),
    ({ review }, sessionName) => context.dispatch({ kind: 'reviewFinished', review, sessionName, ticketRevision }),
  );
}

export async function runTestPlan(context: WorkflowContext): Promise<void> {
  const { run } = context;
  if (!('reviewSession' in run.phase)) throw new Error('run.phase names no review session.');
  const input = { run: getRunIdentity(run), session: run.phase.reviewSession };
  const testPlan = await callActivity('runTestPlan', "Run the test plan's free steps", input);
  context.dispatch({ kind: 'testPlanFinished', testPlan });
}
