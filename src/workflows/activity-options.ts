import { ActivityCancellationType, type ActivityOptions } from '@temporalio/workflow';
import type { Activities } from '../activities/types.js';

const COMMON_OPTIONS = {
  // Short, so that a crash is detected in seconds. After a false alarm, the next attempt adopts the running work.
  heartbeatTimeout: '3s',
  cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
} satisfies ActivityOptions;

/** Retries crashes and machine sleeps. An activity marks its own errors as non-retryable. */
const CRASH_RETRY = {
  initialInterval: '50ms',
  backoffCoefficient: 1.2,
  maximumInterval: '1s',
  maximumAttempts: 100,
} as const;

/**
 * This policy also retries a failed session, which throws a retryable `SessionFailed` once. Its journal counts the
 * failures, because `maximumAttempts: 2` would let a crash use up the retry. The timeout includes the wait for a slot.
 */
const AGENT_SESSION: ActivityOptions = { ...COMMON_OPTIONS, startToCloseTimeout: '7 days', retry: CRASH_RETRY };

/** Each command has its own limit in the settings. The timeout covers 20 of them and the wait for a slot. */
const CHECKS: ActivityOptions = { ...COMMON_OPTIONS, startToCloseTimeout: '3 days', retry: CRASH_RETRY };

/** A fetch can be large, and a push runs the repository's set-up and hooks. */
const GIT: ActivityOptions = { ...COMMON_OPTIONS, startToCloseTimeout: '6 hours', retry: CRASH_RETRY };

/** A few requests to the tracker. */
const TRACKER_WRITE: ActivityOptions = { ...COMMON_OPTIONS, startToCloseTimeout: '5 minutes', retry: CRASH_RETRY };

/** Up to one request for each ticket or pull request. */
const BULK_REQUESTS: ActivityOptions = { ...COMMON_OPTIONS, startToCloseTimeout: '15 minutes', retry: CRASH_RETRY };

export const ACTIVITY_OPTIONS: Record<keyof Activities, ActivityOptions> = {
  planTasks: AGENT_SESSION,
  splitGoal: AGENT_SESSION,
  runTask: AGENT_SESSION,
  reviewBranch: AGENT_SESSION,
  inspectBranch: CHECKS,
  runTestPlan: CHECKS,
  prepareBranch: GIT,
  refreshBranch: GIT,
  publishBranch: GIT,
  mergeIntoMilestone: GIT,
  cleanUpRun: GIT,
  sendTrackerWrites: TRACKER_WRITE,
  withdrawTickets: TRACKER_WRITE,
  fileTickets: BULK_REQUESTS,
  startGoalPlan: BULK_REQUESTS,
  pollExternalState: BULK_REQUESTS,
  pickTickets: BULK_REQUESTS,
  pollPlan: BULK_REQUESTS,
  prepareMemberRuns: BULK_REQUESTS,
};
