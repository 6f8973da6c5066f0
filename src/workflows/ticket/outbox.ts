import { condition } from '@temporalio/workflow';
import { type Run, WRITE_BATCH_SIZE } from '../../domain/run/state.js';
import type { TrackerWriteResult } from '../../domain/run/step-results.js';
import { callActivity, describeActivityFailure } from '../call-activity.js';
import { sleepUntil } from '../timers.js';
import type { WorkflowContext } from './context.js';

async function sendBatch({ tracker, ticket, pendingWrites }: Run): Promise<TrackerWriteResult> {
  const writes = pendingWrites.slice(0, WRITE_BATCH_SIZE);
  const labels = writes.map(({ write }) => (write.kind === 'move' ? write.event : write.kind));
  const input = { tracker, ticket: { id: ticket.id, key: ticket.key }, writes };
  try {
    return await callActivity('sendTrackerWrites', `Tell the tracker: ${labels.join(', ')}`, input);
  } catch (error) {
    const failure = { errorKind: 'outage' as const, reason: describeActivityFailure(error), retryAt: null };
    return { settledCount: 0, warnings: [], failure };
  }
}

/** Sends the pending tracker writes in order, in parallel with the run's steps. */
export async function sendOutbox(context: WorkflowContext, isStopping: () => boolean): Promise<void> {
  const getRetryAt = (): string | null =>
    context.run.outbox.kind === 'backingOff' ? context.run.outbox.failure.retryAt : null;
  for (;;) {
    await condition(() => isStopping() || context.run.pendingWrites.length > 0);
    const retryAt = getRetryAt();
    // The reducer moves `retryAt` only to request an immediate retry.
    if (retryAt && !isStopping()) await sleepUntil(retryAt, () => isStopping() || getRetryAt() !== retryAt);
    if (isStopping()) return;
    context.dispatch({ kind: 'outboxSendStarted' });
    context.dispatch({ kind: 'outboxSendEnded', result: await sendBatch(context.run) });
  }
}
