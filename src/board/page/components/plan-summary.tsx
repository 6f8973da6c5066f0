import type { VNode } from 'preact';
import type { PlanProgress, PlanView } from '../../../domain/plan/view.js';
import { formatCount, formatUsd } from '../../../domain/text.js';
import { InlineText, toLabel } from './primitives.js';

const METER_STATUSES = ['done', 'in_progress', 'blocked', 'todo', 'cancelled', 'dropped'] as const;

/** Decorative: the figures are in the text beside it. */
function Meter({ parts }: { parts: { tone: string; size: number }[] }): VNode {
  return (
    <span class="plan-meter" aria-hidden="true">
      {parts.map(({ tone, size }) => size > 0 && <i key={tone} class={tone} style={{ flexGrow: size }} />)}
    </span>
  );
}

function ProgressMeter({ progress }: { progress: PlanProgress }): VNode {
  return <Meter parts={METER_STATUSES.map((status) => ({ tone: `is-${status}`, size: progress[status] }))} />;
}

export function MilestoneProgress({ progress }: { progress: PlanProgress }): VNode {
  return (
    <span class="milestone-progress">
      <ProgressMeter progress={progress} />
      {progress.done}/{progress.total} done
    </span>
  );
}

function formatUnfinishedCounts(progress: PlanProgress): string {
  return METER_STATUSES.filter((status) => status !== 'done' && progress[status] > 0)
    .map((status) => `${progress[status]} ${toLabel(status).toLowerCase()}`)
    .join(' · ');
}

/** Why the plan waits or has stopped, what happens next, its progress, and its cost against its budget. */
export function PlanSummary({ plan }: { plan: PlanView }): VNode {
  const { status, status_reason, next_step, progress, criticalPath, cost_usd, cost_estimated, budget_usd } = plan;
  const isBudgetSpent = cost_usd >= budget_usd;
  const spentPercentage = isBudgetSpent ? 100 : (100 * cost_usd) / budget_usd;
  return (
    <section class="plan-summary" aria-label="Summary">
      <div class={`box ${status === 'blocked' || plan.faults.length > 0 ? 'warn' : ''}`} role="status">
        {status_reason && (
          <p class="strong" dir="auto">
            <InlineText text={status_reason} />
          </p>
        )}
        <p class={status_reason ? '' : 'strong'} dir="auto">
          <InlineText text={next_step} />
        </p>
        {criticalPath.length > 0 && (
          <p class="muted">
            Critical path: {formatCount(criticalPath.length, 'ticket')}, ending at ticket {criticalPath.at(-1)}.
          </p>
        )}
      </div>
      <div class="box">
        <b>
          {progress.done} of {progress.total} done
        </b>
        <ProgressMeter progress={progress} />
        <p class="muted">{formatUnfinishedCounts(progress)}</p>
      </div>
      <div class="box">
        <b>{formatUsd(cost_usd, cost_estimated)} spent</b>
        <Meter
          parts={[
            { tone: isBudgetSpent ? 'is-blocked' : 'is-in_progress', size: spentPercentage },
            { tone: 'is-todo', size: 100 - spentPercentage },
          ]}
        />
        <p class="muted">Budget {formatUsd(budget_usd)}</p>
      </div>
    </section>
  );
}
