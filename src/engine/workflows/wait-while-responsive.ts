import { setTimeout as sleep } from 'node:timers/promises';
import type { TemporalClient } from '../connection.js';

const POLL_INTERVAL_MS = 50;
/** A crash of the worker causes a second attempt of a workflow task, but rarely a third. */
const MAX_TASK_ATTEMPTS = 2;
const TASK_TIMEOUT_MS = 6000;
/** For an activity that ignores its cancellation. */
const ACTIVITY_TIMEOUT_MS = 15_000;

/**
 * Waits until a workflow has completed, or is idle with `isSettled` true, and returns true. Returns false if its
 * workflow task keeps failing, if it makes no progress, or if it has ended in any other way.
 */
export async function waitWhileResponsive(
  { client, withTimeout }: TemporalClient,
  workflowId: string,
  isSettled: () => boolean,
): Promise<boolean> {
  let progress = { historyLength: -1, since: 0 };
  for (;;) {
    const { status, historyLength, raw } = await withTimeout(10_000, () =>
      client.workflow.getHandle(workflowId).describe(),
    );
    if (status.name !== 'RUNNING' && status.name !== 'CONTINUED_AS_NEW') return status.name === 'COMPLETED';
    if (historyLength !== progress.historyLength) progress = { historyLength, since: performance.now() };
    const elapsedMs = performance.now() - progress.since;
    const task = raw.pendingWorkflowTask;
    if (!task && isSettled()) return true;
    if ((task?.attempt ?? 1) > MAX_TASK_ATTEMPTS || elapsedMs > (task ? TASK_TIMEOUT_MS : ACTIVITY_TIMEOUT_MS))
      return false;
    await sleep(POLL_INTERVAL_MS);
  }
}
