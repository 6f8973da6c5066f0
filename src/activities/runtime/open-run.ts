import type { Run } from '../../domain/run/state.js';
import type { WorkerContext } from './worker-context.js';

/** Returns the latest state that the run's workflow has published. It can be newer than an activity's input. */
export function findOpenRun(worker: WorkerContext, { ticket, key }: { ticket: string; key: string }): Run | undefined {
  const run = worker.openRuns.get(ticket);
  return run?.key === key ? run : undefined;
}
