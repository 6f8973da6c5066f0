import { condition } from '@temporalio/workflow';
import type { Outage } from '../activities/types.js';
import { type BackoffPolicy, getRetryTime } from '../domain/backoff.js';
import type { Wait } from '../domain/run/regions.js';
import { describeActivityFailure, isActivityTimeout } from './call-activity.js';

export const getCurrentTime = (): string => new Date().toISOString();

/** Blocks on a durable timer until `time`, or until `predicate` is true. Returns whether it is. */
export function sleepUntil(time: string | number, predicate: () => boolean, summary?: string): Promise<boolean> {
  return condition(predicate, Math.max(1, new Date(time).getTime() - Date.now()), { summary });
}

const isOutage = (result: { kind: string }): result is Outage => result.kind === 'outage';

/** Repeats `attempt` with backoff while it reports an outage or times out. `waitForRetry` must block until `until`. */
export async function retryThroughOutages<Result extends { kind: string }>(
  policy: BackoffPolicy,
  attempt: () => Promise<Result | Outage>,
  waitForRetry: (wait: Omit<Wait, 'on'>) => Promise<void>,
): Promise<Result> {
  const since = getCurrentTime();
  for (let failureCount = 1; ; failureCount++) {
    const result = await attempt().catch((error: unknown): Outage => {
      if (!isActivityTimeout(error)) throw error;
      return { kind: 'outage', reason: describeActivityFailure(error), retryAt: null };
    });
    if (!isOutage(result)) return result;
    const until = getRetryTime(policy, failureCount, result.retryAt, getCurrentTime());
    await waitForRetry({ reason: result.reason, since, until });
  }
}
