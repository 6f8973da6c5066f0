import type { Run } from '../../domain/run/state.js';
import { getRunStartOptions } from '../../workflows/start-options.js';
import type { TemporalClient } from '../connection.js';
import { tryStartWorkflow } from './start-workflow.js';

/**
 * Returns false if the ticket has an open run or, unless `allowRestart`, a closed one, so that no ticket is picked
 * twice automatically. `terminateExisting` atomically replaces an open run.
 */
export function startRun(
  temporal: TemporalClient,
  run: Run,
  allowRestart: boolean,
  terminateExisting = false,
): Promise<boolean> {
  const workflowIdConflictPolicy = terminateExisting ? 'TERMINATE_EXISTING' : 'FAIL';
  return tryStartWorkflow(temporal, 'ticket', { ...getRunStartOptions(run), workflowIdConflictPolicy }, allowRestart);
}
