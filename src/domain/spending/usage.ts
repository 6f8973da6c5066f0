import type { Role } from '../task/role.js';
import { addCounts, combineTokens, NO_TOKENS, sumTokenFields, type Tokens } from './tokens.js';

/** Totals over agent sessions. Each only increases, so that a repeated report adds nothing. */
export interface UsageCounts {
  sessions: number;
  /** The sessions that continued an earlier conversation. The others started cold. */
  continuedSessions: number;
  /** The sessions whose agent reported tokens. */
  measuredSessions: number;
  /** The measured sessions whose tokens are estimates. */
  estimatedSessions: number;
  tokens: Tokens;
}

export interface SessionUsage extends UsageCounts {
  role: Role;
}

export interface RoleUsage extends SessionUsage {
  costUsd: number;
  costEstimated: boolean;
}

export const NO_USAGE_COUNTS: UsageCounts = {
  sessions: 0,
  continuedSessions: 0,
  measuredSessions: 0,
  estimatedSessions: 0,
  tokens: NO_TOKENS,
};

/** Applies `combine` to each pair of counts. */
export function combineCounts(a: UsageCounts, b: UsageCounts, combine: (a: number, b: number) => number): UsageCounts {
  return {
    sessions: combine(a.sessions, b.sessions),
    continuedSessions: combine(a.continuedSessions, b.continuedSessions),
    measuredSessions: combine(a.measuredSessions, b.measuredSessions),
    estimatedSessions: combine(a.estimatedSessions, b.estimatedSessions),
    tokens: combineTokens(a.tokens, b.tokens, combine),
  };
}

export function hasCounts({ tokens, ...counts }: UsageCounts): boolean {
  return sumTokenFields(tokens) > 0 || Object.values(counts).some((count) => count > 0);
}

/** Adds the usage of sessions that have the same role. Undefined if there is none. */
export function sumSessionUsage(usages: (SessionUsage | undefined)[]): SessionUsage | undefined {
  return usages.reduce(
    (sum, usage) => (sum && usage ? { ...combineCounts(sum, usage, addCounts), role: sum.role } : (sum ?? usage)),
    undefined,
  );
}
