import {
  ActivityFailure,
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  rootCause,
  scheduleActivity,
} from '@temporalio/workflow';
import type { Activities } from '../activities/types.js';
import { toSingleLine } from '../domain/text.js';
import { ACTIVITY_OPTIONS } from './activity-options.js';
import { NOT_AUTHENTICATED } from './authentication/envelope.js';
import { ACTIVITY_TIMEOUT } from './messages.js';

const MAX_FORGED_RESULT_COUNT = 5;

/** Runs an activity with the options of its group. The Temporal UI shows `summary` on the timeline. */
export async function callActivity<Name extends keyof Activities>(
  name: Name,
  summary: string,
  input: Parameters<Activities[Name]>[0],
): Promise<Awaited<ReturnType<Activities[Name]>>> {
  const scope = CancellationScope.current();
  const options = { ...ACTIVITY_OPTIONS[name], summary: toSingleLine(summary, 90) };
  for (let forgedResultCount = 0; ; forgedResultCount++) {
    try {
      return await scheduleActivity<Awaited<ReturnType<Activities[Name]>>>(name, [input], options);
    } catch (error) {
      if (!(error instanceof ActivityFailure)) throw error;
      // An activity whose worker died cannot confirm its cancellation and times out instead, which is not a failure.
      if (scope.consideredCancelled) throw new CancelledFailure('Stopped.');
      if (!hasFailureType(error, NOT_AUTHENTICATED) || forgedResultCount === MAX_FORGED_RESULT_COUNT) throw error;
      // With the same id, the new activity adopts the execution that is still running.
      options.activityId = error.activityId;
    }
  }
}

/** Rethrows any other error: it is a bug in the workflow code, and Temporal retries the workflow task. */
export function describeActivityFailure(error: unknown): string {
  if (!(error instanceof ActivityFailure)) throw error;
  const isOwnError = error.cause instanceof ApplicationFailure && error.cause.nonRetryable;
  return isOwnError
    ? (rootCause(error) ?? error.message)
    : `The step "${error.activityType}" was interrupted too many times.`;
}

function hasFailureType(error: unknown, type: string): boolean {
  return error instanceof ActivityFailure && error.cause instanceof ApplicationFailure && error.cause.type === type;
}

export const isActivityTimeout = (error: unknown): boolean => hasFailureType(error, ACTIVITY_TIMEOUT);
