import { ROLES } from '../task/role.js';
import { addTokens, type Tokens } from './tokens.js';
import type { RoleUsage } from './usage.js';

/** `tickets` is the cost of a goal's or a milestone's tickets, and `unknown` is cost that was recorded without a role. */
export const USAGE_ROLES = [...ROLES, 'tickets', 'unknown'] as const;

export interface UsageTotals {
  sessions: number;
  /** The sessions that did not continue an earlier conversation. */
  cold_sessions: number;
  /** The sessions that `tokens` omits, because their agent has reported none. */
  sessions_without_tokens: number;
  /** Null if no session has reported any. */
  tokens: Tokens | null;
  tokens_estimated: boolean;
  cost_usd: number;
  cost_estimated: boolean;
}

/** The rows `tickets` and `unknown` have only a cost. */
export interface UsageRow extends UsageTotals {
  role: (typeof USAGE_ROLES)[number];
}

const NO_TOTALS: UsageTotals = {
  sessions: 0,
  cold_sessions: 0,
  sessions_without_tokens: 0,
  tokens: null,
  tokens_estimated: false,
  cost_usd: 0,
  cost_estimated: false,
};

/** The precision of every cost in a view. */
const USD_DECIMALS = 6;
/** A smaller difference between a total and its rows comes from rounding. */
const MIN_REMAINDER_USD = 5e-5;

export function sumUsage(rows: readonly UsageTotals[]): UsageTotals {
  return rows.reduce(
    (sum, row) => ({
      sessions: sum.sessions + row.sessions,
      cold_sessions: sum.cold_sessions + row.cold_sessions,
      sessions_without_tokens: sum.sessions_without_tokens + row.sessions_without_tokens,
      tokens: sum.tokens && row.tokens ? addTokens(sum.tokens, row.tokens) : (sum.tokens ?? row.tokens),
      tokens_estimated: sum.tokens_estimated || row.tokens_estimated,
      cost_usd: sum.cost_usd + row.cost_usd,
      cost_estimated: sum.cost_estimated || row.cost_estimated,
    }),
    NO_TOTALS,
  );
}

/** Rounds each cost to `decimals`, such that their sum is the rounded `totalUsd` (the largest remainder method). */
export function roundCostsToTotal(rows: readonly UsageRow[], totalUsd: number, decimals: number): UsageRow[] {
  const scale = 10 ** decimals;
  const shares = rows.map((row) => ({ row, units: Math.round(row.cost_usd * scale) }));
  const getError = ({ row, units }: (typeof shares)[number]): number => row.cost_usd * scale - units;
  // `toFixed` is what displays the total, and it can round a tie differently than `Math.round`.
  const totalUnits = Math.round(Number(totalUsd.toFixed(decimals)) * scale);
  const missingUnits = shares.reduce((rest, { units }) => rest - units, totalUnits);
  const step = Math.sign(missingUnits);
  for (let count = Math.abs(missingUnits); count > 0; count--) {
    const [share] = shares
      .filter(({ row, units }) => row.cost_usd > 0 && units + step >= 0)
      .sort((a, b) => step * (getError(b) - getError(a)));
    if (!share) break;
    share.units += step;
  }
  return shares.map(({ row, units }) => ({ ...row, cost_usd: units / scale }));
}

export function toUsageRow(usage: RoleUsage): UsageRow {
  const { role, sessions, continuedSessions, measuredSessions, estimatedSessions } = usage;
  return {
    role,
    sessions,
    cold_sessions: sessions - continuedSessions,
    sessions_without_tokens: sessions - measuredSessions,
    tokens: measuredSessions > 0 ? usage.tokens : null,
    tokens_estimated: estimatedSessions > 0,
    cost_usd: usage.costUsd,
    cost_estimated: usage.costEstimated,
  };
}

export function createCostRow(role: UsageRow['role'], usd: number, isEstimated: boolean): UsageRow {
  return { role, ...NO_TOTALS, cost_usd: usd, cost_estimated: isEstimated };
}

/** Merges `rows` into one for each role, whose costs add up to `total`. What `rows` lack has the role `unknown`. */
export function groupUsageByRole(
  rows: readonly UsageRow[],
  total: Pick<UsageTotals, 'cost_usd' | 'cost_estimated'>,
): UsageRow[] {
  const remainderUsd = total.cost_usd - sumUsage(rows).cost_usd;
  const hasRemainder = remainderUsd >= MIN_REMAINDER_USD || rows.every(({ cost_usd }) => cost_usd === 0);
  const allRows = hasRemainder ? [...rows, createCostRow('unknown', remainderUsd, total.cost_estimated)] : rows;
  const groups = USAGE_ROLES.map((role) => ({ role, ...sumUsage(allRows.filter((row) => row.role === role)) }));
  const usedGroups = groups.filter(({ sessions, cost_usd }) => sessions > 0 || cost_usd > 0);
  // A plan's total can lag behind the runs of its tickets.
  const totalUsd = remainderUsd > -MIN_REMAINDER_USD ? total.cost_usd : total.cost_usd - remainderUsd;
  return roundCostsToTotal(usedGroups, totalUsd, USD_DECIMALS);
}

/** Totals by role over `runs`. The row `tickets` is omitted, because those tickets have runs of their own. */
export function sumRunUsage(
  runs: readonly { usage: UsageRow[] }[],
  total?: Pick<UsageTotals, 'cost_usd' | 'cost_estimated'>,
): UsageRow[] {
  const rows = runs.flatMap(({ usage }) => usage.filter(({ role }) => role !== 'tickets'));
  return groupUsageByRole(rows, total ?? sumUsage(rows));
}
