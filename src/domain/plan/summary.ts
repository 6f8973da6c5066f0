import { formatCount } from '../text.js';
import type { PlanProgress } from './item-status.js';
import type { PlanView } from './view-types.js';

/** A plan's view without its lists, for listings of several plans. */
export type PlanSummary = Omit<PlanView, 'milestones' | 'tickets' | 'criticalPath' | 'decisions' | 'faults' | 'notes'>;

export function toPlanSummary(view: PlanView): PlanSummary {
  const { milestones, tickets, criticalPath, decisions, faults, notes, ...summary } = view;
  return summary;
}

/** For example "2/5 tickets, 3 cancelled, 1 dropped". A dropped ticket is not part of the total. */
export function formatProgress({ total, done, cancelled, dropped }: PlanProgress): string {
  const parts = [
    `${done}/${formatCount(total - dropped, 'ticket')}`,
    cancelled > 0 && `${cancelled} cancelled`,
    dropped > 0 && `${dropped} dropped`,
  ];
  return parts.filter(Boolean).join(', ');
}
