import { CancellationScope, continueAsNew, patched, setCurrentDetails, workflowInfo } from '@temporalio/workflow';
import { listGoalTicketWrites } from '../../domain/plan/goal-writes.js';
import {
  getMembers,
  getPlanOutcome,
  getPlanStatus,
  isMemberFinished,
  isMemberOpen,
  isPlanOpen,
} from '../../domain/plan/selectors.js';
import { PLAN_VERSION, type PlanState } from '../../domain/plan/state.js';
import { callActivity, describeActivityFailure } from '../call-activity.js';
import { projection } from '../sinks.js';
import { sleepUntil } from '../timers.js';
import { assertStateVersion } from '../validation.js';
import { createPlanContext, type PlanContext, requestPoll } from './context.js';
import { registerHandlers } from './handlers.js';
import { sendMemberCommands, startMembers } from './members.js';

/** Keeps a replay fast, however many tickets the plan has. */
const MAX_HISTORY_LENGTH = 1000;

/** Starts each milestone and ticket as soon as it can start, until every milestone is merged or cancelled. */
export async function planWorkflow(initialPlan: PlanState): Promise<'done' | 'cancelled' | null> {
  assertStateVersion(initialPlan, PLAN_VERSION);
  const context = createPlanContext(initialPlan);
  registerHandlers(context);

  // Cancellation is handled as a command, because the members' runs must still be cancelled.
  return CancellationScope.nonCancellable(async () => {
    do {
      if (workflowInfo().historyLength > MAX_HISTORY_LENGTH) return continueAsNew<typeof planWorkflow>(context.plan);
      if (!context.isIterationDue) await sleepUntil(context.nextPollAt, () => context.isIterationDue);
      context.isIterationDue = false;
      await runIteration(context);
      // While a message is unprocessed, a plan that is about to continue may look blocked.
      if (!context.isIterationDue || getPlanStatus(context.plan) === 'in_progress') publishState(context.plan);
    } while (isPlanOpen(context.plan) || context.isIterationDue);
    if (!patched('worker-syncs-tracker')) await closeGoalTickets(context.plan);
    publishState(context.plan);
    return getPlanOutcome(context.plan);
  });
}

async function runIteration(context: PlanContext): Promise<void> {
  let error: string | null = null;
  try {
    if (Date.now() >= context.nextPollAt) await pollPlan(context);
    context.dispatch({ kind: 'iterationStarted' });
    // Ending the iteration with nothing started would tell a milestone that its tickets are blocked.
    if (!(await startMembers(context))) return requestPoll(context);
  } catch (failure) {
    error = describeActivityFailure(failure);
  }
  context.nextPollAt = Math.min(context.nextPollAt, Date.now() + context.plan.rules.pollMs);
  context.dispatch({ kind: 'iterationEnded', error });
  await sendMemberCommands(context);
}

/** Reads the plan's files, the settings and the state of the open runs, in case a report was lost. */
async function pollPlan(context: PlanContext): Promise<void> {
  const { slug, filesDigest } = context.plan;
  const runs = getMembers(context.plan)
    .filter(isMemberOpen)
    .map(({ run }) => run);
  context.nextPollAt = Number.POSITIVE_INFINITY;
  const result = await callActivity('pollPlan', "Read the plan's files and its runs", { slug, filesDigest, runs });
  context.dispatch({ kind: 'polled', result });
}

async function closeGoalTickets(plan: PlanState): Promise<void> {
  await Promise.allSettled(
    listGoalTicketWrites(plan).map(({ event, input }) =>
      callActivity('sendTrackerWrites', `Tell the tracker: ${event}`, input),
    ),
  );
}

function publishState(plan: PlanState): void {
  setCurrentDetails(`${plan.tickets.filter(isMemberFinished).length} of ${plan.tickets.length} tickets are finished.`);
  projection.updatePlan(plan);
}
