import * as z from 'zod/mini';
import { isTimeZone } from '../spending/day.js';
import type { PublishedSpending } from '../spending/host-spending.js';
import { type Schema, text } from './common.js';

/** The latest time that a `Date` can hold, less a margin for UTC offsets. */
const MAX_TIME = 8e15;

export const publishedSpendingSchema: Schema<PublishedSpending> = z.lazy(() => {
  const cost = { usd: z.number().check(z.nonnegative()), estimated: z.boolean() };
  const time = z.number().check(z.nonnegative(), z.maximum(MAX_TIME));
  return z.object({
    host: text,
    timeZone: z.string().check(z.refine(isTimeZone)),
    publishedAt: time,
    periods: z.array(z.object({ time, ...cost })),
    tickets: z.array(z.object({ name: text, ...cost })),
  });
});
