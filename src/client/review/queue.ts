import { readPlanStates } from '../../adapters/storage/plans.js';
import { buildReviewQueue, type ReviewQueue } from '../../domain/review/queue.js';
import type { ClientContext } from '../context.js';
import { getStatus } from '../runs/status.js';

/** Reads only files, so it works while the engine is stopped. */
export async function loadReviewQueue(context: ClientContext): Promise<ReviewQueue> {
  const { tickets } = await getStatus(context);
  const milestoneOrders = readPlanStates(context.workspace).map(({ milestones }) =>
    milestones.filter(({ removed }) => !removed).map(({ run }) => run),
  );
  return buildReviewQueue(tickets, milestoneOrders);
}
