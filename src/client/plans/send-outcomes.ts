import { syncPlanOutcomes } from '../../adapters/storage/plan-files/sync-outcomes.js';
import { openTracker } from '../../adapters/tracker/index.js';
import { getErrorMessage } from '../../domain/errors.js';
import type { ClientSession } from '../session.js';

/** Brings the tracker tickets of the plan `slug` up to date. After a failure, the worker tries again. */
export async function sendPlanOutcomes(session: ClientSession, slug: string): Promise<void> {
  const { workspace, config } = session;
  const warnings = await syncPlanOutcomes({ workspace, settings: config.settings }, slug, (kind) =>
    openTracker(kind, workspace, config),
  ).catch((error) => [`The tracker has not been told yet, and forman will try again: ${getErrorMessage(error)}`]);
  for (const warning of warnings) session.reportProgress(session.redact(warning));
}
