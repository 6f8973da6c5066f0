export interface BackoffPolicy {
  initialMs: number;
  /** The interval after `LONG_OUTAGE_FAILURES` failures, so that an outage of days does not fill the history. */
  longOutageMs: number;
}

export const REMOTE_BACKOFF: BackoffPolicy = { initialMs: 500, longOutageMs: 900_000 };
export const TRACKER_WRITE_BACKOFF: BackoffPolicy = { initialMs: 200, longOutageMs: 600_000 };
export const FILING_BACKOFF: BackoffPolicy = { initialMs: 200, longOutageMs: 3_600_000 };

const MAX_BACKOFF_MS = 60_000;
const LONG_OUTAGE_FAILURES = 60;

/** When to retry after an outage: exponential backoff, but never before the service's own `retryAt`. */
export function getRetryTime(policy: BackoffPolicy, failureCount: number, retryAt: number | null, now: string): string {
  const delayMs =
    failureCount > LONG_OUTAGE_FAILURES
      ? policy.longOutageMs
      : Math.min(MAX_BACKOFF_MS, policy.initialMs * 2 ** (failureCount - 1));
  return new Date(Math.max(retryAt ?? 0, Date.parse(now) + delayMs)).toISOString();
}
