import type { CostTotal } from '../spending/host-spending.js';
import type { SessionUsage } from '../spending/usage.js';
import type { Review } from '../verification/evidence.js';
import type { PlannedTask } from './task.js';

// The outcomes of an agent session. They are data: an exception means an error in forman or on its machine.

export const NO_CHANGE_REASON = 'It reported done, but no file changed.';

export interface Question {
  question: string;
  options: string[];
  recommended: string | null;
}

export interface SessionFailure {
  kind: 'failed';
  reason: string;
  ranOutOfTurns?: boolean;
}

/** The session has no result yet. It continues later under the same name, and no attempt is used. */
export type SessionSuspension =
  | { kind: 'limited'; agent: string; until: string }
  /** The model service is down. `isRejected` if the cause is a credential or a certificate. `reason` has the remedy. */
  | { kind: 'outage'; reason: string; since: string; until: string; isRejected?: boolean }
  /** `limitUsd` is the budget that applied to the session. */
  | { kind: 'overBudget'; limitUsd: number }
  | { kind: 'interrupted' }
  /** A person must act first, for example by installing the agent. */
  | { kind: 'unavailable'; reason: string };

/** A planner's answer in place of sub-tasks. */
export type PlannerObjection = { kind: 'asked'; question: Question } | { kind: 'declined'; reason: string };

export type PlanResult = { kind: 'planned'; tasks: PlannedTask[] } | PlannerObjection;

export interface WorkSummary {
  summary: string;
  assumptions: string[];
}

export type TaskResult =
  /** `seenFeedbackIds` has the ids of the feedback messages that the agent got before it answered. */
  | ({ kind: 'done'; commit: string | null; seenFeedbackIds?: string[] } & WorkSummary)
  | ({ kind: 'conflict'; files: string[] } & WorkSummary)
  | ({ kind: 'blocked'; reason: string; question: Question | null } & WorkSummary);

export interface ReviewResult {
  kind: 'reviewed';
  review: Review;
}

export type SessionOutcome<T> = T | SessionFailure | SessionSuspension;

export interface SessionCost {
  /** The session's total so far, over all attempts and interruptions. */
  costUsd: number;
  costEstimated?: boolean;
  /** Cumulative like `costUsd`. Absent if no agent was launched, and in the reports of earlier releases. */
  usage?: SessionUsage;
  sessionId: string | null;
}

/** The totals so far of the session `name`, which has not returned. */
export type OpenSessionCost = CostTotal & Pick<SessionCost, 'usage'>;

/** A session's first attempt, which failed and is retried. */
export interface FailedAttempt extends SessionCost {
  failure: SessionFailure;
}

export interface SessionReport<T> extends SessionCost {
  /** A failure here is final. */
  outcome: SessionOutcome<T>;
  failedAttempt?: FailedAttempt;
  /** For the run's notes, such as the attachments that the agent did not get. */
  notes?: string[];
}

export function isSuspended(outcome: { kind: string }): outcome is SessionSuspension {
  return ['limited', 'outage', 'overBudget', 'interrupted', 'unavailable'].includes(outcome.kind);
}

export function isSessionFailure(outcome: { kind: string }): outcome is SessionFailure {
  return outcome.kind === 'failed';
}
