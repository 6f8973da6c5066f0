import type { Run } from '../../domain/run/state.js';
import type { TemporalClient } from '../connection.js';
import { startRun } from './start-run.js';

/**
 * Starts a workflow that only sends the remaining writes of `run`, whose own workflow was terminated or lost. It retries
 * through a tracker outage. Does nothing if no write remains, or if the ticket has an open workflow.
 */
export async function flushClosedRun(temporal: TemporalClient, run: Run): Promise<void> {
  if (run.lifecycle.kind === 'flushingOutbox') await startRun(temporal, run, true);
}
