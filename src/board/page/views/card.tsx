import { Clock } from 'lucide-preact';
import type { VNode } from 'preact';
import { memo } from 'preact/compat';
import { useRef } from 'preact/hooks';
import type { Card } from '../../../domain/board/card.js';
import { CARD_ACTIONS, findActionLabel, getCardActions } from '../../../domain/board/card-actions.js';
import { formatUsd } from '../../../domain/text.js';
import { ACTION_ICONS, Chips, Progress } from '../components/card-elements.js';
import { capitalizeSentence, IconButton, InlineText } from '../components/primitives.js';
import { ACTION_LABELS, performCardAction } from '../state/commands.js';
import { navigate } from '../state/route.js';
import { isShortcutKey, isUnmodifiedKey } from '../state/shortcuts.js';
import { createStore } from '../state/store.js';

export const draggedCard = createStore<Card | null>(null);

function findAdjacentCard(card: Element, key: string): Element | null | undefined {
  if (key === 'ArrowUp') return card.previousElementSibling;
  if (key === 'ArrowDown') return card.nextElementSibling;
  const lists = [...document.querySelectorAll('.cards:has(.card)')];
  const columnIndex = lists.findIndex((list) => list.contains(card));
  const rowIndex = [...(lists[columnIndex]?.children ?? [])].indexOf(card);
  const adjacentCards = [...(lists[columnIndex + (key === 'ArrowLeft' ? -1 : 1)]?.querySelectorAll('.card') ?? [])];
  return adjacentCards[rowIndex] ?? adjacentCards.at(-1);
}

function CardContent({ workspace, card, busy }: { workspace: string; card: Card; busy: boolean }): VNode {
  const { id, title, tasks, costUsd, waitsFor, activity } = card;
  const idLabel = `card-${id}`;
  const element = useRef<HTMLLIElement>(null);

  function onKeyDown(event: KeyboardEvent): void {
    const action = isShortcutKey(event) && CARD_ACTIONS.find((candidate) => ACTION_LABELS[candidate].key === event.key);
    if (!isUnmodifiedKey(event) || !element.current || !(action || event.key.startsWith('Arrow'))) return;
    event.preventDefault();
    if (action) performCardAction(workspace, card, action);
    else findAdjacentCard(element.current, event.key)?.querySelector<HTMLElement>('.card-title')?.focus();
  }

  return (
    <li
      ref={element}
      class="card"
      data-ticket={id}
      aria-busy={busy}
      draggable
      onKeyDown={onKeyDown}
      onDragStart={(event) => {
        event.dataTransfer?.setData('text/plain', id);
        draggedCard.set(card);
      }}
      onDragEnd={() => draggedCard.set(null)}
    >
      <div class="card-top">
        <span id={idLabel} class="id">
          {id}
        </span>
        {costUsd > 0 && <span class="cost">{formatUsd(costUsd, card.costEstimated)}</span>}
        {getCardActions(card)
          .filter((action) => action !== 'cancel')
          .map((action) => (
            <IconButton
              key={action}
              icon={ACTION_ICONS[action]}
              label={`${findActionLabel(card, action) ?? ACTION_LABELS[action].label} ${id}`}
              onClick={() => performCardAction(workspace, card, action)}
            />
          ))}
      </div>
      <button
        type="button"
        class="card-title"
        dir="auto"
        aria-describedby={idLabel}
        onClick={() => navigate({ ticket: id })}
      >
        <span class="clamp">{title}</span>
      </button>
      <Chips card={card} />
      {tasks.length > 0 && <Progress statuses={tasks} />}
      {waitsFor && (
        <p class="wait-reason">
          <Clock />
          <span class="clamp" dir="auto">
            <InlineText text={capitalizeSentence(waitsFor)} />
          </span>
        </p>
      )}
      {activity && (
        <p class="latest-activity" dir="auto">
          {activity}
        </p>
      )}
    </li>
  );
}

export const TicketCard = memo(CardContent);
