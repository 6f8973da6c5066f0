import { existsSync } from 'node:fs';
import { writeMarker } from '../../adapters/storage/markers.js';
import { readDispatcherState, readRunViews, readSnapshot, writeDispatcherState } from '../../adapters/storage/runs.js';
import { readIdentity, type Workspace } from '../../adapters/storage/workspace.js';
import { isRunOpen, isRunPaused } from '../../domain/run/selectors.js';
import { isClosed } from '../../domain/run/view.js';
import { waitUntil } from '../../engine/process/daemon.js';
import { getWorkerFiles, isProcessAlive } from '../../engine/process/process-files.js';
import { stopWorker } from '../../engine/process/worker-process.js';

/** After this, the worker is stopped anyway, and the next one pauses the remaining runs before it does any work. */
const PAUSE_TIMEOUT_MS = 10_000;

function areRunsPaused(workspace: Workspace, tickets: string[]): boolean {
  return tickets.every((ticket) => {
    const run = readSnapshot(workspace, ticket);
    if (!run || !isRunOpen(run)) return true;
    return !run.activeStep && (isRunPaused(run) || Boolean(run.membership?.targetMilestone));
  });
}

/** Makes a clone spend nothing: turns off its picking, pauses its runs, and stops its worker. Other hosts continue. */
export async function suspendWorkspace(workspace: Workspace): Promise<void> {
  const identity = readIdentity(workspace);
  if (!identity || !existsSync(workspace.dir)) return;
  writeMarker(workspace, 'picking-stopped');
  writeMarker(workspace, 'suspended');
  const tickets = readRunViews(workspace)
    .filter((run) => !isClosed(run) && run.host === identity.host)
    .map(({ ticket }) => ticket);
  await waitUntil(
    () => !isProcessAlive(getWorkerFiles(workspace.dir)) || areRunsPaused(workspace, tickets),
    PAUSE_TIMEOUT_MS,
  );
  await stopWorker(workspace.dir);
  const dispatcher = readDispatcherState(workspace);
  if (dispatcher) writeDispatcherState(workspace, { ...dispatcher, watch: null, drain: null, pause: null });
}
