import { NO_TOKENS, type Tokens } from '../spending/tokens.js';
import type { SessionUsage } from '../spending/usage.js';
import type { Role } from './role.js';
import { isSessionFailure, isSuspended } from './session-outcome.js';

export const SESSION_STATUSES = ['running', 'answered', 'failed', 'interrupted'] as const;

/** `instructions` is an addition to the system prompt, and `follow_up` a later message that forman wrote. */
export const MESSAGE_KINDS = ['instructions', 'prompt', 'feedback', 'follow_up', 'answer'] as const;
export type SentMessageKind = Exclude<(typeof MESSAGE_KINDS)[number], 'answer'>;

export interface SessionMessage {
  at: string;
  kind: (typeof MESSAGE_KINDS)[number];
  text: string;
}

/** One agent's work on one attempt. An interruption does not end it, but a retry or a failover starts another. */
export interface SessionRecord {
  /** Unique within its run. */
  name: string;
  run_key: string;
  role: Role;
  task: string | null;
  attempt: number;
  agent: string;
  /** Null for the agent's default model. */
  model: string | null;
  started_at: string;
  ended_at: string | null;
  /** The name of the session whose conversation it continued, or null if it started cold. */
  continues: string | null;
  status: (typeof SESSION_STATUSES)[number];
  /** Why it failed or was interrupted. */
  reason: string | null;
  /** Null if the agent has reported none. */
  tokens: Tokens | null;
  tokens_estimated: boolean;
  cost_usd: number;
  cost_estimated: boolean;
}

const SUSPENSION_REASONS: Partial<Record<string, string>> = {
  limited: 'Its agent reached a usage limit.',
  overBudget: "The ticket's budget was spent.",
  interrupted: 'It was stopped before it had finished.',
};

/** Returns what the record of a session says about its `outcome`. */
export function describeSessionEnd(outcome: {
  kind: string;
  reason?: string;
}): Pick<SessionRecord, 'status' | 'reason'> {
  const reason = outcome.reason ?? SUSPENSION_REASONS[outcome.kind] ?? null;
  if (isSuspended(outcome)) return { status: 'interrupted', reason };
  return { status: isSessionFailure(outcome) ? 'failed' : 'answered', reason };
}

export function toSessionUsage({ role, continues, tokens, tokens_estimated }: SessionRecord): SessionUsage {
  return {
    role,
    sessions: 1,
    continuedSessions: Number(continues !== null),
    measuredSessions: Number(tokens !== null),
    estimatedSessions: Number(tokens_estimated),
    tokens: tokens ?? NO_TOKENS,
  };
}
