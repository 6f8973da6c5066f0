import { ListChecks } from 'lucide-preact';
import type { VNode } from 'preact';
import type { Card } from '../../../domain/board/card.js';
import { type CardAction, findActionLabel, getCardActions } from '../../../domain/board/card-actions.js';
import { ACTION_LABELS, pendingRequests, performCardAction } from '../state/commands.js';
import { useStore } from '../state/store.js';
import { ACTION_ICONS } from './card-elements.js';

interface ActionButtonsProps {
  workspace: string;
  card: Card;
  /** The run is ready, but another must merge first. */
  isWaiting?: boolean;
}

/** The action to emphasize: none if the run has a question to answer, or a verdict that needs reading first. */
function findPrimaryAction(card: Card): CardAction | undefined {
  if (card.flag === 'asks' || card.flag === 'needs_attention' || card.flag === 'draft') return undefined;
  return getCardActions(card).find((action) => action !== 'pause' && action !== 'cancel');
}

export function ActionButtons({ workspace, card, isWaiting = false }: ActionButtonsProps): VNode {
  const busy = useStore(pendingRequests).includes(card.id);
  const actions = getCardActions(card);
  const primaryAction = isWaiting ? undefined : findPrimaryAction(card);
  return (
    <>
      {actions.map((action) => {
        const Icon = ACTION_ICONS[action];
        // A disabled button would lose the focus. `runRequest` ignores a click while busy.
        return (
          <button
            key={action}
            type="button"
            class={action === primaryAction ? 'primary' : ''}
            aria-disabled={busy}
            onClick={() => performCardAction(workspace, card, action)}
          >
            <Icon />
            {findActionLabel(card, action) ?? ACTION_LABELS[action].label}
          </button>
        );
      })}
      {actions.includes('queue') && (
        <button type="button" aria-disabled={busy} onClick={() => performCardAction(workspace, card, 'queue', true)}>
          <ListChecks />
          Plan only
        </button>
      )}
    </>
  );
}
