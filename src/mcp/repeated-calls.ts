import { join } from 'node:path';
import { type ClientContext, isAgent } from '../client/context.js';
import { openRequestJournal } from '../client/rpc/request-journal.js';

/**
 * MCP has no idempotency key, so a call is recognised by its arguments. This selects the calls whose repeat must have no
 * second effect: `undelivered` those that timed out, were cancelled or lost their server, and `recent` all recent ones.
 */
export type Deduplication = 'undelivered' | 'recent';

interface ToolCall {
  name: string;
  input: object;
  deduplication: Deduplication | undefined;
  signal: AbortSignal;
}

/** Added to the result of a repeat, so that a caller who intended a second effect learns that there was none. */
export const REPEAT_FIELDS = {
  repeated: true,
  repeat_notice:
    'This call repeats an earlier one, and had no second effect. If you intended one, call again, rewording any text.',
};

const REPEAT_PERIOD_MS = 10 * 60_000;

/** Returns a function that runs a call. A repeat sends nothing, and returns the current state marked as `repeated`. */
export function createCallDeduplicator({
  workspace,
  env,
}: ClientContext): (call: ToolCall, runTool: () => Promise<object>) => Promise<object> {
  const journal = openRequestJournal(join(workspace.home, 'requests', 'mcp'), REPEAT_PERIOD_MS);
  return ({ name, input, deduplication, signal }, runTool) => {
    // An agent's call is refused, and its sandbox hides the journal.
    if (!deduplication || isAgent(env)) return runTool();
    return journal.runOnce(
      {
        key: JSON.stringify([workspace.dir, name, { ...input, wait_seconds: undefined }]),
        selectRetention: () => (deduplication === 'recent' || signal.aborted ? 'operations' : 'nothing'),
      },
      async (isRepeat) => {
        // It may have been cancelled while it waited for an identical call.
        signal.throwIfAborted();
        return { ...(await runTool()), ...(isRepeat && REPEAT_FIELDS) };
      },
    );
  };
}
