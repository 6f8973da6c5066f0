import {
  CancellationScope,
  condition,
  isCancellation,
  makeContinueAsNewFunc,
  workflowInfo,
} from '@temporalio/workflow';
import { selectNextStep } from '../../domain/run/next-step.js';
import type { RunOutcome, StepKind } from '../../domain/run/regions.js';
import { getRunOutcome, isRunOpen } from '../../domain/run/selectors.js';
import { RUN_VERSION, type Run } from '../../domain/run/state.js';
import { describeActivityFailure } from '../call-activity.js';
import { assertStateVersion } from '../validation.js';
import { createWorkflowContext, type WorkflowContext } from './context.js';
import { answerAtDeadlines } from './deadlines.js';
import { registerHandlers } from './handlers.js';
import { sendOutbox } from './outbox.js';
import { reportToPlan } from './report-to-plan.js';
import { cleanUp, prepareBranch, refreshBranch } from './steps/branch.js';
import { buildTasks } from './steps/build.js';
import { planTasks, splitGoal } from './steps/plan.js';
import { mergeIntoMilestone, publishBranch } from './steps/publish.js';
import { reviewBranch, runChecks, runTestPlan } from './steps/verify.js';

/** The process, in order. Failed checks, findings and feedback add a task and return to `build`. */
const STEPS: Record<StepKind, (context: WorkflowContext) => Promise<void>> = {
  prepare: prepareBranch,
  plan: planTasks,
  // Replaces `plan` for a goal.
  splitGoal,
  build: buildTasks,
  runChecks,
  review: reviewBranch,
  runTestPlan,
  publish: publishBranch,
  // Replaces the wait for review for a plan's ticket.
  mergeIntoMilestone,
  // Runs before any other step when the branch, its parents or the settings may have changed.
  refresh: refreshBranch,
};

/** Takes one ticket from a new branch to a pull request, and stays open until a person ends it. */
export async function ticketWorkflow(initialRun: Run): Promise<RunOutcome | null> {
  assertStateVersion(initialRun, RUN_VERSION);
  const context = createWorkflowContext(initialRun);
  registerHandlers(context);

  // Cancellation is handled as a command, because agents must still be stopped and tracker writes sent.
  return CancellationScope.nonCancellable(async () => {
    const stopBackgroundTasks = startBackgroundTasks(context, [sendOutbox, answerAtDeadlines, reportToPlan]);
    let canContinue = true;
    while (canContinue && isRunOpen(context.run)) {
      const step = selectNextStep(context.run);
      if (step) await runStep(context, step);
      canContinue = step ? !workflowInfo().continueAsNewSuggested : await waitForNextStep(context);
    }
    if (canContinue) {
      await cleanUp(context);
      await condition(() => context.run.lifecycle.kind === 'closed' || workflowInfo().continueAsNewSuggested);
    }
    await stopBackgroundTasks();
    if (context.run.lifecycle.kind === 'closed') return getRunOutcome(context.run);
    // By default the new execution gets the memo that this one started with, without its later changes.
    return makeContinueAsNewFunc<typeof ticketWorkflow>({ memo: workflowInfo().memo })(context.run);
  });
}

async function runStep(context: WorkflowContext, step: StepKind): Promise<void> {
  const scope = new CancellationScope();
  context.stepScope = scope;
  context.hasRunStep = true;
  context.dispatch({ kind: 'stepStarted', step });
  const error = await scope
    .run(() => STEPS[step](context))
    .then(
      () => null,
      (failure: unknown) => (isCancellation(failure) ? null : describeActivityFailure(failure)),
    );
  context.stepScope = null;
  context.dispatch({ kind: 'stepEnded', isCancelled: scope.consideredCancelled, error });
}

/** Blocks until the run has a next step or has ended. Returns false if the workflow should continue-as-new first. */
async function waitForNextStep(context: WorkflowContext): Promise<boolean> {
  const isReady = (): boolean => !isRunOpen(context.run) || selectNextStep(context.run) !== null;
  const shouldWake = (): boolean => isReady() || workflowInfo().continueAsNewSuggested;
  // An execution that started from a snapshot and has run no step has no history to discard.
  const hasShortHistory = workflowInfo().continuedFromExecutionRunId !== undefined && !context.hasRunStep;
  if (hasShortHistory) await condition(shouldWake);
  else await condition(shouldWake, context.run.policy.snapshotAfterSeconds * 1000, { summary: 'Waiting for a person' });
  return isReady();
}

/** Returns a function that asks each task to stop, and resolves when all have. */
function startBackgroundTasks(
  context: WorkflowContext,
  tasks: ((context: WorkflowContext, isStopping: () => boolean) => Promise<void>)[],
): () => Promise<unknown> {
  let isStopping = false;
  const running = Promise.all(tasks.map((task) => task(context, () => isStopping)));
  return () => {
    isStopping = true;
    return running;
  };
}
