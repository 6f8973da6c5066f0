import { selectNextTasks } from '../task/schedule.js';
import type { Task } from '../task/task.js';
import { isRechecking } from './recheck.js';
import type { StepKind } from './regions.js';
import { isRunHalted, isRunOpen } from './selectors.js';
import { getTaskConcurrency } from './size-limits.js';
import type { Run } from './state.js';

const VERIFICATION_STEPS = { checks: 'runChecks', review: 'review', testPlan: 'runTestPlan' } as const;

/** The step to run now. Null while the run waits for a person or for its plan, and after it has ended. */
export function selectNextStep(run: Run): StepKind | null {
  const { phase } = run;
  if (!isRunOpen(run) || isRunHalted(run)) return null;
  if (phase.kind !== 'preparing' && run.sync.kind === 'refreshRequired') return 'refresh';
  switch (phase.kind) {
    case 'preparing':
      return 'prepare';
    case 'planning':
      return run.ticket.type === 'goal' && !run.membership ? 'splitGoal' : 'plan';
    case 'building':
      return 'build';
    case 'verifying':
      return VERIFICATION_STEPS[phase.stage];
    case 'publishing':
      return 'publish';
    case 'mergingIntoMilestone':
      return 'mergeIntoMilestone';
    case 'awaitingReview':
      return isRechecking(run) ? 'runChecks' : null;
    case 'awaitingTickets':
      return null;
  }
}

/** The tasks that the build step starts now. Sessions that are already running always finish. */
export function selectTasksToStart(run: Run): Task[] {
  const canBuild = isRunOpen(run) && !isRunHalted(run) && run.phase.kind === 'building' && !run.activeStep?.suspension;
  // A refresh needs exclusive access to the branch, so it starts only when no task is running.
  const isRefreshNext =
    run.sync.kind === 'refreshRequired' && run.tasks.every(({ status }) => status !== 'in_progress');
  return canBuild && !isRefreshNext ? selectNextTasks(run.tasks, getTaskConcurrency(run)) : [];
}
