import { ArrowLeft, GitMerge } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { TicketDetail } from '../../../client/board/ticket-detail.js';
import type { Card } from '../../../domain/board/card.js';
import type { ReviewEntry } from '../../../domain/review/queue.js';
import { formatEntryLabel, isWaitingEntry } from '../../../domain/review/queue-display.js';
import { ActionButtons } from '../components/action-buttons.js';
import { FetchPlaceholder, OutboundLink, RadioGroup, toLabel } from '../components/primitives.js';
import { VerdictReasons } from '../components/verdict.js';
import { getWorkspacePath } from '../state/http.js';
import { ticketVersions } from '../state/live-updates.js';
import { buildHref, route } from '../state/route.js';
import { useStore } from '../state/store.js';
import { useFetch } from '../state/use-fetch.js';
import { Changes } from '../ticket/changes.js';
import { RunStatus } from '../ticket/run-status.js';
import { Evidence } from './evidence.js';
import { FeedbackForm } from './feedback-form.js';
import { getEntryTone } from './queue-list.js';

/** A narrow screen shows one of these at a time. */
const PANES = ['diff', 'evidence'] as const;

interface ReviewDetailProps {
  workspace: string;
  card: Card;
  /** Undefined once the run has left review. */
  entry: ReviewEntry | undefined;
}

function EntryStatus({ entry }: { entry: ReviewEntry }): VNode {
  return (
    <div class={`box verdict ${getEntryTone(entry)}`}>
      <h3>{formatEntryLabel(entry)}</h3>
      <VerdictReasons verdict={entry.verdict} />
      <p class="merge-position">
        <GitMerge />
        <span>{entry.order_reasons.join(' ')}</span>
      </p>
    </div>
  );
}

function StatusOutsideReview({ run }: { run: NonNullable<TicketDetail['run']> }): VNode {
  return (
    <>
      <div class="box verdict" role="status">
        <h3>{toLabel(run.state.stage)}</h3>
        <p>It is not in review now.{run.published && ' The evidence is from its last verification.'}</p>
      </div>
      <RunStatus run={run} />
    </>
  );
}

export function ReviewDetail({ workspace, card, entry }: ReviewDetailProps): VNode {
  const version = [useStore(ticketVersions)[card.id], card.column, card.flag, card.tasks].join();
  const fetched = useFetch<TicketDetail>(getWorkspacePath(workspace, `tickets/${card.id}`), version);
  const run = fetched.value?.run;
  const [pane, setPane] = useState<(typeof PANES)[number]>('diff');
  const [heading, routeTicket] = [useRef<HTMLHeadingElement>(null), useStore(route).review];
  useLayoutEffect(() => {
    // On a narrow screen the detail replaces the queue, which hides the link that had the focus.
    if (!document.querySelector('.review-queue')?.checkVisibility()) heading.current?.focus();
  }, [routeTicket]);
  return (
    <section class="review-detail" aria-label={`Review of ${card.id}`}>
      <div class="review-scroll">
        <div class="review-heading">
          <a class="link review-back" href={buildHref({ review: '' })}>
            <ArrowLeft /> Queue
          </a>
          <div class="grow">
            <h2 ref={heading} tabIndex={-1} dir="auto">
              {card.title}
            </h2>
            <p class="row muted">
              <a class="link" href={buildHref({ ticket: card.id })}>
                {card.id}
              </a>
              <OutboundLink name="Pull request" url={fetched.value?.links.pullRequest} />
              {run && <code class="truncate">{run.state.branch}</code>}
              {run && <span>{run.report.statistics.slice(1).join(' · ')}</span>}
            </p>
          </div>
          <div class="row">
            <ActionButtons workspace={workspace} card={card} isWaiting={entry && isWaitingEntry(entry)} />
          </div>
        </div>
        {!fetched.value && <FetchPlaceholder fetched={fetched} />}
        {run && (
          <div class={`review-columns shows-${pane}`}>
            {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
            <section class="review-evidence" aria-label="Evidence" tabIndex={0}>
              {entry ? <EntryStatus entry={entry} /> : <StatusOutsideReview run={run} />}
              <RadioGroup label="Show" options={PANES} value={pane} onChange={(name) => setPane(name)} />
              <Evidence report={run.report} />
            </section>
            <Changes workspace={workspace} card={card} version={`${run.state.run_key} ${run.state.revision}`} />
          </div>
        )}
      </div>
      {card.actions.includes('feedback') && <FeedbackForm workspace={workspace} ticket={card.id} />}
    </section>
  );
}
