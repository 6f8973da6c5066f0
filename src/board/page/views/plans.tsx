import { BookOpen, Map as MapIcon } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { PlanView } from '../../../domain/plan/view.js';
import { DecisionForm } from '../components/decision.js';
import { PlanControl } from '../components/plan-control.js';
import { ActiveItems, type Cards, getTicketHref, PlanGraph } from '../components/plan-items.js';
import { PlanSummary } from '../components/plan-summary.js';
import { EmptyState, InlineText, Prose, toLabel, type WorkspaceProps } from '../components/primitives.js';
import { PlanReader } from '../panels/plan-reader.js';
import { buildHref, route } from '../state/route.js';
import { useStore } from '../state/store.js';

function PlanTabs({ plans, currentSlug }: { plans: PlanView[]; currentSlug: string }): VNode {
  const tabs = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    tabs.current?.querySelector('[aria-current="true"]')?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }, [currentSlug]);
  return (
    <nav ref={tabs} class="tabs" aria-label="Plans">
      {plans.map(({ slug, title }) => (
        <a key={slug} href={buildHref({ plan: slug })} aria-current={slug === currentSlug} title={title}>
          <span class="truncate" dir="auto">
            {title}
          </span>
        </a>
      ))}
    </nav>
  );
}

export function Plans({ workspace }: WorkspaceProps): VNode {
  const { plans } = workspace.summary;
  const selectedSlug = useStore(route).plan;
  const [isReaderOpen, setReaderOpen] = useState(false);
  const plan = plans.find(({ slug }) => slug === selectedSlug) ?? plans[0];
  if (!plan) {
    return (
      <EmptyState icon={MapIcon} title="No plans yet">
        <Prose text="A plan is work bigger than a ticket, in milestones. Queue a goal, or run `forman plan new`." />
      </EmptyState>
    );
  }
  const cards: Cards = new Map(workspace.cards.map((card) => [card.id, card]));
  const warnings = [...plan.faults, ...plan.notes].filter((text) => text !== plan.status_reason);
  return (
    <div class="page plan-page">
      {plans.length > 1 && <PlanTabs plans={plans} currentSlug={plan.slug} />}
      <div class="row plan-heading">
        <h1 dir="auto">{plan.title}</h1>
        <span class={`chip status is-${plan.status}`}>{toLabel(plan.status)}</span>
        <div class="row plan-actions">
          {plan.goal && (
            <a class="link" href={getTicketHref(plan.goal, cards)}>
              Goal {plan.goal}
            </a>
          )}
          <button type="button" onClick={() => setReaderOpen(true)}>
            <BookOpen />
            Read
          </button>
          <PlanControl workspace={workspace.id} plan={plan} />
        </div>
      </div>
      <PlanSummary plan={plan} />
      {isReaderOpen && <PlanReader workspace={workspace.id} plan={plan} onClose={() => setReaderOpen(false)} />}
      {warnings.length > 0 && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a long list scrolls, which must work by keyboard.
        <ul class="box warn plan-warnings" aria-label="Warnings" tabIndex={0}>
          {warnings.map((text) => (
            <li key={text} dir="auto">
              <InlineText text={text} />
            </li>
          ))}
        </ul>
      )}
      {plan.decisions.length > 0 && (
        <section class="stack" aria-label="Decisions">
          {plan.decisions.map((decision) => (
            <div key={decision.id} class="box warn">
              <DecisionForm workspace={workspace.id} decision={decision} />
            </div>
          ))}
        </section>
      )}
      <PlanGraph key={plan.slug} plan={plan} cards={cards} />
      <ActiveItems plan={plan} cards={cards} />
    </div>
  );
}
