import { formatCount, roundUsd } from '../text.js';
import type { Tokens } from './tokens.js';
import { roundCostsToTotal, sumUsage, type UsageRow, type UsageTotals } from './usage-view.js';

const TOKEN_LABELS: [keyof Tokens, string][] = [
  ['input', 'input'],
  ['cache_write', 'cache write'],
  ['cache_read', 'cache read'],
  ['output', 'output'],
];

const ROLE_LABELS: Partial<Record<UsageRow['role'], string>> = { tickets: 'its tickets', unknown: 'unknown role' };

/** For example 950, 12.3k or 1.2M. */
export function formatTokenCount(count: number): string {
  if (count < 1000) return String(count);
  return count < 999_950 ? `${(count / 1e3).toFixed(1)}k` : `${(count / 1e6).toFixed(1)}M`;
}

export function describeTokens({ tokens, tokens_estimated }: Pick<UsageTotals, 'tokens' | 'tokens_estimated'>): string {
  if (!tokens) return 'tokens unknown';
  const counts = TOKEN_LABELS.map(([field, label]) => `${formatTokenCount(tokens[field])} ${label}`);
  return `${tokens_estimated ? 'estimated ' : ''}tokens: ${counts.join(', ')}`;
}

export interface UsageTable {
  /** The first column is the role. */
  headings: string[];
  /** With more than one role, the last row is the total. */
  rows: string[][];
  /** Says which tokens are missing from the counts. */
  note: string | null;
}

/** Formats `usage` for every front end. The displayed costs add up to the displayed total. */
export function toUsageTable(usage: readonly UsageRow[]): UsageTable {
  const total = sumUsage(usage);
  const totalUsd = roundUsd(total.cost_usd);
  const decimals = usage.some(({ cost_usd }) => cost_usd > 0 && cost_usd < 0.01) ? 4 : 2;
  const formatTokens = ({ sessions, tokens, tokens_estimated }: UsageTotals): string[] => {
    const unknown = sessions > 0 ? 'unknown' : '';
    if (!total.tokens) return [unknown];
    const prefix = tokens_estimated ? '~' : '';
    return TOKEN_LABELS.map(([field]) => (tokens ? prefix + formatTokenCount(tokens[field]) : unknown));
  };
  const formatRow = (label: string, row: UsageTotals): string[] => [
    label,
    ...[row.sessions, row.cold_sessions].map((count) => (row.sessions > 0 ? String(count) : '')),
    ...formatTokens(row),
    `${row.cost_estimated ? '~' : ''}$${row.cost_usd.toFixed(decimals)}`,
  ];
  const rows = roundCostsToTotal(usage, totalUsd, decimals).map((row) =>
    formatRow(ROLE_LABELS[row.role] ?? row.role, row),
  );
  const omittedCount = total.tokens ? total.sessions_without_tokens : 0;
  return {
    headings: [
      'role',
      'sessions',
      'cold',
      ...(total.tokens ? TOKEN_LABELS.map(([, label]) => label) : ['tokens']),
      'cost',
    ],
    rows: rows.length > 1 ? [...rows, formatRow('total', { ...total, cost_usd: totalUsd })] : rows,
    note: omittedCount > 0 ? `The tokens of ${formatCount(omittedCount, 'session')} are unknown.` : null,
  };
}

/** One line without tokens, such as "3 sessions (2 cold); plan $0.10, build $0.52". */
export function summarizeUsage(usage: readonly UsageRow[]): string {
  const { sessions, cold_sessions } = sumUsage(usage);
  const costs = toUsageTable(usage)
    .rows.slice(0, usage.length)
    .map((cells) => `${cells[0]} ${cells.at(-1)}`);
  return `${formatCount(sessions, 'session')} (${cold_sessions} cold); ${costs.join(', ')}`;
}
