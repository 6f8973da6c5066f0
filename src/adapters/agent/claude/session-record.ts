import { join } from 'node:path';
import * as z from 'zod/mini';
import { flag, number, type Schema, text } from '../../../domain/schemas/common.js';
import { readRecord, writeRecord } from '../../storage/files.js';
import type { AgentOutcome } from '../agent.js';
import { agentOutcomeSchema } from '../outcome-schema.js';

/** The session state that is persisted across worker restarts. */
export interface ClaudeSessionRecord {
  sessionId: string;
  /** Claude's id for the conversation. Differs from `sessionId` after the session has been restarted. */
  conversationId: string;
  costUsd: number;
  /** Added to `costUsd`, it gives Claude's own total, which includes the conversation's earlier sessions. */
  costOffsetUsd?: number | undefined;
  /** These three are as in `ConversationState`. */
  isContinued?: boolean | undefined;
  isCompacted?: boolean | undefined;
  contextTokens?: number | undefined;
  /**
   * Set after an outage: the id of the last tool result, or null if there is none. The conversation resumes there, so
   * that the prompts of failed retries do not accumulate in it.
   */
  resumePoint?: string | null;
  outcome: AgentOutcome | null;
}

const sessionRecordSchema: Schema<ClaudeSessionRecord> = z.lazy(() =>
  z.object({
    sessionId: text,
    conversationId: text,
    costUsd: number,
    costOffsetUsd: z.optional(number),
    isContinued: z.optional(flag),
    isCompacted: z.optional(flag),
    contextTokens: z.optional(number),
    resumePoint: z.nullish(text),
    outcome: z.nullable(agentOutcomeSchema),
  }),
);

export const getConversationCost = ({ costUsd, costOffsetUsd = 0 }: ClaudeSessionRecord): number =>
  costUsd + costOffsetUsd;

export function readClaudeSession(scratchDirectory: string): ClaudeSessionRecord | null {
  return readRecord(join(scratchDirectory, 'claude-session.json'), sessionRecordSchema);
}

export function writeClaudeSession(scratchDirectory: string, record: ClaudeSessionRecord): void {
  writeRecord(join(scratchDirectory, 'claude-session.json'), record);
}
