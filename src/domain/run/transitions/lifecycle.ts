import { addNote } from '../../versioned-state.js';
import type { WorkflowEvent } from '../events.js';
import { selectNextStep } from '../next-step.js';
import type { ActiveStep, RunOutcome, StepKind } from '../regions.js';
import { getRunBudget, isRunHalted, isShipped } from '../selectors.js';
import type { RunDraft } from '../state.js';
import { blockOnBudget, blockOnStepFailure, blockOnTasks } from './blockers.js';
import { requireRefresh, startRefresh } from './branch-sync.js';
import { enqueueProgressComment, enqueuePullRequestComment, enqueueWrite } from './outbox.js';

export function startStep(run: RunDraft, kind: StepKind): void {
  run.activeStep = { kind, suspension: null };
  if (kind === 'refresh') startRefresh(run);
}

function blockOnSuspension(run: RunDraft, suspension: NonNullable<ActiveStep['suspension']>, now: string): void {
  if (suspension.kind === 'unavailable') blockOnStepFailure(run, 'blocked', suspension.reason, now);
  // If the budget has changed since the session started, the step is repeated and the session continues.
  if (suspension.kind === 'overBudget' && suspension.limitUsd === getRunBudget(run)) blockOnBudget(run, now);
}

function finishBuild(run: RunDraft, now: string): void {
  if (selectNextStep(run) !== 'build') return;
  if (run.tasks.every(({ status }) => status === 'done')) run.phase = { kind: 'verifying', stage: 'checks' };
  else if (run.tasks.some(({ status }) => status === 'blocked' || status === 'failed')) blockOnTasks(run, now);
}

export function endStep(
  run: RunDraft,
  { isCancelled, error }: Omit<Extract<WorkflowEvent, { kind: 'stepEnded' }>, 'kind'>,
  now: string,
): void {
  const step = run.activeStep;
  run.activeStep = null;
  run.wait = null;
  for (const task of run.tasks) if (task.status === 'in_progress') task.status = 'pending';
  if (run.pause.kind === 'stopping') run.pause.kind = 'paused';
  if (run.sync.kind === 'refreshing') requireRefresh(run);
  // The goal's plan did not start, so the step must be selected again.
  if (step?.kind === 'splitGoal' && run.phase.kind === 'planning') run.membership = null;

  if (error !== null) return blockOnStepFailure(run, 'failed', error, now);
  if (isCancelled || isRunHalted(run)) return;
  if (step?.suspension) blockOnSuspension(run, step.suspension, now);
  else if (step?.kind === 'build') finishBuild(run, now);
}

/** The first outcome is final. */
export function endRun(run: RunDraft, status: RunOutcome['status'], reason: string, merged = false): void {
  if (run.lifecycle.kind === 'open') run.lifecycle = { kind: 'closing', outcome: { status, reason, merged } };
}

/** Tells the pull request and the tracker how the run ended. */
function enqueueOutcome(run: RunDraft, { status, reason, isPullRequestClosed }: RunOutcome): void {
  // The plan sets the final state of its tickets, and a run with no base has not moved its ticket.
  if (run.membership?.targetMilestone || (status === 'cancelled' && !run.base)) return;
  if (!isShipped(run)) enqueueWrite(run, { kind: 'move', event: status === 'done' ? 'finished' : 'released' });
  // The description of a pull request that stays open still has the last verdict.
  if (status === 'cancelled' && !isPullRequestClosed)
    enqueuePullRequestComment(
      run,
      `The run was cancelled, so it no longer answers feedback or updates the verdict. ${reason}`,
    );
}

/** A person closed the run's pull request without merging it. */
export function endRunForClosedPullRequest(run: RunDraft): void {
  endRun(run, 'cancelled', 'Its pull request was closed.');
  if (run.lifecycle.kind === 'closing') run.lifecycle.outcome.isPullRequestClosed = true;
}

export function closeRun(
  run: RunDraft,
  { branchWarning, error, isLegacy }: Omit<Extract<WorkflowEvent, { kind: 'cleanedUp' }>, 'kind'>,
): void {
  if (run.lifecycle.kind !== 'closing') return;
  const { outcome } = run.lifecycle;
  if (error) addNote(run, error);
  if (branchWarning) outcome.reason += ` ${branchWarning}`;
  run.lifecycle = { kind: 'flushingOutbox', outcome };
  run.pause = { kind: 'none' };
  run.blocker = { kind: 'none' };
  run.decisions = [];
  enqueueProgressComment(run, `The run has ended. ${outcome.reason}`);
  if (isShipped(run)) enqueueWrite(run, { kind: 'move', event: 'shipped' });
  if (!isLegacy) enqueueOutcome(run, outcome);
}
