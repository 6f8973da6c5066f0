import type { BoardSnapshot } from '../../../client/board/feed-registry.js';
import type { Card, Column } from '../../../domain/board/card.js';
import { getLastFocusedTicket } from './focus.js';
import { boardSnapshot } from './live-updates.js';
import { createStore } from './store.js';

/** The text of the live region that screen readers announce. */
export const announcement = createStore('');

/** Moves between the working columns are too frequent to announce, except for the focused card. */
const ANNOUNCED_COLUMNS: readonly Column[] = ['blocked', 'review', 'done'];
const MAX_LISTED_MOVES = 3;
const CLEAR_DELAY_MS = 5000;

function findMovedCards(before: BoardSnapshot, after: BoardSnapshot): Card[] {
  return after.workspaces.flatMap(({ id, cards }) => {
    const previousCards = before.workspaces.find((workspace) => workspace.id === id)?.cards ?? [];
    const previousColumns = new Map(previousCards.map((card) => [card.id, card.column]));
    return cards.filter((card) => (previousColumns.get(card.id) ?? card.column) !== card.column);
  });
}

export function announceCardMoves(): void {
  let previous = boardSnapshot.get();
  let timer: ReturnType<typeof setTimeout> | undefined;
  boardSnapshot.subscribe(() => {
    const current = boardSnapshot.get();
    const moves = (previous && current ? findMovedCards(previous, current) : [])
      .filter(({ id, column }) => ANNOUNCED_COLUMNS.includes(column) || id === getLastFocusedTicket())
      .map(({ id, column }) => `${id} moved to ${column}.`);
    previous = current;
    if (moves.length === 0) return;
    announcement.set(moves.length > MAX_LISTED_MOVES ? `${moves.length} tickets moved.` : moves.join(' '));
    clearTimeout(timer);
    timer = setTimeout(() => announcement.set(''), CLEAR_DELAY_MS);
  });
}
