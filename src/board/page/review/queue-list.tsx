import { MessageSquare } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { ReviewEntry, ReviewQueue, StoppedRun } from '../../../domain/review/queue.js';
import { formatEntryLabel, isWaitingEntry, splitQueue } from '../../../domain/review/queue-display.js';
import { formatUsd, toSingleLine } from '../../../domain/text.js';
import { joinVerdictReasons } from '../../../domain/verification/verdict.js';
import { InlineText, toLabel } from '../components/primitives.js';
import { buildHref, route } from '../state/route.js';
import { useStore } from '../state/store.js';
import { hasText, useCommentDrafts } from './comment-drafts.js';

const MAX_STOPPED_RUNS = 5;

export const getEntryTone = (entry: ReviewEntry): string => (isWaitingEntry(entry) ? 'is-review' : entry.verdict.level);

interface QueueItemProps {
  workspace: string;
  entry: ReviewEntry;
  position: number;
  isSelected: boolean;
}

function QueueItem({ workspace, entry, position, isSelected }: QueueItemProps): VNode {
  const { ticket, title, verdict, order_reasons } = entry;
  const commentCount = useCommentDrafts(workspace, ticket).comments.filter(hasText).length;
  const [link, isInRoute] = [useRef<HTMLAnchorElement>(null), useStore(route).review === ticket];
  const wasInRoute = useRef(isInRoute);
  useLayoutEffect(() => {
    // On a narrow screen, returning to the queue hides the detail that had the focus.
    if (wasInRoute.current && !route.get().review) link.current?.focus();
    wasInRoute.current = isInRoute;
  }, [isInRoute]);
  return (
    <a ref={link} class="queue-item" href={buildHref({ review: ticket })} aria-current={isSelected}>
      <span class={`queue-position ${getEntryTone(entry)}`}>{position}</span>
      <b class="clamp" dir="auto">
        {title}
      </b>
      <span class="row">
        <span class="id">{ticket}</span>
        {!entry.mergeable && <span class={`chip ${getEntryTone(entry)}`}>{formatEntryLabel(entry)}</span>}
        {commentCount > 0 && (
          <span class="chip is-review">
            <MessageSquare />
            {commentCount} unsent
          </span>
        )}
        {entry.cost_usd > 0 && <span class="id">{formatUsd(entry.cost_usd, entry.cost_estimated)}</span>}
      </span>
      {verdict.reasons.length > 0 && (
        <span class="clamp queue-reason" dir="auto">
          <InlineText text={joinVerdictReasons(verdict)} />
        </span>
      )}
      <span class="clamp muted">{order_reasons.join(' ')}</span>
    </a>
  );
}

function StoppedItem({ run: { ticket, title, stage, reason, next_step } }: { run: StoppedRun }): VNode {
  const repeatsStage = reason === `${toLabel(stage)}.`;
  return (
    <a class="queue-item" href={buildHref({ ticket })}>
      <b class="clamp" dir="auto">
        {title}
      </b>
      <span class="row">
        <span class="id">{ticket}</span>
        <span class={`chip ${stage === 'failed' ? 'bad' : 'warn'}`}>{toLabel(stage)}</span>
      </span>
      <span class="clamp queue-reason" dir="auto">
        <InlineText text={repeatsStage ? next_step : toSingleLine(reason, 300)} />
      </span>
    </a>
  );
}

interface QueueListProps {
  workspace: string;
  queue: ReviewQueue;
  selectedTicket: string;
}

export function QueueList({ workspace, queue, selectedTicket }: QueueListProps): VNode {
  const { stopped } = queue;
  // One list for all sections, so that an entry keeps the focus when it changes section.
  const items = splitQueue(queue).flatMap(({ title, start, entries }) => [
    <h2 key={title}>
      {title} <span>{entries.length}</span>
    </h2>,
    ...entries.map((entry, index) => (
      <QueueItem
        key={entry.ticket}
        {...{ workspace, entry }}
        position={start + index}
        isSelected={entry.ticket === selectedTicket}
      />
    )),
  ]);
  return (
    <nav class="review-queue" aria-label="Review queue">
      <p class="view-title" aria-hidden="true">
        Review
      </p>
      <p class="muted">{items.length > 0 ? 'In merge order.' : 'No run is in review.'}</p>
      {items}
      {stopped.length > 0 && (
        <h2>
          Stopped <span>{stopped.length}</span>
        </h2>
      )}
      {stopped.slice(0, MAX_STOPPED_RUNS).map((run) => (
        <StoppedItem key={run.ticket} run={run} />
      ))}
      {stopped.length > MAX_STOPPED_RUNS && (
        <a class="queue-item link" href={buildHref({ view: 'board' })}>
          See the other {stopped.length - MAX_STOPPED_RUNS} on the board
        </a>
      )}
    </nav>
  );
}
