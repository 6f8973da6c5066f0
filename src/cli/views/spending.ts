import type { CostTotal } from '../../domain/spending/host-spending.js';
import type { DaySpending, SpendingView } from '../../domain/spending/view.js';
import { formatUsd, toSingleLine } from '../../domain/text.js';
import { color } from '../output.js';

const MAX_TICKETS_SHOWN = 20;

export function formatDaySpending({ today_usd, estimated, cap_usd, left_usd, time_zone }: DaySpending): string {
  const amounts = `${formatUsd(today_usd, estimated)} of ${formatUsd(cap_usd)}, ${formatUsd(left_usd, estimated)} left`;
  return `Spent today${time_zone ? ` (${time_zone})` : ''}: ${amounts}`;
}

function formatTotals<T extends CostTotal>(title: string, totals: T[], getLabel: (total: T) => string): string[] {
  const amounts = totals.map(({ usd, estimated }) => formatUsd(usd, estimated));
  const width = Math.max(...amounts.map(({ length }) => length));
  const rows = totals.map((total, index) => `  ${amounts[index]?.padStart(width)}  ${toSingleLine(getLabel(total))}`);
  return rows.length > 0 ? ['', color.bold(title), ...rows] : [];
}

export function formatSpending(view: SpendingView): string[] {
  const hiddenCount = view.tickets.length - MAX_TICKETS_SHOWN;
  return [
    formatDaySpending(view),
    ...(view.paused ? [color.yellow(`Paused: ${view.paused.reason}`)] : []),
    color.dim(`Runs in progress may continue up to ${formatUsd(view.hard_limit_usd)}, where every agent stops.`),
    ...formatTotals('By day', view.days, ({ name }) => name),
    ...formatTotals(
      'By ticket or activity',
      view.tickets.slice(0, MAX_TICKETS_SHOWN),
      ({ name, label }) => label ?? name,
    ),
    ...(hiddenCount > 0 ? [color.dim(`  … and ${hiddenCount} more, which --json lists`)] : []),
    ...formatTotals(
      'By host',
      view.hosts.some(({ is_this_host }) => !is_this_host) ? view.hosts : [],
      ({ name, is_this_host, today_usd }) =>
        `${name}${is_this_host ? ' (this clone)' : ''}, ${formatUsd(today_usd)} today`,
    ),
    ...(view.total.estimated ? ['', color.dim('~ marks a sum that is estimated from tokens.')] : []),
  ];
}
