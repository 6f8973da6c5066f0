import { existsSync } from 'node:fs';
import type { WorkerContext } from '../activities/runtime/worker-context.js';
import { syncPlanOutcomes } from '../adapters/storage/plan-files/sync-outcomes.js';
import { getUnsyncedMarkerPath, readPlanStates } from '../adapters/storage/plans.js';

const RETRY_DELAY_MS = { initial: 1000, max: 300_000 };

/**
 * Returns a function that sends the outcomes of a plan's tickets to the tracker, and retries until it succeeds. This is
 * not part of the plan's workflow, which must end for the plan to be restarted, however long the tracker is down.
 */
export function startPlanTrackerSync(
  worker: Pick<WorkerContext, 'workspace' | 'getConfig' | 'getTracker' | 'warn'>,
): (slug: string) => void {
  const { workspace } = worker;
  const retryTimers = new Map<string, NodeJS.Timeout>();

  async function syncPlan(slug: string, retryDelayMs: number): Promise<void> {
    try {
      const config = worker.getConfig();
      const location = { workspace, settings: config.settings };
      const warnings = await syncPlanOutcomes(location, slug, (kind) => worker.getTracker(kind, config));
      for (const warning of warnings) worker.warn(warning);
    } catch (error) {
      worker.warn(error);
      const nextDelayMs = Math.min(retryDelayMs * 2, RETRY_DELAY_MS.max);
      clearTimeout(retryTimers.get(slug));
      retryTimers.set(slug, setTimeout(syncPlan, retryDelayMs, slug, nextDelayMs).unref());
    }
  }

  const requestSync = (slug: string): void => void syncPlan(slug, RETRY_DELAY_MS.initial);
  for (const { slug } of readPlanStates(workspace))
    if (existsSync(getUnsyncedMarkerPath(workspace, slug))) requestSync(slug);
  return requestSync;
}
