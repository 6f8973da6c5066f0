import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { tailJsonLines } from '../dialogue/json-lines.js';
import { addUsage, NO_USAGE } from '../dialogue/usage.js';
import { codexUsageSchema } from './events.js';
import { getCodexHome } from './home.js';

const rateLimitWindowSchema = z.object({ used_percent: z.number(), resets_at: z.number().nullish() }).nullish();
/** An error code, or an object that maps the error code to an HTTP status. */
const errorInfoSchema = z.union([
  z.string(),
  z.record(z.string(), z.object({ http_status_code: z.number().nullish() })),
]);
/** Written when the model replies. The running total is written only after the tool call, so a kill would lose it. */
const usageRecordSchema = z.object({
  type: z.literal('token_usage_record'),
  payload: z.object({ usage: codexUsageSchema }),
});
const eventMessageSchema = z.object({
  type: z.literal('event_msg'),
  payload: z.object({
    rate_limits: z.object({ primary: rateLimitWindowSchema, secondary: rateLimitWindowSchema }).nullish(),
    error: z.object({ codex_error_info: errorInfoSchema.nullish() }).nullish().catch(null),
  }),
});
const entrySchema = z.discriminatedUnion('type', [usageRecordSchema, eventMessageSchema]);

export interface RolloutState {
  /** Cumulative for the thread. */
  usage?: z.output<typeof codexUsageSchema>;
  /** When the last of the exhausted limits resets, in epoch milliseconds. */
  resetMs?: number;
  cause?: z.output<typeof errorInfoSchema> | undefined;
}

/** Searches the year/month/day directories, newest first. */
function findRolloutFile(directory: string, threadId: string, depth: number): string | undefined {
  const names =
    existsSync(directory) && statSync(directory).isDirectory() ? readdirSync(directory).sort().reverse() : [];
  for (const name of depth === 0 ? names : names.slice(0, 8)) {
    if (name.endsWith(`${threadId}.jsonl`)) return join(directory, name);
    const found = depth > 0 ? findRolloutFile(join(directory, name), threadId, depth - 1) : undefined;
    if (found) return found;
  }
  return undefined;
}

/**
 * Returns a function that reads the current state of the thread from Codex's rollout file. `codex exec` prints usage
 * only for a successful turn and errors only as text; the rollout file has both as structured data. Its format is
 * undocumented, so every field is optional.
 */
export function tailRollout(env: Record<string, string>, threadId: string): () => RolloutState {
  const state: RolloutState = {};
  const readNewEntries = tailJsonLines(entrySchema, () =>
    findRolloutFile(join(getCodexHome(env), 'sessions'), threadId, 3),
  );
  return () => {
    for (const { type, payload } of readNewEntries() ?? []) {
      if (type === 'token_usage_record') {
        state.usage = addUsage(state.usage ?? NO_USAGE, payload.usage);
        continue;
      }
      state.cause = payload.error?.codex_error_info ?? undefined;
      if (!payload.rate_limits) continue;
      const exhaustedLimits = Object.values(payload.rate_limits).filter((limit) => limit && limit.used_percent >= 100);
      state.resetMs = Math.max(0, ...exhaustedLimits.map((limit) => (limit?.resets_at ?? 0) * 1000));
    }
    return state;
  };
}
