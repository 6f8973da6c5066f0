import { ApplicationFailure } from '@temporalio/common';
import type { TemporalClient } from '../connection.js';

/**
 * Fails the workflow's activities that started before `workerStartTime`, so that they are retried without waiting for
 * the heartbeat timeout. Failing a live activity is harmless, because its retry adopts the running work.
 */
export async function failOrphanedActivities(
  { client, withTimeout }: TemporalClient,
  workflowId: string,
  workerStartTime: number,
): Promise<void> {
  await withTimeout(5000, async () => {
    const { runId, raw } = await client.workflow.getHandle(workflowId).describe();
    const failure = ApplicationFailure.create({ message: 'The worker died.', type: 'WorkerShutdown' });
    // A stack trace would write local paths to the history.
    failure.stack = '';
    const requests = (raw.pendingActivities ?? []).map(({ activityId, lastStartedTime: startTime }) => {
      const orphaned = startTime && Number(startTime.seconds) * 1000 + Number(startTime.nanos) / 1e6 < workerStartTime;
      return activityId && orphaned && client.activity.fail({ workflowId, runId, activityId }, failure);
    });
    await Promise.all(requests);
  });
}
