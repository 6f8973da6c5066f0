import * as z from 'zod/mini';
import type { Tokens } from '../../domain/spending/tokens.js';

const usageHolderSchema = z.lazy(() => {
  const count = z.nullish(z.int().check(z.nonnegative()));
  return z.object({
    usage: z.object({
      input_tokens: count,
      cache_creation_input_tokens: count,
      cache_read_input_tokens: count,
      output_tokens: count,
    }),
  });
});

/**
 * Reads the `usage` field of `holder`, which has the format of Anthropic's API. A command agent's answer uses it too.
 * Returns null if the field is missing, is invalid or has no count.
 */
export function parseTokenUsage(holder: unknown): Tokens | null {
  const usage = usageHolderSchema.safeParse(holder).data?.usage;
  if (!usage || Object.values(usage).every((count) => typeof count !== 'number')) return null;
  return {
    input: usage.input_tokens ?? 0,
    cache_write: usage.cache_creation_input_tokens ?? 0,
    cache_read: usage.cache_read_input_tokens ?? 0,
    output: usage.output_tokens ?? 0,
  };
}
