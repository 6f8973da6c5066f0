import * as z from 'zod/mini';
import type { Tokens } from '../spending/tokens.js';
import type { RoleUsage, UsageCounts } from '../spending/usage.js';
import { USAGE_ROLES, type UsageRow } from '../spending/usage-view.js';
import { ROLES } from '../task/role.js';
import { MESSAGE_KINDS, SESSION_STATUSES, type SessionMessage, type SessionRecord } from '../task/session-record.js';
import { flag, number, type Schema, text, textOrNull } from './common.js';

export const tokensSchema: Schema<Tokens> = z.object({
  input: number,
  cache_write: number,
  cache_read: number,
  output: number,
});

const spendingShape = {
  tokens: z.nullable(tokensSchema),
  tokens_estimated: flag,
  cost_usd: number,
  cost_estimated: flag,
};

export const usageRowSchema: Schema<UsageRow> = z.object({
  role: z.enum(USAGE_ROLES),
  sessions: number,
  cold_sessions: number,
  sessions_without_tokens: number,
  ...spendingShape,
});

const countsShape = {
  sessions: number,
  continuedSessions: number,
  measuredSessions: number,
  estimatedSessions: number,
  tokens: tokensSchema,
};

export const usageCountsSchema: Schema<UsageCounts> = z.lazy(() => z.object(countsShape));

export const roleUsageSchema: Schema<RoleUsage> = z.lazy(() =>
  z.object({ role: z.enum(ROLES), ...countsShape, costUsd: number, costEstimated: flag }),
);

export const sessionRecordSchema: Schema<SessionRecord> = z.lazy(() =>
  z.object({
    name: text,
    run_key: text,
    role: z.enum(ROLES),
    task: textOrNull,
    attempt: number,
    agent: text,
    model: textOrNull,
    started_at: text,
    ended_at: textOrNull,
    continues: textOrNull,
    status: z.enum(SESSION_STATUSES),
    reason: textOrNull,
    ...spendingShape,
  }),
);

export const sessionMessageSchema: Schema<SessionMessage> = z.lazy(() =>
  z.object({ at: text, kind: z.enum(MESSAGE_KINDS), text }),
);
