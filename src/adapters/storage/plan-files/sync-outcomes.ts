import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { PLAN_FILE } from '../../../domain/plan/plan.js';
import { getOutcomeEvent } from '../../../domain/plan/tracker-event.js';
import { trackerKindSchema } from '../../../domain/schemas/common.js';
import type { TrackerKind } from '../../../domain/ticket/ticket.js';
import type { Tracker } from '../../tracker/tracker.js';
import { withTrackerLock } from '../../tracker/tracker-lock.js';
import { removeDurably } from '../backup/durable-files.js';
import { getUnsyncedMarkerPath, readPlanState } from '../plans.js';
import type { Workspace } from '../workspace.js';
import { readCurrentPlan } from './current-plan.js';
import {
  applyRecordedMoves,
  type PlanMirror,
  readMirror,
  readMirrorRecord,
  writeMirror,
  writeMirrorRecord,
} from './mirror.js';
import { moveMirroredTicket } from './move-ticket.js';
import { getPlanDirectory, type PlanStorageContext } from './plan-location.js';

type SyncLocation = PlanStorageContext & { workspace: Workspace };

/** Serializes the writers of a plan's mirror, each of which holds it in memory between tracker requests. */
function withMirrorLock<T>(workspace: Workspace, slug: string, action: () => Promise<T>): Promise<T> {
  return withTrackerLock(workspace, `mirror-${slug}`, action);
}

function readCurrentMirror(location: SyncLocation, slug: string): PlanMirror | null {
  const directory = getPlanDirectory(location, slug);
  const [mirror, record] = [readMirror(directory), readMirrorRecord(location.workspace, slug)];
  if (mirror) return applyRecordedMoves(mirror, record);
  // The checkout may be on a branch without the plan. If only `mirror.json` is missing, the user has deleted it.
  return existsSync(join(directory, PLAN_FILE)) ? null : record;
}

/** Runs `sync`, a push or pull that the user asked for, once `mirror.json` has the moves of `syncPlanOutcomes`. */
export function withCurrentMirrorFile<T extends { mirror: PlanMirror }>(
  location: SyncLocation,
  slug: string,
  sync: () => Promise<T>,
): Promise<T> {
  return withMirrorLock(location.workspace, slug, async () => {
    const mirror = readCurrentMirror(location, slug);
    if (mirror) writeMirror(getPlanDirectory(location, slug), mirror);
    const result = await sync();
    writeMirrorRecord(location.workspace, slug, result.mirror);
    return result;
  });
}

/**
 * Moves the tracker tickets of a goal or a mirrored plan that have finished, were cancelled, or were restarted. Sends
 * only changes, and returns the tracker's warnings. If it throws, the plan stays marked as unsynced. It runs in the
 * background, so it writes only forman's records, and never the plan's directory.
 */
export function syncPlanOutcomes(
  location: SyncLocation,
  slug: string,
  getTracker: (kind: TrackerKind) => Promise<Tracker>,
): Promise<string[]> {
  const { workspace } = location;
  return withMirrorLock(workspace, slug, async () => {
    const [state, mirror] = [readPlanState(workspace, slug), readCurrentMirror(location, slug)];
    if (mirror) writeMirrorRecord(workspace, slug, mirror);
    const warnings: string[] = [];
    for (const ticket of state && mirror ? readCurrentPlan(location, slug, state).plan.tickets : []) {
      const mirrored = mirror?.tickets[ticket.id];
      const event = mirrored && getOutcomeEvent(state, ticket, mirrored.event);
      if (!mirror || !mirrored || !event) continue;
      const tracker = await getTracker(trackerKindSchema.parse(mirror.tracker));
      const onMoved = (): void => writeMirrorRecord(workspace, slug, mirror);
      warnings.push(...(await moveMirroredTicket(tracker, { mirror, id: ticket.id, mirrored, event, onMoved })));
    }
    // A state that was written during the requests has its own sync, for which the marker must remain.
    const latest = readPlanState(workspace, slug);
    if (latest?.key === state?.key && latest?.revision === state?.revision)
      removeDurably(workspace, getUnsyncedMarkerPath(workspace, slug));
    return warnings;
  });
}
