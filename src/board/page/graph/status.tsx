import {
  Ban,
  Circle,
  CircleAlert,
  CircleCheck,
  CircleMinus,
  CirclePlay,
  CircleX,
  Eye,
  type LucideIcon,
} from 'lucide-preact';
import type { VNode } from 'preact';
import type { GraphItem, GraphStatus } from './model.js';

const STATUS_ICONS: Record<GraphStatus, LucideIcon> = {
  todo: Circle,
  pending: Circle,
  in_progress: CirclePlay,
  blocked: CircleAlert,
  failed: CircleX,
  in_review: Eye,
  done: CircleCheck,
  dropped: CircleMinus,
  cancelled: Ban,
};

export function ItemStatusLabel({ status, statusLabel }: Pick<GraphItem, 'status' | 'statusLabel'>): VNode {
  const Icon = STATUS_ICONS[status];
  return (
    <span class={`item-status is-${status}`}>
      <Icon aria-hidden="true" />
      {statusLabel}
    </span>
  );
}
