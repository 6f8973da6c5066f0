import { GitPullRequest } from 'lucide-preact';
import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type { ReviewQueue } from '../../../domain/review/queue.js';
import { EmptyState, FetchPlaceholder, type WorkspaceProps } from '../components/primitives.js';
import { QueueList } from '../review/queue-list.js';
import { ReviewDetail } from '../review/review-detail.js';
import { getWorkspacePath } from '../state/http.js';
import { ticketVersions } from '../state/live-updates.js';
import { route } from '../state/route.js';
import { useStore } from '../state/store.js';
import { useFetch } from '../state/use-fetch.js';

export function Review({ workspace }: WorkspaceProps): VNode {
  const [versions, routeTicket] = [useStore(ticketVersions), useStore(route).review];
  const version = workspace.cards
    .filter(({ open }) => open)
    .map(({ id, column, flag, waitsFor }) => [id, column, flag, waitsFor, column === 'review' && versions[id]])
    .join();
  const fetched = useFetch<ReviewQueue>(getWorkspacePath(workspace.id, 'review'), version);
  const queue = fetched.value;
  // A live update never replaces the run that is being read, so that Approve cannot apply to another.
  const defaultTicket = useRef('');
  defaultTicket.current ||= queue?.entries[0]?.ticket ?? '';
  if (!queue) return <FetchPlaceholder fetched={fetched} />;

  const ticket = routeTicket || defaultTicket.current;
  const card = workspace.cards.find(({ id }) => id === ticket);
  const entry = queue.entries.find((candidate) => candidate.ticket === ticket);
  return (
    <div class={`review-page ${routeTicket && card ? 'shows-detail' : ''}`}>
      <QueueList workspace={workspace.id} queue={queue} selectedTicket={ticket} />
      {card ? (
        <ReviewDetail key={ticket} workspace={workspace.id} card={card} entry={entry} />
      ) : (
        <EmptyState icon={GitPullRequest} title={queue.entries.length > 0 ? 'Choose a run' : 'Nothing to review'}>
          <p>Finished work is listed here in merge order, with its diff beside its evidence.</p>
        </EmptyState>
      )}
    </div>
  );
}
