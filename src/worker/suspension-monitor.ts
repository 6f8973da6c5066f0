import type { WorkerContext } from '../activities/runtime/worker-context.js';
import { hasMarker } from '../adapters/storage/markers.js';
import { getRunWorkflowId } from '../domain/run/identifiers.js';
import { isRunOpen, isRunPaused } from '../domain/run/selectors.js';
import type { Run } from '../domain/run/state.js';
import type { TemporalClient } from '../engine/connection.js';
import { ignoreWorkflowNotFound } from '../engine/workflows/lookup.js';
import { pauseSignal } from '../workflows/messages.js';

const CHECK_INTERVAL_MS = 250;

/** A plan's tickets are paused through their milestone, so that resuming the milestone resumes them. */
const needsPause = (run: Run): boolean => isRunOpen(run) && !isRunPaused(run) && !run.membership?.targetMilestone;

/**
 * Pauses every open run while the workspace is suspended, including a milestone that its plan starts later. Resolves once
 * the current runs have been signalled, so that a `resume` that started this worker arrives after the pause.
 */
export function startSuspensionMonitor(worker: WorkerContext, { client, withTimeout }: TemporalClient): Promise<void> {
  /** A second signal could arrive after a `resume`. */
  const signalledKeys = new Set<string>();

  async function pauseRun({ repo, ticket, key }: Run): Promise<void> {
    const handle = client.workflow.getHandle(getRunWorkflowId(repo, ticket.id));
    await withTimeout(10_000, () => handle.signal(pauseSignal)).catch(ignoreWorkflowNotFound);
    signalledKeys.add(key);
  }

  async function checkSuspension(): Promise<void> {
    if (hasMarker(worker.workspace, 'suspended')) {
      const runs = [...worker.openRuns.values()].filter((run) => needsPause(run) && !signalledKeys.has(run.key));
      await Promise.all(runs.map((run) => pauseRun(run).catch(worker.warn)));
    } else signalledKeys.clear();
    setTimeout(checkSuspension, CHECK_INTERVAL_MS).unref();
  }
  return checkSuspension();
}
