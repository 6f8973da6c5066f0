import type { VNode } from 'preact';
import type { TicketDetail } from '../../../client/board/ticket-detail.js';
import { replaceAttachmentLinks } from '../../../domain/attachment/description.js';
import type { Card } from '../../../domain/board/card.js';
import { formatUsd } from '../../../domain/text.js';
import { Graph } from '../components/graph.js';
import { capitalizeSentence, InlineText, Prose, toLabel } from '../components/primitives.js';
import type { GraphNode } from '../graph/model.js';
import { Attachments } from './attachments.js';
import { SkipButton } from './skip-button.js';
import { Timeline } from './timeline.js';
import { Usage } from './usage.js';

function buildTaskNodes(workspace: string, { state, timeline }: NonNullable<TicketDetail['run']>): GraphNode[] {
  return [...state.subtasks, ...state.fixes].map(
    ({ id, goal, status, depends_on, blocked_reason, cost_usd, skipped, can_skip }) => ({
      id,
      status: skipped ? 'dropped' : status,
      actions: can_skip && <SkipButton workspace={workspace} taskId={id} />,
      label: id.slice(state.ticket.length + 1),
      title: goal,
      statusLabel: toLabel(skipped ? 'skipped' : status),
      reason: blocked_reason,
      cost: cost_usd ? formatUsd(cost_usd, state.cost_estimated) : null,
      dependsOn: depends_on,
      critical: timeline.some((span) => span.id === id && span.critical),
    }),
  );
}

export function Overview({
  workspace,
  card,
  detail: { description, run },
}: {
  workspace: string;
  card: Card;
  detail: TicketDetail;
}): VNode {
  const nodes = run ? buildTaskNodes(workspace, run) : [];
  // `RunStatus` shows the outcome of a run that has ended.
  const notes = run ? [!run.state.ending && run.state.outcome, ...run.state.notes] : [card.waitsFor];
  return (
    <>
      {notes.map(
        (text) =>
          text && (
            <p key={text} class="note" dir="auto">
              <InlineText text={capitalizeSentence(text)} />
            </p>
          ),
      )}
      {nodes.length > 0 && (
        <section>
          <h3>Sub-tasks</h3>
          <Graph label="Sub-tasks" nodes={nodes} />
        </section>
      )}
      {run && run.timeline.length > 0 && <Timeline timeline={run.timeline} isStalled={run.stalledReason !== null} />}
      {run && run.state.usage.length > 0 && <Usage usage={run.state.usage} />}
      <section>
        <h3>Description</h3>
        {description ? <Prose text={replaceAttachmentLinks(description)} /> : <p class="muted">No description.</p>}
      </section>
      <Attachments workspace={workspace} ticket={card.id} version={JSON.stringify([description, notes])} />
    </>
  );
}
