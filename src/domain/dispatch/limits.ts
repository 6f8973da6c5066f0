import type { KnownRun } from '../run/create.js';
import { findApprovalDecision } from '../run/plan-approval.js';
import { isHalted, isWorking } from '../run/view.js';
import { formatCount } from '../text.js';

/** More tickets run than there are agent slots, because a ticket uses none while it is checked or pushed. */
export const TICKETS_PER_SLOT = 1.5;

export interface Workload {
  working: number;
  inReview: number;
  /** Runs whose plan awaits approval. Without them in the limit, `watch` would plan the whole backlog. */
  awaitingApproval: number;
  /** Null while the day's spending is below the cap. */
  dayCapReason: string | null;
}

export interface PickingLimits {
  concurrency: number;
  openPullRequests: number;
}

export function measureWorkload(runs: KnownRun[], dayCapReason: string | null): Workload {
  return {
    working: runs.filter(isWorking).length,
    inReview: runs.filter(({ status }) => status === 'in_review').length,
    awaitingApproval: runs.filter(isHalted).filter(({ decisions = [] }) => findApprovalDecision({ decisions })).length,
    dayCapReason,
  };
}

const countPullRequests = ({ working, inReview, awaitingApproval }: Workload): number =>
  working + inReview + awaitingApproval;

/** The limit that prevents picking more tickets, or null if none does. */
export function describeReachedLimit(workload: Workload, limits: PickingLimits): string | null {
  const { awaitingApproval, dayCapReason } = workload;
  if (dayCapReason) return dayCapReason;
  const count = countPullRequests(workload);
  if (count < limits.openPullRequests) return null;
  return awaitingApproval === 0
    ? `${count} pull requests are open or in progress, which reaches limits.openPullRequests.`
    : `${count} pull requests are open, in progress or planned, which reaches limits.openPullRequests. \`forman inbox\` lists ${formatCount(awaitingApproval, 'plan')} to approve.`;
}

/** How many more tickets can start. */
export function getAvailableCapacity(workload: Workload, limits: PickingLimits): number {
  const freeSlots = Math.floor(limits.concurrency * TICKETS_PER_SLOT) - workload.working;
  return Math.max(0, Math.min(freeSlots, limits.openPullRequests - countPullRequests(workload)));
}
