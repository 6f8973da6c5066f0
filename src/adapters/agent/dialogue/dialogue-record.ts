import { join } from 'node:path';
import * as z from 'zod/mini';
import { number, type Schema, text, textOrNull } from '../../../domain/schemas/common.js';
import { appendVersion, readLatestVersion } from '../../storage/files.js';
import type { AgentOutcome } from '../agent.js';
import { agentOutcomeSchema } from '../outcome-schema.js';
import type { Usage } from './usage.js';

/** The persisted state needed to resume a session after a crash without repeating work or counting cost twice. */
export interface DialogueRecord {
  sessionId: string;
  /** The agent program's id for the session. */
  conversation: string | null;
  usage: Usage;
  /** Set if `conversation` is a copy of an earlier session's: the part of `usage` that was counted there. */
  inherited?: Usage | undefined;
  /** These two are as in `ConversationState`. */
  contextTokens?: number | undefined;
  isCompacted?: boolean | undefined;
  /** The usage of previous conversations that could not be resumed. */
  abandoned: Usage[];
  /** The number of consecutive prompts in `conversation` that met an outage before any response. */
  unansweredCount?: number;
  outcome: AgentOutcome | null;
}

const usageSchema: Schema<Usage> = z.lazy(() =>
  z.object({
    input: number,
    cacheWrite: z.optional(number),
    cached: number,
    output: number,
    usd: number,
    isEstimated: z.optional(z.boolean()),
  }),
);
const dialogueRecordSchema: Schema<DialogueRecord> = z.lazy(() =>
  z.object({
    sessionId: text,
    conversation: textOrNull,
    usage: usageSchema,
    inherited: z.optional(usageSchema),
    contextTokens: z.optional(number),
    isCompacted: z.optional(z.boolean()),
    abandoned: z.array(usageSchema),
    unansweredCount: z.optional(number),
    outcome: z.nullable(agentOutcomeSchema),
  }),
);

const getRecordPath = (scratchDirectory: string): string => join(scratchDirectory, 'dialogue.jsonl');

export function readDialogueRecord(scratchDirectory: string): DialogueRecord | null {
  return readLatestVersion(getRecordPath(scratchDirectory), dialogueRecordSchema);
}

export function writeDialogueRecord(scratchDirectory: string, record: DialogueRecord): void {
  appendVersion(getRecordPath(scratchDirectory), record);
}
