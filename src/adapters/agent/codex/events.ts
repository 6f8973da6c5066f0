import { z } from 'zod';
import type { Usage } from '../dialogue/usage.js';

const itemSchema = z.object({
  id: z.string(),
  type: z.string(),
  text: z.string().optional(),
  message: z.string().optional(),
  command: z.string().optional(),
  tool: z.string().optional(),
  query: z.string().optional(),
  changes: z.array(z.object({ path: z.string() })).optional(),
});

export const codexUsageSchema = z
  .object({ input_tokens: z.number(), cached_input_tokens: z.number().default(0), output_tokens: z.number() })
  .transform(
    ({ input_tokens, cached_input_tokens: cached, output_tokens: output }): Usage => ({
      input: input_tokens - cached,
      cached,
      output,
      usd: 0,
    }),
  );

/** The events of `codex exec --json` that the adapter handles. */
export const codexEventSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('thread.started'), thread_id: z.string() }),
  z.object({ type: z.literal(['item.started', 'item.completed']), item: itemSchema }),
  z.object({ type: z.literal('turn.completed'), usage: codexUsageSchema }),
  z.object({ type: z.literal('turn.failed'), error: z.object({ message: z.string() }) }),
  z.object({ type: z.literal('error'), message: z.string() }),
]);

/** Returns the activity line for a tool call item, or null for any other item. */
export function describeToolItem({ type, command, changes, tool, query }: z.output<typeof itemSchema>): string | null {
  if (type === 'command_execution') return `Run ${command?.replace(/^\S*sh -l?c (['"]?)([\s\S]*)\1$/, '$2')}`;
  if (type === 'file_change') return `Edit ${changes?.map(({ path }) => path).join(' ')}`;
  if (type === 'web_search') return `Search ${query}`;
  return tool ?? null;
}
