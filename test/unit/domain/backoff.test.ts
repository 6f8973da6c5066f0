import { expect, test } from '@jest/globals';
import { getRetryTime, TRACKER_WRITE_BACKOFF } from '../../../src/domain/backoff.js';

const NOW = '2030-01-01T00:00:00.000Z';
const NOW_MS = Date.parse(NOW);

const getDelayMs = (failureCount: number, retryAt: number | null = null) =>
  Date.parse(getRetryTime(TRACKER_WRITE_BACKOFF, failureCount, retryAt, NOW)) - NOW_MS;

test('the delay doubles up to one minute, and is ten minutes after 60 failures', () => {
  expect([1, 2, 3, 10, 60, 61].map((count) => getDelayMs(count))).toEqual([200, 400, 800, 60_000, 60_000, 600_000]);
});

test('a rate limit reset postpones the retry, and never brings it forward', () => {
  expect(getDelayMs(1, NOW_MS + 3_600_000)).toBe(3_600_000);
  expect(getDelayMs(3, NOW_MS + 1)).toBe(800);
});
