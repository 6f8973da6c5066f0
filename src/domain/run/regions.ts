import type { SessionSuspension } from '../task/session-outcome.js';
import type { TaskStatus } from '../task/task.js';
import type { PullRequestRef } from './pull-request.js';

// The regions of the run's state machine. Each changes independently, so that none can overwrite another.

export interface TicketText {
  title: string;
  description: string;
}

export interface RunOutcome {
  status: 'done' | 'cancelled';
  reason: string;
  /** The branch was merged into its base. */
  merged: boolean;
  isPullRequestClosed?: boolean;
}

export type Lifecycle =
  | { kind: 'open' }
  /** The active step is being cancelled, and then the run's disk space is freed. */
  | { kind: 'closing'; outcome: RunOutcome }
  /** Only tracker writes remain. */
  | { kind: 'flushingOutbox'; outcome: RunOutcome }
  | { kind: 'closed'; outcome: RunOutcome };

export type Phase =
  | { kind: 'preparing' }
  /** `supersededText` is the text that the existing tasks were planned for, if the ticket has since been edited. */
  | { kind: 'planning'; supersededText: TicketText | null }
  /** A milestone waits for its plan to merge tickets into its branch. */
  | { kind: 'awaitingTickets' }
  | { kind: 'building' }
  | { kind: 'verifying'; stage: 'checks' | 'review' }
  | { kind: 'verifying'; stage: 'testPlan'; reviewSession: string }
  | { kind: 'publishing' }
  | { kind: 'mergingIntoMilestone'; commit: string }
  | { kind: 'awaitingReview' };

export type Pause =
  | { kind: 'none' }
  /**
   * `stopping` lasts until the active step has stopped its agents and saved their work.
   * `isByPlan` means that the run's plan paused it, and resumes it.
   */
  | { kind: 'stopping' | 'paused'; since: string; isByPlan?: boolean };

/** The user works in a worktree of the run, which stays paused meanwhile. */
export interface Takeover {
  /** Numbers the takeovers of one run, from 1. */
  id: number;
  /** `returning` lasts from a resume until a refresh has collected the user's work. */
  status: 'held' | 'returning';
  /** The task whose uncommitted work and conversation the user gets. Null for the branch alone. */
  task: string | null;
  /** The worktree, for display only. */
  path: string;
  since: string;
}

export interface ActiveBlocker {
  /** Every kind but `planDependency` has an open decision. A milestone's decisions belong to its tickets. */
  kind: 'tasks' | 'stepFailed' | 'budget' | 'roundLimit' | 'planning' | 'planDependency';
  status: 'blocked' | 'failed';
  reason: string;
  since: string;
}

export type Blocker = { kind: 'none' } | ActiveBlocker;

/** Whether the branch includes outside changes. `mergeBase` means that the base branch must be merged in too. */
export type BranchSync =
  | { kind: 'current' }
  /** `newParent` is the new parent milestone, if a plan edit has inserted one. */
  | { kind: 'refreshRequired'; mergeBase: boolean; newParent: { ticket: string; branch: string } | null }
  | { kind: 'refreshing'; mergeBase: boolean }
  /** A resolve task is open. The refresh is repeated when that task is done. */
  | { kind: 'conflicted'; mergeBase: boolean };

export type PullRequestState =
  | { kind: 'none' }
  /** The branch was published without a pull request, for example because there is no code host. */
  | { kind: 'unavailable'; reason: string }
  /** While `retargeting`, a close is ignored: deleting the old base branch closes the pull request. */
  | ({ kind: 'open' | 'retargeting' } & PullRequestRef);

/** Consecutive failures to send the first pending write. */
export interface OutboxFailure {
  count: number;
  reason: string;
  since: string;
  retryAt: string;
  /** False for the first few failures, which a lost response can cause. */
  isReported: boolean;
  /** The tracker specified `retryAt`, so a new write does not cause an earlier retry. */
  isRateLimited: boolean;
}

/** `attemptedWrites` is the value of `counters.writes` that the attempt covers. */
export type Outbox =
  | { kind: 'idle' }
  | { kind: 'sending'; attemptedWrites: number; failure: OutboxFailure | null }
  | { kind: 'backingOff'; attemptedWrites: number; failure: OutboxFailure };

export type StepKind =
  | 'prepare'
  | 'refresh'
  | 'plan'
  | 'splitGoal'
  | 'build'
  | 'runChecks'
  | 'review'
  | 'runTestPlan'
  | 'publish'
  | 'mergeIntoMilestone';

export interface ActiveStep {
  kind: StepKind;
  /** Feedback has made the result of this review useless, so the step is cancelled. */
  isOutdated?: boolean;
  /** The first session that could not continue. No new session starts, and it takes effect when the step ends. */
  suspension: Exclude<SessionSuspension, { kind: 'limited' | 'outage' }> | null;
}

/** An outside condition that the run waits for. `settings` has no timer, so its `until` equals `since`. */
export interface Wait {
  on: 'tracker' | 'remote' | 'usage limit' | 'model' | 'settings';
  /** When the model's credentials or certificate were last rejected. Such a wait usually ends only if a person acts. */
  rejected_at?: string | undefined;
  reason: string;
  since: string;
  until: string;
}

/** Intervals in which the run does no work of its own. */
export const IDLE_SPAN_KINDS = ['paused', 'blocked', 'waiting', 'awaitingTickets', 'awaitingReview'] as const;

/** The build step has no span, because each attempt at a task has one. */
export type SpanKind = Exclude<StepKind, 'build'> | 'recheck' | 'task' | (typeof IDLE_SPAN_KINDS)[number];

/** An interval in the run's life, with the times at which the reducer saw it begin and end. */
export interface RecordedSpan {
  kind: SpanKind;
  /** The task's id, or what a `waiting` span waits for. */
  subject?: string;
  from: string;
  /** Null until it ends. */
  to: string | null;
  /** `pending` if it was interrupted. */
  status: TaskStatus;
}
