import { roundUsd } from '../text.js';
import { DAY_MS, getDay } from './day.js';
import type { Cost, LedgerEntry } from './ledger.js';

export const HISTORY_DAYS = 30;
/** Limits the size of a published report. The other tickets are summed under `OTHER_TICKETS`. */
const MAX_PUBLISHED_TICKETS = 200;
const OTHER_TICKETS = 'Other tickets';

export interface CostTotal extends Cost {
  name: string;
}

/** What one clone has spent. `periods` and `tickets` have the same sum. */
export interface HostSpending {
  host: string;
  periods: (Cost & { time: number })[];
  tickets: CostTotal[];
}

/** A host's spending as the other hosts of a shared server read it. */
export interface PublishedSpending extends HostSpending {
  timeZone: string;
  /** In epoch milliseconds. */
  publishedAt: number;
}

/** Rounds, so that ten costs of 0.1 reach a cap of 1. */
export function sumCosts(costs: Cost[]): Cost {
  const usd = costs.reduce((sum, cost) => sum + cost.usd, 0);
  return { usd: roundUsd(usd), estimated: costs.some(({ estimated }) => estimated) };
}

function groupBy<T>(items: T[], getKey: (item: T) => string): [string, T[]][] {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = getKey(item);
    const group = groups.get(key) ?? [];
    groups.set(key, group);
    group.push(item);
  }
  return [...groups];
}

/** Returns the totals with the most expensive first. */
export function sumCostsBy<T extends Cost>(costs: T[], getName: (cost: T) => string): CostTotal[] {
  return groupBy(costs, getName)
    .map(([name, group]) => ({ name, ...sumCosts(group) }))
    .sort((a, b) => b.usd - a.usd);
}

export const toHostSpending = (host: string, entries: LedgerEntry[]): HostSpending => ({
  host,
  periods: entries,
  tickets: entries,
});

/** Bounds the size of `spending`. Periods that cannot belong to today in any time zone are merged into one a day. */
export function compactSpending(spending: HostSpending, timeZone: string | null, now: number): HostSpending {
  const getKey = ({ time }: { time: number }): string =>
    time > now - 2 * DAY_MS ? String(time) : getDay(time, timeZone);
  const totals = sumCostsBy(spending.tickets, ({ name }) => name);
  const remainder = totals.splice(MAX_PUBLISHED_TICKETS);
  return {
    host: spending.host,
    periods: groupBy(spending.periods, getKey).map(([, group]) => ({ time: group[0]?.time ?? 0, ...sumCosts(group) })),
    tickets: remainder.length > 0 ? [...totals, { name: OTHER_TICKETS, ...sumCosts(remainder) }] : totals,
  };
}

/** Returns the latest report of each host, sorted by host. A report older than `HISTORY_DAYS` is dropped. */
export function selectLatestReports(reports: PublishedSpending[], now: number): PublishedSpending[] {
  const recent = reports.filter(({ publishedAt }) => publishedAt > now - HISTORY_DAYS * DAY_MS);
  const latest = new Map(recent.sort((a, b) => a.publishedAt - b.publishedAt).map((report) => [report.host, report]));
  return [...latest.values()].sort((a, b) => (a.host < b.host ? -1 : 1));
}

/**
 * Returns the time zone in which the day is counted, or null for the local one. All hosts must agree on it: if each
 * used its own midnight, hosts 12 hours apart could spend the cap twice a day.
 */
export function selectTimeZone(latestReports: PublishedSpending[], ownHost: string): string | null {
  return latestReports.some(({ host }) => host !== ownHost) ? (latestReports[0]?.timeZone ?? null) : null;
}
