import { cacheBacklogListing, fetchBacklogListing } from '../../adapters/storage/backlog-listing.js';
import { clearMarker, writeMarker } from '../../adapters/storage/markers.js';
import { readDispatcherState, writeDispatcherState } from '../../adapters/storage/runs.js';
import { type Identity, initializeWorkspace } from '../../adapters/storage/workspace.js';
import { createDispatcherState, type PickingCommand } from '../../domain/dispatch/state.js';
import { redactJson } from '../../domain/secrets.js';
import type { TrackerKind } from '../../domain/ticket/ticket.js';
import type { StateCursor } from '../../domain/versioned-state.js';
import type { TemporalClient } from '../../engine/connection.js';
import { getWorkerFiles, isProcessAlive } from '../../engine/process/process-files.js';
import { getExternalTarget, getWorkflowUrl } from '../../engine/target.js';
import {
  getDispatcherStartOptions,
  listPeerDispatchers,
  signalDispatcher,
} from '../../engine/workflows/dispatchers.js';
import { pickSignal, setPickingUpdate } from '../../workflows/messages.js';
import { sendUpdateWithStart } from '../send-update.js';
import { type ClientSession, runPreflightChecks } from '../session.js';
import { isStackingEnabled, type SelectionFlags, selectReadyTickets } from './backlog.js';

export interface SetPickingInput extends SelectionFlags {
  mode: 'watch' | 'drain';
  on: boolean;
  planOnly?: boolean;
  requestId: string;
}

export interface SetPickingResult {
  tracker: TrackerKind;
  problems: string[];
  url: string | null;
  /** Other hosts may use the same Temporal server. */
  shared: boolean;
  /** Null if the dispatcher's file is already current. */
  cursor: StateCursor | null;
}

/** Uses a signal instead of an Update, because another host's worker may be down. */
async function signalPeerDispatchers(
  temporal: TemporalClient,
  identity: Identity,
  command: PickingCommand,
): Promise<void> {
  for (const { id } of await listPeerDispatchers(temporal, identity))
    await temporal.withTimeout(10_000, () => temporal.client.workflow.getHandle(id).signal(pickSignal, command));
}

/** Stops picking without starting a worker, which would resume interrupted agent sessions and incur cost. */
async function stopWithoutWorker(
  { workspace, env, config }: ClientSession,
  mode: PickingCommand['mode'],
): Promise<void> {
  const identity = await initializeWorkspace(workspace, env);
  const target = getExternalTarget(config.ambient);
  if (target) {
    const { createTemporalClient } = await import('../../engine/connection.js');
    const temporal = createTemporalClient(target, config.ambient);
    const command = { mode, picking: null };
    await signalDispatcher(temporal, identity, { signal: pickSignal, args: [command] });
    await signalPeerDispatchers(temporal, identity, command);
  } else writeMarker(workspace, 'picking-stopped');
  const stored = readDispatcherState(workspace) ?? createDispatcherState('', null);
  writeDispatcherState(workspace, { ...stored, watch: null, drain: null, pause: null });
}

/** Turns picking on or off, here and on every other host that serves this repository. */
export async function setPicking(session: ClientSession, input: SetPickingInput): Promise<SetPickingResult> {
  const { workspace, trackerKind: tracker } = session;
  const { mode, on, planOnly, requestId } = input;
  if (!on && !isProcessAlive(getWorkerFiles(workspace.dir))) {
    await stopWithoutWorker(session, mode);
    return { tracker, problems: [], url: null, shared: false, cursor: null };
  }
  // Report an invalid API key or a missing agent now, before unattended picking starts.
  const [listing, notice] = on
    ? await Promise.all([
        session.openTracker().then((adapter) => fetchBacklogListing(workspace, adapter)),
        runPreflightChecks(session),
      ])
    : [];
  if (notice && (mode === 'watch' || (await selectReadyTickets(session, input, listing)).ready.length > 0))
    session.reportProgress(notice);
  const { temporal, identity, target } = await session.connect();
  // Clear the stop request only after connecting, because a starting worker forwards it to the dispatcher.
  if (on) clearMarker(workspace, 'picking-stopped');
  if (listing) cacheBacklogListing(workspace, redactJson(listing, session.redact));
  const picking = on
    ? { tracker, any: input.any ?? false, stack: isStackingEnabled(session, input), ...(planOnly && { planOnly }) }
    : null;
  const cursor = await sendUpdateWithStart(
    session,
    { type: 'dispatcher', startOptions: getDispatcherStartOptions(identity, null) },
    { update: setPickingUpdate, input: { mode, picking }, requestId },
  );
  if (target.external) await signalPeerDispatchers(temporal, identity, { mode, picking });
  return {
    tracker,
    problems: listing?.backlog.problems ?? [],
    url: getWorkflowUrl(target),
    shared: target.external,
    cursor,
  };
}
