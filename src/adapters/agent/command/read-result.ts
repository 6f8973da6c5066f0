import { constants } from 'node:os';
import { z } from 'zod';
import { OUTAGE_CAUSES } from '../../../domain/dispatch/model-health.js';
import type { Tokens } from '../../../domain/spending/tokens.js';
import type { AgentOutcome } from '../agent.js';
import { hasKnownField } from '../dialogue/extract-answer.js';
import { createOutage } from '../outage.js';
import { parseTokenUsage } from '../token-usage.js';
import {
  type AgentOutput,
  closeOutputFiles,
  MAX_REASON_LENGTH,
  openSavedOutput,
  readOutput,
  WRAPPER_NAME,
} from './output-files.js';
import { findPrintedOutage } from './printed-outage.js';

const DEFAULT_WAIT_MS = 5 * 60_000;
const MIN_WAIT_MS = 1000;
/** A `retry_at` up to this far in the past is treated as a race. An older one is treated as invalid. */
const RESET_TOLERANCE_MS = 60_000;

const costSchema = z.object({ cost_usd: z.number().positive() });
const usageLimitSchema = z.object({ status: z.literal('limited'), retry_at: z.string().optional().catch(undefined) });
const outageSchema = z.object({
  status: z.literal('outage'),
  cause: z.enum(OUTAGE_CAUSES).catch('service'),
  reason: z.string().catch('it gave no reason'),
});
const COMMAND_AGENT = { title: 'The command agent', signInRemedy: 'Renew them.' };

export interface CommandAgentResult {
  outcome: AgentOutcome;
  costUsd: number;
  /** Null unless the answer has a valid `usage`. */
  tokens: Tokens | null;
  /** True if the process was killed before it answered, so `outcome` is not a result of its work. */
  killed: boolean;
}

/** Progress lines can also be JSON, so without exit status 0 `answer` must validate against `schema`. */
function isCompleteAnswer(answer: unknown, schema: Record<string, unknown>): boolean {
  return hasKnownField(answer, schema) && z.fromJSONSchema(schema).safeParse(answer).success;
}

/** Derives the result from the saved output alone, so that it also works after a worker crash. Null if there is none. */
export function readSavedResult(scratchDirectory: string, schema: Record<string, unknown>): CommandAgentResult | null {
  const output = openSavedOutput(scratchDirectory);
  if (!output) return null;
  try {
    const agentOutput = readOutput(output);
    return { ...deriveResult(agentOutput, schema), tokens: parseTokenUsage(agentOutput.answer) };
  } finally {
    closeOutputFiles(output);
  }
}

function deriveResult(output: AgentOutput, schema: Record<string, unknown>): Omit<CommandAgentResult, 'tokens'> {
  const { stdout, stderr, answer, status, writtenAt } = output;
  const costUsd = costSchema.safeParse(answer).data?.cost_usd ?? 0;

  // A shell reports termination by a signal as 128 plus the signal number.
  const signal = Object.entries(constants.signals).find(([, number]) => number === status - 128)?.[0];
  const killed = Number.isNaN(status) || signal !== undefined;

  if (status === 0 || (killed && isCompleteAnswer(answer, schema))) {
    const outage = outageSchema.safeParse(answer).data;
    if (outage) return { outcome: createOutage(outage.cause, outage.reason, COMMAND_AGENT), costUsd, killed: false };
    const limit = usageLimitSchema.safeParse(answer).data;
    const outcome: AgentOutcome = limit
      ? { kind: 'limited', retryAt: computeRetryTime(limit.retry_at, writtenAt.getTime()) }
      : { kind: 'answered', answer };
    return { outcome, costUsd, killed: false };
  }

  if ((status === 126 || status === 127) && stderr.startsWith(`${WRAPPER_NAME}: `)) {
    const reason = `The agent program cannot be executed (${stderr}). Check the interpreter on its #! line.`;
    return { outcome: { kind: 'unavailable', reason }, costUsd, killed: false };
  }
  const outage = killed ? null : (findPrintedOutage(stderr) ?? findPrintedOutage(stdout));
  if (outage) return { outcome: createOutage(outage.cause, outage.message, COMMAND_AGENT), costUsd, killed };
  const exitDescription = killed ? `was killed by ${signal ?? 'a signal'}` : `exited with status ${status}`;
  const detail = (stderr || stdout).slice(-MAX_REASON_LENGTH).trim();
  return {
    outcome: { kind: 'failed', reason: `The agent ${exitDescription}${detail ? `: ${detail}` : '.'}` },
    costUsd,
    killed,
  };
}

function computeRetryTime(retryAt: string | undefined, endedAt: number): number {
  const time = Date.parse(retryAt ?? '');
  return time > endedAt - RESET_TOLERANCE_MS ? Math.max(time, endedAt + MIN_WAIT_MS) : endedAt + DEFAULT_WAIT_MS;
}
