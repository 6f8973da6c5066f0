import { setTimeout as sleep } from 'node:timers/promises';
import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import * as z from 'zod';
import type { ClientContext } from '../client/context.js';
import { toFailure } from '../client/failure.js';
import { parseInput } from '../client/invalid-input.js';
import { followCheckoutMove, updateBackup } from '../client/refresh-workspace.js';
import { UserError } from '../domain/errors.js';
import { createCallDeduplicator, type Deduplication } from './repeated-calls.js';

export interface ToolSpec<Shape extends z.ZodRawShape> {
  description: string;
  input: Shape;
  /** True if the tool has no side effects and no cost. */
  readOnly?: boolean;
  /** For a tool whose repeat would have a second effect. */
  deduplication?: Deduplication;
  run(input: z.output<z.ZodObject<Shape>>, context: ClientContext): Promise<object>;
}

export type RegisterTool = <Shape extends z.ZodRawShape>(name: string, spec: ToolSpec<Shape>) => void;

/** Below the 60-second request timeout of MCP clients. */
const CALL_TIMEOUT_MS = 55_000;

const TIMEOUT_MESSAGE =
  'The engine has not answered in time. The request may still take effect, so look at `status` before repeating it.';

/**
 * Runs `action` with a signal that aborts on `cancelSignal` or after `timeoutMs`. Rejects with `no_answer` on timeout.
 */
async function withTimeout<T>(
  timeoutMs: number,
  cancelSignal: AbortSignal,
  action: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  const signal = AbortSignal.any([cancelSignal, controller.signal]);
  const timeout = sleep(timeoutMs, null, { signal }).then(() =>
    Promise.reject(new UserError('no_answer', TIMEOUT_MESSAGE)),
  );
  return Promise.race([action(signal), timeout]).finally(() => controller.abort());
}

/** Tools return the same JSON results and errors as the CLI's `--json`. */
export function createToolRegistrar(
  server: McpServer,
  context: ClientContext,
  timeoutMs = CALL_TIMEOUT_MS,
): RegisterTool {
  const runCall = createCallDeduplicator(context);
  return (name, { description, input: shape, readOnly = false, deduplication, run }) => {
    const schema = z.strictObject(shape);
    // The SDK lists the real schema but accepts any object, because it would report invalid input in its own format.
    const inputSchema: z.ZodType = z
      .looseObject({})
      .meta({ ...z.toJSONSchema(schema, { io: 'input', target: 'draft-7' }) });
    server.registerTool(
      name,
      { description, inputSchema, annotations: { readOnlyHint: readOnly } },
      async (args, call): Promise<CallToolResult> => {
        const result = await withTimeout(timeoutMs, call.signal, async (signal) => {
          const input = parseInput(schema, args, (argument) => `\`${argument}\``);
          await followCheckoutMove(context);
          updateBackup(context);
          return runCall({ name, input, deduplication, signal }, () => run(input, { ...context, signal }));
        }).then(
          (value) => ({ value, isError: false }),
          (error: unknown) => ({ value: toFailure(error), isError: true }),
        );
        return {
          content: [{ type: 'text', text: JSON.stringify(result.value) }],
          structuredContent: { ...result.value },
          isError: result.isError,
        };
      },
    );
  };
}

export const ticketIdSchema = z.string().trim().min(1).describe('A ticket id, such as ABC-42');

/** Parses `wait_seconds` into a deadline in epoch milliseconds, measured from the start of the call. */
export const waitSecondsSchema = z
  .number()
  .min(0)
  .max(50)
  .default(30)
  .describe('How long to wait for the work to finish or halt. It goes on afterwards either way')
  .transform((seconds) => Date.now() + seconds * 1000);
