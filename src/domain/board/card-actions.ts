import { PLAN_LABEL } from '../plan/plan.js';
import type { ResumeEffect } from '../run/actions.js';
import { hasLabel } from '../ticket/ticket.js';
import type { Card, Column } from './card.js';

/** In display order. `resume` replaces `pause` at the same position, so that a repeated click cannot land on `approve`. */
export const CARD_ACTIONS = ['queue', 'resume', 'pause', 'approve', 'cancel'] as const;
export type CardAction = (typeof CARD_ACTIONS)[number];

const UNAVAILABLE_REASONS: Record<Exclude<CardAction, 'queue'>, string> = {
  resume: 'cannot be resumed; its page says what it needs',
  pause: 'is already paused',
  approve: 'is not in review, so it cannot be approved',
  cancel: 'has no run to cancel',
};

/** Returns the reason why `action` is not valid for `card`, or null if it is valid. */
export function getActionRefusal(card: Card, action: CardAction): string | null {
  const { id, column, open, after, actions } = card;
  if (column === 'done')
    return card.flag === 'cancelled'
      ? `${id} is cancelled. Reopen it in the tracker to start it again.`
      : `${id} is finished. File a new ticket for more work.`;
  if (action === 'queue') {
    if (open) return `${id} has already started.`;
    if (hasLabel(card, PLAN_LABEL)) return `${id} belongs to a plan, which starts it when its turn comes.`;
    if (column === 'review') return `${id} is already in review in the tracker.`;
    return after.length > 0 ? `${id} waits for ${after.join(', ')}, which must be finished first.` : null;
  }
  if (!open) return `${id} has no run here to ${action}.${column === 'review' ? '' : ' Queue it first.'}`;
  if (actions.includes(action)) return null;
  return `${id} ${actions.length === 0 ? 'is ending' : UNAVAILABLE_REASONS[action]}.`;
}

const RESUME_LABELS: Record<ResumeEffect, string> = { continue: 'Resume', recheck: 'Check again', retry: 'Retry now' };

/** The label of `action` on `card`, if it differs from the action's usual label. */
export const findActionLabel = ({ resumeEffect }: Card, action: CardAction): string | undefined =>
  action === 'resume' && resumeEffect ? RESUME_LABELS[resumeEffect] : undefined;

export const getCardActions = (card: Card): CardAction[] =>
  CARD_ACTIONS.filter((action) => getActionRefusal(card, action) === null);

/** Returns the action for dropping `card` on `targetColumn`, or the reason why the drop is refused. */
export function resolveCardDrop(card: Card, targetColumn: Column): { action: CardAction } | { refusal: string } {
  const { id, column, open } = card;
  const resolveAction = (action: CardAction): ReturnType<typeof resolveCardDrop> => {
    const refusal = getActionRefusal(card, action);
    return refusal ? { refusal } : { action };
  };
  if (targetColumn === 'done' || column === 'done') return resolveAction('approve');
  if (targetColumn === 'blocked') return resolveAction('pause');
  if (targetColumn === 'review') return { refusal: `${id} reaches review only after its checks have run.` };
  if (targetColumn === 'todo') {
    const remedy = open ? 'Cancel its run to put it back; its branch is kept.' : 'The tracker or picking put it there.';
    return { refusal: `${id} cannot be moved back. ${remedy}` };
  }
  if (!open) return resolveAction('queue');
  if (column === 'blocked') return resolveAction('resume');
  if (column === 'review') return { refusal: `To send ${id} back, open it and say what should change.` };
  return { refusal: `${id} moves through these stages by itself.` };
}
