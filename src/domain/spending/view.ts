import { formatUsd, roundUsd } from '../text.js';
import { getDay } from './day.js';
import { type CostTotal, type HostSpending, sumCosts, sumCostsBy } from './host-spending.js';
import { ACTIVITY_LABELS } from './ledger.js';

// `budget.dayUsd` is the cap: at it no new work starts, and runs in progress continue. One `budget.ticketUsd` above it
// is the hard limit: at it every session stops.

export interface DayBudget {
  dayUsd: number;
  ticketUsd: number;
}

/** The spending of all hosts of a repository. */
export interface RepositorySpending {
  ownHost: string;
  hosts: HostSpending[];
  /** Null for the local time zone. */
  timeZone: string | null;
}

export interface DaySpending {
  /** Today's date in `time_zone`. */
  day: string;
  /** Null for the local time zone. */
  time_zone: string | null;
  today_usd: number;
  /** Part of `today_usd` is estimated from tokens. */
  estimated: boolean;
  cap_usd: number;
  left_usd: number;
  hard_limit_usd: number;
  /** Null below the cap. `since` is the start of the quarter hour in which it was reached. */
  paused: { scope: 'new_work' | 'all_sessions'; since: string; reason: string } | null;
}

export interface SpendingView extends DaySpending {
  /** The sum of `days`, and also of `tickets` and of `hosts`. */
  total: { usd: number; estimated: boolean };
  /** Newest first. */
  days: CostTotal[];
  /** Most expensive first. `label` is null unless `name` is an activity. */
  tickets: (CostTotal & { label: string | null })[];
  hosts: (CostTotal & { today_usd: number; is_this_host: boolean })[];
}

const CAP_SETTING = 'budget.dayUsd';

export function describeDailyBudgetReached(spentTodayUsd: number, dayUsd: number): string | null {
  if (spentTodayUsd < dayUsd) return null;
  return `${formatUsd(spentTodayUsd)} was spent today, and ${CAP_SETTING} is ${formatUsd(dayUsd)}.`;
}

const describeRemedy = (timeZone: string | null): string =>
  `until midnight${timeZone ? ` in ${timeZone}` : ''}, or until you raise ${CAP_SETTING}`;

/** Returns why a session must wait, or null. The text omits today's total, so it stays the same during the wait. */
export function describeHardLimit({ paused, cap_usd, hard_limit_usd, time_zone }: DaySpending): string | null {
  if (paused?.scope !== 'all_sessions') return null;
  const limit = `${formatUsd(hard_limit_usd)}, which is ${CAP_SETTING} (${formatUsd(cap_usd)}) plus one budget.ticketUsd`;
  return `Today's spending has reached ${limit}. The work so far is kept, and agents wait ${describeRemedy(time_zone)}.`;
}

function selectPeriodsOfDay(hosts: HostSpending[], day: string, timeZone: string | null): HostSpending['periods'] {
  return hosts.flatMap(({ periods }) => periods.filter(({ time }) => getDay(time, timeZone) === day));
}

export function toDaySpending({ hosts, timeZone }: RepositorySpending, budget: DayBudget, now: number): DaySpending {
  const day = getDay(now, timeZone);
  const periods = selectPeriodsOfDay(hosts, day, timeZone).sort((a, b) => a.time - b.time);
  const { usd, estimated } = sumCosts(periods);
  const hardLimitUsd = roundUsd(budget.dayUsd + budget.ticketUsd);
  const reachedText = describeDailyBudgetReached(usd, budget.dayUsd);
  const describePause = (): DaySpending['paused'] => {
    let runningUsd = 0;
    const reachedIn = periods.find((period) => {
      runningUsd += period.usd;
      return runningUsd >= budget.dayUsd;
    });
    const since = new Date(Math.min(now, (reachedIn ?? periods.at(-1))?.time ?? Date.parse(day))).toISOString();
    const remedy = describeRemedy(timeZone);
    return usd >= hardLimitUsd
      ? { scope: 'all_sessions', since, reason: `${reachedText} All agents wait ${remedy}.` }
      : { scope: 'new_work', since, reason: `${reachedText} New work waits ${remedy}.` };
  };
  return {
    day,
    time_zone: timeZone,
    today_usd: usd,
    estimated,
    cap_usd: budget.dayUsd,
    left_usd: Math.max(0, roundUsd(budget.dayUsd - usd)),
    hard_limit_usd: hardLimitUsd,
    paused: reachedText ? describePause() : null,
  };
}

export function toSpendingView(spending: RepositorySpending, budget: DayBudget, now: number): SpendingView {
  const { hosts, timeZone, ownHost } = spending;
  const today = toDaySpending(spending, budget, now);
  const periods = hosts.flatMap((host) => host.periods);
  const labels = new Map<string, string>(Object.entries(ACTIVITY_LABELS));
  const tickets = hosts.flatMap((host) => host.tickets);
  return {
    ...today,
    total: sumCosts(periods),
    days: sumCostsBy(periods, ({ time }) => getDay(time, timeZone)).sort((a, b) => (a.name < b.name ? 1 : -1)),
    tickets: sumCostsBy(tickets, ({ name }) => name).map((total) => ({
      ...total,
      label: labels.get(total.name) ?? null,
    })),
    hosts: hosts
      .filter((host) => host.periods.length > 0)
      .map((host) => ({
        name: host.host,
        ...sumCosts(host.periods),
        today_usd: sumCosts(selectPeriodsOfDay([host], today.day, timeZone)).usd,
        is_this_host: host.host === ownHost,
      }))
      .sort((a, b) => b.usd - a.usd),
  };
}
