import { DEFAULT_PRICE } from '../../../config/default-price.js';
import type { Tokens } from '../../../domain/spending/tokens.js';

/** The token counts and cost of a conversation. */
export interface Usage {
  /** Input tokens, excluding cache reads. */
  input: number;
  /** The part of `input` that was written to the cache. */
  cacheWrite?: number;
  cached: number;
  output: number;
  /** The cost that the program reports. Zero if it reports none. */
  usd: number;
  /** The token counts are derived from context sizes or text lengths. */
  isEstimated?: boolean;
}

/** USD per million tokens. */
export interface Price {
  input: number;
  output: number;
}

export const NO_USAGE: Usage = { input: 0, cached: 0, output: 0, usd: 0 };

const CACHED_PRICE_RATIO = 0.1;

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    input: a.input + b.input,
    cacheWrite: (a.cacheWrite ?? 0) + (b.cacheWrite ?? 0),
    cached: a.cached + b.cached,
    output: a.output + b.output,
    usd: a.usd + b.usd,
    isEstimated: Boolean(a.isEstimated || b.isEstimated),
  };
}

export function subtractUsage(a: Usage, b: Usage): Usage {
  const subtract = (minuend = 0, subtrahend = 0): number => Math.max(0, minuend - subtrahend);
  return {
    ...a,
    input: subtract(a.input, b.input),
    cacheWrite: subtract(a.cacheWrite, b.cacheWrite),
    cached: subtract(a.cached, b.cached),
    output: subtract(a.output, b.output),
    usd: subtract(a.usd, b.usd),
  };
}

export function toTokens({ input, cacheWrite = 0, cached, output }: Usage): Tokens {
  return { input: input - cacheWrite, cache_write: cacheWrite, cache_read: cached, output };
}

export function countTokens({ input, cached, output }: Usage): number {
  return input + cached + output;
}

export function computeCost({ input, cached, output, usd }: Usage, price: Price = DEFAULT_PRICE): number {
  return usd || ((input + cached * CACHED_PRICE_RATIO) * price.input + output * price.output) / 1e6;
}
