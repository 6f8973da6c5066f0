import { Kanban, RefreshCw, Search } from 'lucide-preact';
import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { type Card, COLUMNS, type Column } from '../../../domain/board/card.js';
import { resolveCardDrop } from '../../../domain/board/card-actions.js';
import { searchCards } from '../../../domain/board/search.js';
import { formatCount } from '../../../domain/text.js';
import { PRIORITIES, TICKET_TYPES } from '../../../domain/ticket/ticket.js';
import { sortByVerdict } from '../../../domain/verification/verdict-display.js';
import { EmptyState, IconButton, toLabel, type WorkspaceProps } from '../components/primitives.js';
import { ACTION_LABELS, moveCard, pendingRequests, runRequest } from '../state/commands.js';
import { getLastFocusedTicket } from '../state/focus.js';
import { getWorkspacePath, postJson } from '../state/http.js';
import { assistantOpen, openPanel } from '../state/route.js';
import { createStore, useStore } from '../state/store.js';
import { useMediaQuery } from '../state/use-media-query.js';
import { draggedCard, TicketCard } from './card.js';

/** The number of cards that a column renders initially, which bounds the rendering cost of a large backlog. */
const PAGE_SIZE = 25;

/** Outlives the view, so that a search is still there after a visit to another view. */
const filters = createStore({ query: '', type: '', priority: '' });

/** In the stacked layout, the columns that need the user come first and the long columns last. */
const STACKED_COLUMNS: readonly Column[] = [
  'blocked',
  'review',
  'queued',
  'planning',
  'running',
  'verifying',
  'todo',
  'done',
];

const { compare } = new Intl.Collator('en', { numeric: true });
const compareByPriority = (a: Card, b: Card): number =>
  PRIORITIES.indexOf(a.priority) - PRIORITIES.indexOf(b.priority) || compare(a.id, b.id);
const compareByRecency = (a: Card, b: Card): number => ((a.since ?? '') < (b.since ?? '') ? 1 : -1);

function sortColumn(cards: Card[], column: Column): Card[] {
  const columnCards = cards
    .filter((card) => card.column === column)
    .sort(column === 'done' ? compareByRecency : compareByPriority);
  return column === 'review' ? sortByVerdict(columnCards) : columnCards;
}

function BoardColumn({ workspace, column, cards }: { workspace: string; column: Column; cards: Card[] }): VNode {
  const [limit, setLimit] = useState(PAGE_SIZE);
  const [draggingCard, busy] = [useStore(draggedCard), useStore(pendingRequests)];
  const dropResult = draggingCard && draggingCard.column !== column ? resolveCardDrop(draggingCard, column) : null;
  const action = dropResult && 'action' in dropResult ? dropResult.action : null;
  const visibleCards = cards.filter(({ id }, index) => index < limit || id === getLastFocusedTicket());
  const hiddenCount = cards.length - visibleCards.length;
  const handleDrop = (event: DragEvent): void => {
    event.preventDefault();
    const card = draggedCard.get();
    draggedCard.set(null);
    if (card) moveCard(workspace, card, column);
  };
  return (
    <section
      class={`column is-${column} ${cards.length === 0 ? 'is-empty' : ''} ${action ? 'drop-allowed' : dropResult ? 'drop-refused' : ''}`}
      aria-label={toLabel(column)}
      onDragOver={(event) => event.preventDefault()}
      onDrop={handleDrop}
    >
      <h2>
        <span class="dot" />
        {toLabel(column)}
        <span class="count">{action ? ACTION_LABELS[action].label : cards.length.toLocaleString()}</span>
      </h2>
      <ul class="cards">
        {visibleCards.map((card) => (
          <TicketCard key={card.id} workspace={workspace} card={card} busy={busy.includes(card.id)} />
        ))}
        {hiddenCount > 0 && (
          <li>
            <button type="button" class="show-more" onClick={() => setLimit(limit + 4 * PAGE_SIZE)}>
              Show more of {hiddenCount.toLocaleString()}
            </button>
          </li>
        )}
      </ul>
    </section>
  );
}

function Filter({ name, options }: { name: 'type' | 'priority'; options: readonly string[] }): VNode {
  return (
    <select
      aria-label={`Filter by ${name}`}
      value={useStore(filters)[name]}
      onChange={(event) => filters.set({ ...filters.get(), [name]: event.currentTarget.value })}
    >
      <option value="">Any {name}</option>
      {options.map((option) => (
        <option key={option} value={option}>
          {toLabel(option)}
        </option>
      ))}
    </select>
  );
}

export function Skeleton(): VNode {
  return (
    <div class="columns loading" role="status" aria-label="Loading">
      {COLUMNS.map((column) => (
        <div key={column} class="column skeleton" />
      ))}
    </div>
  );
}

function EmptyBoard({ tracker }: { tracker: string | null }): VNode {
  return (
    <EmptyState icon={Kanban} title="No tickets yet">
      <p>Nothing is open in the {tracker} tracker. Write a ticket, or talk an idea through first.</p>
      <div class="row">
        <button type="button" class="primary" onClick={() => openPanel.set('new')}>
          Write a ticket
        </button>
        <button type="button" onClick={() => assistantOpen.set(true)}>
          Ask the assistant
        </button>
      </div>
    </EmptyState>
  );
}

export function Board({ workspace: { id, cards, summary } }: WorkspaceProps): VNode {
  const { query, type, priority } = useStore(filters);
  const isReloading = useStore(pendingRequests).includes('listing');
  const columns = useMediaQuery('(max-width: 820px)') ? STACKED_COLUMNS : COLUMNS;
  // Sorted before filtering, so that a keystroke does not sort again.
  const sortedCards = useMemo(() => COLUMNS.flatMap((column) => sortColumn(cards, column)), [cards]);
  if (cards.length === 0) return summary.listed ? <EmptyBoard tracker={summary.tracker} /> : <Skeleton />;
  const matchingCards = searchCards(sortedCards, query).filter(
    (card) => (!type || card.type === type) && (!priority || card.priority === priority),
  );
  return (
    <>
      <search class="toolbar">
        <label class="search">
          <Search />
          <input
            type="search"
            dir="auto"
            aria-label="Search"
            placeholder="Search tickets"
            value={query}
            onInput={(event) => filters.set({ ...filters.get(), query: event.currentTarget.value })}
          />
        </label>
        <Filter name="type" options={TICKET_TYPES} />
        <Filter name="priority" options={PRIORITIES} />
        <span class="muted ticket-count">
          {matchingCards.length < cards.length && `${matchingCards.length} of `}
          {formatCount(cards.length, 'ticket')} · {summary.tracker} tracker
        </span>
        <IconButton
          icon={RefreshCw}
          label="Read the tracker again"
          disabled={isReloading}
          onClick={() => runRequest('listing', () => postJson(getWorkspacePath(id, 'listing')))}
        />
        <span class="visually-hidden" aria-live="polite">
          {(query || type || priority) && formatCount(matchingCards.length, 'result')}
        </span>
      </search>
      {matchingCards.length === 0 ? (
        <EmptyState icon={Search} title="No ticket matches">
          <p>Search looks at ids, titles, labels and goals.</p>
        </EmptyState>
      ) : (
        <div class="columns">
          {columns.map((column) => (
            <BoardColumn
              key={column}
              workspace={id}
              column={column}
              cards={matchingCards.filter((card) => card.column === column)}
            />
          ))}
        </div>
      )}
    </>
  );
}
