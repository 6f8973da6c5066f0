import { canRecheckHelp, isRechecking } from './recheck.js';
import { getReportedOutboxFailure, isAwaitingReview, isPausedByPlan, isRunOpen, isRunPaused } from './selectors.js';
import { RUN_ACTIONS, type Run, type RunAction } from './state.js';

/** What a `resume` command would do: continue stopped work, start a recheck, or end a retry delay early. */
export const RESUME_EFFECTS = ['continue', 'recheck', 'retry'] as const;
export type ResumeEffect = (typeof RESUME_EFFECTS)[number];

/** Null if a `resume` command would have no effect. */
export function getResumeEffect(run: Run): ResumeEffect | null {
  // The plan would pause the run again.
  if (!isRunOpen(run) || isPausedByPlan(run)) return null;
  // A `planDependency` blocker has no decision, and returns until the milestone's tickets are unblocked.
  if (isRunPaused(run) || run.decisions.some(({ kind }) => kind !== 'gate' && kind !== 'plan' && kind !== 'budget'))
    return 'continue';
  // Without a new budget, the run would halt again at once.
  if (run.decisions.some(({ kind }) => kind === 'budget')) return null;
  if (isAwaitingReview(run) && !isRechecking(run) && canRecheckHelp(run)) return 'recheck';
  return (run.wait && run.wait.on !== 'settings') || getReportedOutboxFailure(run) ? 'retry' : null;
}

export function getAvailableActions(run: Run): RunAction[] {
  if (!isRunOpen(run)) return [];
  const isAvailable: Record<RunAction, boolean> = {
    resume: getResumeEffect(run) !== null,
    pause: !isRunPaused(run),
    approve: isAwaitingReview(run),
    done: !isAwaitingReview(run),
    feedback: true,
    cancel: true,
  };
  return RUN_ACTIONS.filter((action) => isAvailable[action]);
}
