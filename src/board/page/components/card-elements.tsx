import { Ban, Check, type LucideIcon, Pause, Play, RotateCcw, Target, Zap } from 'lucide-preact';
import type { VNode } from 'preact';
import type { Card } from '../../../domain/board/card.js';
import type { CardAction } from '../../../domain/board/card-actions.js';
import { VERDICT_LABELS } from '../../../domain/verification/verdict.js';
import { buildHref } from '../state/route.js';
import { toLabel } from './primitives.js';

export const ACTION_ICONS: Record<CardAction, LucideIcon> = {
  queue: Play,
  resume: RotateCcw,
  approve: Check,
  pause: Pause,
  cancel: Ban,
};

export const FLAG_LABELS = {
  paused: 'Paused',
  failed: 'Failed',
  cancelled: 'Cancelled',
  asks: 'Needs you',
  ...VERDICT_LABELS,
};

export function Chips({
  card,
}: {
  card: Pick<Card, 'type' | 'priority'> & Partial<Pick<Card, 'flag' | 'parent'>>;
}): VNode {
  const { type, priority, flag, parent } = card;
  return (
    <div class="chips">
      {flag && <span class={`chip ${flag}`}>{FLAG_LABELS[flag]}</span>}
      {priority !== 'none' && <span class={`chip ${priority}`}>{toLabel(priority)}</span>}
      <span class="chip">
        {type === 'quick' && <Zap />}
        {type === 'goal' && <Target />}
        {toLabel(type)}
      </span>
      {parent && (
        <a class="chip parent" href={buildHref({ view: 'plans', plan: parent.slug, ticket: '' })} title={parent.title}>
          <Target />
          <span dir="auto">{parent.title}</span>
        </a>
      )}
    </div>
  );
}

export function Progress({ statuses }: { statuses: string[] }): VNode {
  const done = statuses.filter((status) => status === 'done').length;
  return (
    <div class="progress" role="img" aria-label={`${done} of ${statuses.length} done`}>
      <span class={statuses.length > 20 ? 'dense' : ''}>
        {statuses.map((status) => (
          <i class={`is-${status}`} />
        ))}
      </span>
      {done}/{statuses.length}
    </div>
  );
}
