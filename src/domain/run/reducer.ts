import { freeze } from 'immer';
import { createReducer } from '../create-reducer.js';
import { compactRun } from './compact.js';
import type { RunEvent } from './events.js';
import { isRequestHandled, isRunOpen } from './selectors.js';
import { findExceededLimit } from './size-limits.js';
import type { Run, RunDraft } from './state.js';
import { updateTimeline } from './timeline.js';
import { applyPreparedBranch, applyRefreshedBranch, requireRefresh } from './transitions/branch-sync.js';
import { applyCommand, applyDeadline } from './transitions/commands.js';
import { applyExternalEvent } from './transitions/external-events.js';
import { routeFeedback } from './transitions/feedback.js';
import { applyAlreadyInBase, applyInspectedConflict, applyInspection } from './transitions/inspection.js';
import { closeRun, endStep, startStep } from './transitions/lifecycle.js';
import { applyGoalSplit, applyMilestoneUpdate, applyStartedGoalPlan, syncWithPlan } from './transitions/milestone.js';
import { endOutboxSend, startOutboxSend } from './transitions/outbox.js';
import { applyPlanningResult } from './transitions/planning.js';
import {
  applyMilestoneMerge,
  applyPublishedBranch,
  applyPushRejection,
  recordPushRace,
} from './transitions/publishing.js';
import { applyMovedBase } from './transitions/recheck.js';
import { markTerminated, moveToHost, restoreFromSnapshot } from './transitions/recovery.js';
import { applyRefusal, type Refusal } from './transitions/refusal.js';
import { reportInterimVerdict } from './transitions/report.js';
import { applyReview, applyTestPlan } from './transitions/review.js';
import { applySessionReport, recordFailedAttempt, startSession } from './transitions/sessions.js';
import { settleSkippedTasks } from './transitions/skip.js';
import { applyTaskResult, interruptTask, startTasks } from './transitions/tasks.js';

function applyEvent(run: RunDraft, event: RunEvent, now: string): void {
  switch (event.kind) {
    case 'command':
      if (isRequestHandled(run, event.requestId)) return;
      if (event.requestId) run.handledEventIds.push(event.requestId);
      return applyCommand(run, event.command, now);
    case 'external':
    case 'pullRequestEnded':
      return applyExternalEvent(run, event.event, now);
    case 'milestoneUpdated':
      return applyMilestoneUpdate(run, event.update);
    case 'deadlinePassed':
      return applyDeadline(run, event.decisionId);

    case 'sessionStarted':
      return startSession(run, event.owner);
    case 'sessionAttemptFailed':
      return recordFailedAttempt(run, event.sessionName, event.attempt);
    case 'sessionReturned':
      return applySessionReport(run, event.owner, event.report, now);

    case 'prepared':
      return applyPreparedBranch(run, event);
    case 'refreshed':
      return applyRefreshedBranch(run, event, now);
    case 'branchMoved':
      requireRefresh(run);
      return recordPushRace(run, now);
    case 'tasksPlanned':
    case 'splitProposed':
    case 'asked':
    case 'declined':
      return applyPlanningResult(run, event, now);
    case 'split':
      return applyGoalSplit(run, event);
    case 'goalPlanStarted':
      return applyStartedGoalPlan(run, event);
    case 'tasksStarted':
      return startTasks(run, event.taskIds, now);
    case 'taskFinished':
      return applyTaskResult(run, event.taskId, event.result, now);
    case 'taskInterrupted':
      return interruptTask(run, event.taskId, event.error);
    case 'inspected':
      return applyInspection(run, event, now);
    case 'baseConflicts':
      return applyInspectedConflict(run, event.commit, now);
    case 'alreadyInBase':
      return applyAlreadyInBase(run, event.commit, now);
    case 'baseMoved':
      return applyMovedBase(run, event.commit, now);
    case 'reviewFinished':
      return applyReview(run, event, now);
    case 'testPlanFinished':
      return applyTestPlan(run, event.testPlan);
    case 'pushRejected':
      return applyPushRejection(run, event, now);
    case 'published':
      return applyPublishedBranch(run, event, now);
    case 'mergedIntoMilestone':
    case 'milestoneConflict':
    case 'milestoneEnded':
      return applyMilestoneMerge(run, event, now);

    case 'stepStarted':
      return startStep(run, event.step);
    case 'stepEnded':
      return endStep(run, event, now);
    case 'waitChanged':
      run.wait = event.wait;
      return;
    case 'outboxSendStarted':
      return startOutboxSend(run);
    case 'outboxSendEnded':
      return endOutboxSend(run, event.result, now);
    case 'cleanedUp':
      return closeRun(run, event);

    case 'restoredFromSnapshot':
      return restoreFromSnapshot(run, event, now);
    case 'movedToHost':
      return moveToHost(run, event, now);
    case 'workflowTerminated':
      return markTerminated(run, now);
    default:
      event satisfies never;
  }
}

/** Transitions that follow from the state alone, whichever event produced it. */
function applyAutomaticTransitions(run: RunDraft, now: string): void {
  settleSkippedTasks(run, now);
  if (isRunOpen(run)) {
    routeFeedback(run);
    syncWithPlan(run, now);
    reportInterimVerdict(run);
  }
  if (run.lifecycle.kind === 'flushingOutbox' && run.pendingWrites.length === 0)
    run.lifecycle = { kind: 'closed', outcome: run.lifecycle.outcome };
}

const reduceEvent: (run: Run, event: RunEvent, now: string) => Run = createReducer(
  (run: RunDraft, event: RunEvent, now) => {
    applyEvent(run, event, now);
    applyAutomaticTransitions(run, now);
  },
);

const reduceRefusal: (run: Run, refusal: Refusal, now: string) => Run = createReducer(applyRefusal);

function recordTimeline(run: Run, now: string): Run {
  const timeline = updateTimeline(run, now);
  return timeline ? freeze({ ...run, timeline }, true) : run;
}

/** The only function that changes a run. Its result fits in a payload. */
export function reduceRun(run: Run, event: RunEvent, now: string): Run {
  const next = reduceEvent(run, event, now);
  if (next === run) return run;
  const compacted = compactRun(recordTimeline(next, now));
  const limit = findExceededLimit(run, event, compacted);
  return limit ? compactRun(recordTimeline(reduceRefusal(run, { event, limit }, now), now)) : compacted;
}
