import type { WorkerContext } from '../activities/runtime/worker-context.js';
import { readPlanState } from '../adapters/storage/plans.js';
import { projectPlan } from '../adapters/storage/project-plan.js';
import { getPlanStatus } from '../domain/plan/selectors.js';
import type { PlanState } from '../domain/plan/state.js';
import { notifyUser } from './notify.js';
import { startPlanTrackerSync } from './plan-tracker-sync.js';
import { createRetryingWriter } from './retrying-writer.js';

/** Writes are delayed by this long, which keeps them off the critical path between tickets. */
const WRITE_DELAY_MS = 150;

export interface PlanProjection {
  updatePlan(plan: PlanState): void;
  flush(): void;
}

/** Writes plan states, after `flushRuns` has written their runs' states, and notifies the user of new decisions. */
export function createPlanProjection(worker: WorkerContext, flushRuns: () => void): PlanProjection {
  const pending = new Map<string, PlanState>();
  const tryWrite = createRetryingWriter(worker.warn);
  const syncTracker = startPlanTrackerSync(worker);
  let timer: NodeJS.Timeout | undefined;

  function writePlan(plan: PlanState): void {
    const previous = readPlanState(worker.workspace, plan.slug);
    if (JSON.stringify(previous) !== JSON.stringify(plan) && projectPlan(worker.workspace, plan, previous))
      syncTracker(plan.slug);
    for (const decision of plan.decisions)
      if (!previous?.decisions.some(({ id }) => id === decision.id)) notifyUser(worker, decision).catch(worker.warn);
  }

  function flush(): void {
    clearTimeout(timer);
    timer = undefined;
    flushRuns();
    for (const plan of pending.values()) tryWrite(plan.slug, () => writePlan(plan));
    pending.clear();
  }

  return {
    flush,
    updatePlan(plan) {
      pending.set(plan.slug, plan);
      if (getPlanStatus(plan) === 'in_progress') timer ??= setTimeout(flush, WRITE_DELAY_MS);
      else setImmediate(flush);
    },
  };
}
