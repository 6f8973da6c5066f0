import type { VNode } from 'preact';
import type { Card } from '../../../domain/board/card.js';
import type { MilestoneView, PlanView, TicketView } from '../../../domain/plan/view.js';
import { formatUsd } from '../../../domain/text.js';
import type { GraphGroup, GraphItem, GraphNode } from '../graph/model.js';
import { ItemStatusLabel } from '../graph/status.js';
import { buildHref } from '../state/route.js';
import { Graph } from './graph.js';
import { MilestoneProgress } from './plan-summary.js';
import { InlineText, OutboundLink, toLabel } from './primitives.js';
import { VerdictChip, VerdictReasons } from './verdict.js';

export type Cards = Map<string | null, Card>;

interface PlanItemsProps {
  plan: PlanView;
  cards: Cards;
}

export const getTicketHref = (run: string | null, cards: Cards): string | undefined =>
  run && cards.has(run) ? buildHref({ ticket: run }) : undefined;

/** A ticket id has no colon, so this is unique even in a draft that gives a ticket the id of a milestone. */
const getGroupId = (milestoneId: string): string => `milestone:${milestoneId}`;

function toGraphItem(item: TicketView | MilestoneView, cards: Cards): GraphItem {
  const { id, title, status, reason, run, cost_usd, cost_estimated } = item;
  const needsPerson = status === 'todo' && 'needsPerson' in item && item.needsPerson;
  return {
    ...{ id, title, status, reason },
    label: id,
    statusLabel: needsPerson ? 'Needs a person' : toLabel(status),
    cost: cost_usd > 0 ? formatUsd(cost_usd, cost_estimated) : null,
    href: getTicketHref(run, cards),
  };
}

function toGraphGroup(milestone: MilestoneView, cards: Cards): GraphGroup {
  const { id, adds, doneWhen, explore, verdict, pr_url, progress } = milestone;
  const item = toGraphItem(milestone, cards);
  return {
    ...item,
    id: getGroupId(id),
    description: `${adds}${doneWhen.length > 0 ? ` Done when: ${doneWhen.join('; ')}` : ''}`.trim(),
    summary: (
      <>
        <OutboundLink name="Pull request" url={pr_url} />
        {explore && <span class="chip">Explore</span>}
        {verdict && <VerdictChip verdict={verdict} />}
        <ItemStatusLabel status={item.status} statusLabel={item.statusLabel} />
        <MilestoneProgress progress={progress} />
      </>
    ),
    details: verdict && <VerdictReasons verdict={verdict} />,
  };
}

export function PlanGraph({ plan, cards }: PlanItemsProps): VNode {
  const criticalIds = new Set(plan.criticalPath);
  const nodes = plan.tickets.map(
    (ticket): GraphNode => ({
      ...toGraphItem(ticket, cards),
      dependsOn: ticket.dependsOn,
      critical: criticalIds.has(ticket.id),
      groupId: getGroupId(ticket.milestone),
    }),
  );
  const groups = plan.milestones.map((milestone) => toGraphGroup(milestone, cards));
  return <Graph label="Tickets" nodes={nodes} groups={groups} />;
}

/** The tickets that are being built or have stopped, and the milestones that wait for a person. */
export function ActiveItems({ plan, cards }: PlanItemsProps): VNode | null {
  const items = [
    ...plan.milestones.filter(({ status }) => status === 'in_review' || status === 'blocked'),
    ...plan.tickets.filter(({ status }) => status === 'in_progress' || status === 'blocked'),
  ];
  if (items.length === 0) return null;
  return (
    <section class="active-items">
      <h2 class="section-title">Active now</h2>
      <ul class="box active-list">
        {items.map((item) => {
          const { label, title, status, statusLabel, reason, href } = toGraphItem(item, cards);
          const card = cards.get(item.run);
          const verdict = 'verdict' in item && item.verdict;
          return (
            <li key={item.id}>
              <a class="item-title" href={verdict && item.run ? buildHref({ view: 'review', review: item.run }) : href}>
                <span class="id">{label}</span> <span dir="auto">{title}</span>
              </a>
              <div class="muted" dir="auto">
                {verdict ? (
                  <>
                    <VerdictChip verdict={verdict} />
                    <VerdictReasons verdict={verdict} />
                  </>
                ) : (
                  <InlineText text={reason ?? card?.activity ?? card?.waitsFor ?? ''} />
                )}
              </div>
              <ItemStatusLabel status={status} statusLabel={statusLabel} />
            </li>
          );
        })}
      </ul>
    </section>
  );
}
