/** An error that the user can fix. `message` states the cause and the next step. No stack trace is shown. */
export class UserError extends Error {
  override readonly name = 'UserError';
  constructor(
    /** A stable identifier for scripts: the `code` field of a `--json` error. */
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

/**
 * - `outage`: unreachable, timed out, 5xx or rate limited. Retryable; the failed call may have taken effect.
 * - `auth`: the credential is missing, wrong or expired. Requires user action.
 * - `refused`: the service rejected the request. Not retryable.
 */
export type ServiceErrorKind = 'outage' | 'auth' | 'refused';

/** A failed request to a tracker, code host or git remote. */
export class ServiceError extends Error {
  override readonly name = 'ServiceError';
  constructor(
    readonly errorKind: ServiceErrorKind,
    message: string,
    /** The earliest retry time that the service reported, in epoch milliseconds. */
    readonly retryAt?: number,
  ) {
    super(message);
  }
}

/** Whether a write that failed with the error `code` may have taken effect nonetheless. */
export const isOutcomeUnknown = (code: string): boolean =>
  ['no_answer', 'unreachable', 'unexpected', 'disk_full'].includes(code);

export function getErrorMessage(error: unknown): string {
  return typeof error === 'object' && error !== null && 'message' in error ? String(error.message) : String(error);
}

/** Matches by message, which also covers the output of git and of other programs. */
export function isDiskFullError(error: unknown): boolean {
  return /\b(ENOSPC|EDQUOT)\b|no space left on device|disk quota exceeded/i.test(getErrorMessage(error));
}
