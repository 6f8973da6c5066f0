import { ApplicationFailure } from '@temporalio/activity';
import { InterruptionError } from '../../adapters/process/supervisor.js';
import { getErrorMessage } from '../../domain/errors.js';
import { formatDuration, stripControlCharacters, truncateMiddle } from '../../domain/text.js';
import { ACTIVITY_TIMEOUT } from '../../workflows/messages.js';
import type { ActivityContext } from './activity-context.js';

const MAX_MESSAGE_LENGTH = 6000;

/** The first attempt of an agent session failed, and Temporal should retry the activity. */
export class SessionFailedError extends Error {}

/** Converts an activity's `error` to a redacted failure. Only an interruption or a failed session is retryable. */
export function toApplicationFailure(error: unknown, { worker, redact }: ActivityContext): ApplicationFailure {
  const message = truncateMiddle(redact(stripControlCharacters(getErrorMessage(error))), MAX_MESSAGE_LENGTH);
  if (error instanceof SessionFailedError) return ApplicationFailure.retryable(message, 'SessionFailed');
  worker.warn(redact(error instanceof Error ? (error.stack ?? error.message) : String(error)));
  return ApplicationFailure.create({ message, nonRetryable: !(error instanceof InterruptionError) });
}

export function createTimeoutFailure(activityType: string, timeoutMs: number): ApplicationFailure {
  const message = `The step "${activityType}" did not finish within its timeout of ${formatDuration(timeoutMs)}.`;
  return ApplicationFailure.nonRetryable(message, ACTIVITY_TIMEOUT);
}

export function createShutdownFailure(): ApplicationFailure {
  return ApplicationFailure.retryable('The worker stopped.', 'WorkerShutdown');
}

/** A stack trace would put local paths in the workflow history. */
export function removeStackTrace(error: unknown): unknown {
  return Object.assign(error as Error, { stack: '' });
}
