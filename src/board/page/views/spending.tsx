import { Coins } from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';
import type { CostTotal } from '../../../domain/spending/host-spending.js';
import type { DaySpending, SpendingView } from '../../../domain/spending/view.js';
import { formatCount, formatUsd } from '../../../domain/text.js';
import { EmptyState, FetchPlaceholder, InlineText, type WorkspaceProps } from '../components/primitives.js';
import { getWorkspacePath } from '../state/http.js';
import { buildHref } from '../state/route.js';
import { useFetch } from '../state/use-fetch.js';

const MAX_TICKETS_SHOWN = 50;

const formatDay = ({ name }: CostTotal): string =>
  new Date(`${name}T12:00`).toLocaleDateString([], { weekday: 'short', month: 'short', day: 'numeric' });

interface TotalsProps<T> {
  title: string;
  totals: T[];
  renderLabel(total: T): ComponentChildren;
}

function Totals<T extends CostTotal>({ title, totals, renderLabel }: TotalsProps<T>): VNode {
  const maxUsd = Math.max(...totals.map((total) => total.usd));
  return (
    <section>
      <h2>{title}</h2>
      <ul class="box spending-totals">
        {totals.map((total) => (
          <li key={total.name}>
            <span class="spending-label">{renderLabel(total)}</span>
            <span class="spending-bar" aria-hidden="true">
              <i style={{ inlineSize: `${(100 * total.usd) / maxUsd}%` }} />
            </span>
            <span class="spending-amount">{formatUsd(total.usd, total.estimated)}</span>
          </li>
        ))}
      </ul>
    </section>
  );
}

function Today({ spending }: { spending: DaySpending }): VNode {
  const { today_usd, left_usd, cap_usd, hard_limit_usd, estimated, paused, time_zone } = spending;
  const figures = [
    ['Today', formatUsd(today_usd, estimated)],
    ['Left today', formatUsd(left_usd, estimated)],
    ['Day cap', formatUsd(cap_usd)],
  ];
  const capText = `At \`budget.dayUsd\` no new work starts. Runs in progress may continue up to ${formatUsd(hard_limit_usd)}, where every agent stops. The day ends at midnight${time_zone ? ` in ${time_zone}` : ''}.`;
  return (
    <section class={`box spending-today${paused ? ' is-capped' : ''}`} aria-label="Today's spending">
      <dl>
        {figures.map(([label, amount]) => (
          <div key={label}>
            <dt class="muted">{label}</dt>
            <dd>{amount}</dd>
          </div>
        ))}
      </dl>
      <span class="spending-bar" aria-hidden="true">
        {today_usd > 0 && <i style={{ inlineSize: `${Math.min(100, (100 * today_usd) / cap_usd)}%` }} />}
      </span>
      <p class="muted">
        <InlineText text={capText} />
      </p>
    </section>
  );
}

export function Spending({ workspace: { id, cards, summary } }: WorkspaceProps): VNode {
  const fetched = useFetch<SpendingView>(getWorkspacePath(id, 'spending'), JSON.stringify(summary.spending));
  if (!fetched.value) return <FetchPlaceholder fetched={fetched} />;
  const { days, tickets, hosts, total } = fetched.value;
  const renderTicketLabel = ({ name, label }: SpendingView['tickets'][number]): ComponentChildren => {
    const card = cards.find((candidate) => candidate.id === name);
    if (!card) return <span dir="auto">{label ?? name}</span>;
    return (
      <a href={buildHref({ ticket: name })}>
        <span class="id">{name}</span>{' '}
        <span class="truncate" dir="auto">
          {card.title}
        </span>
      </a>
    );
  };
  const renderHostLabel = ({ name, is_this_host, today_usd }: SpendingView['hosts'][number]): ComponentChildren => (
    <span>
      {is_this_host ? 'This clone' : name} <span class="muted">· {formatUsd(today_usd)} today</span>
    </span>
  );
  const ticketsNote = tickets.length > MAX_TICKETS_SHOWN ? `: the ${MAX_TICKETS_SHOWN} most expensive` : '';
  return (
    <div class="page spending">
      <Today spending={summary.spending ?? fetched.value} />
      {days.length === 0 ? (
        <EmptyState icon={Coins} title="Nothing has been spent">
          <p>What agents report is added up here as they work, by day, by ticket and by host.</p>
        </EmptyState>
      ) : (
        <>
          <Totals
            title={`By day: ${formatUsd(total.usd, total.estimated)} over ${formatCount(days.length, 'day')} of work`}
            totals={days}
            renderLabel={formatDay}
          />
          <Totals
            title={`By ticket or activity${ticketsNote}`}
            totals={tickets.slice(0, MAX_TICKETS_SHOWN)}
            renderLabel={renderTicketLabel}
          />
          {hosts.some(({ is_this_host }) => !is_this_host) && (
            <Totals title="By host" totals={hosts} renderLabel={renderHostLabel} />
          )}
        </>
      )}
      {days.length > 0 && summary.plans.length > 0 && (
        <p class="muted">Here a milestone or goal has only its own cost. On its card, its tickets are included.</p>
      )}
      {total.estimated && (
        <p class="muted">~ marks a sum that is estimated from tokens, for an agent that reports no cost.</p>
      )}
    </div>
  );
}
