/** Token counts of model requests. No token is in two fields, so `input` is the uncached input alone. */
export interface Tokens {
  input: number;
  cache_write: number;
  cache_read: number;
  output: number;
}

export const NO_TOKENS: Tokens = { input: 0, cache_write: 0, cache_read: 0, output: 0 };

/** Applies `combine` to each pair of fields. */
export function combineTokens(a: Tokens, b: Tokens, combine: (a: number, b: number) => number): Tokens {
  return {
    input: combine(a.input, b.input),
    cache_write: combine(a.cache_write, b.cache_write),
    cache_read: combine(a.cache_read, b.cache_read),
    output: combine(a.output, b.output),
  };
}

export const addCounts = (a: number, b: number): number => a + b;

/** Never negative. */
export const subtractCounts = (a: number, b: number): number => Math.max(0, a - b);

export const addTokens = (a: Tokens, b: Tokens): Tokens => combineTokens(a, b, addCounts);

export const sumTokenFields = ({ input, cache_write, cache_read, output }: Tokens): number =>
  input + cache_write + cache_read + output;
