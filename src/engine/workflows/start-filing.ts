import type { Identity } from '../../adapters/storage/workspace.js';
import { type Filing, getFilingWorkflowId } from '../../domain/filing/state.js';
import { toSingleLine } from '../../domain/text.js';
import { getHostOptions } from '../../workflows/start-options.js';
import type { TemporalClient } from '../connection.js';
import { tryStartWorkflow } from './start-workflow.js';

/**
 * Returns false if the filing is running or, unless `allowRestart`, has run before. A restart creates no duplicates.
 */
export function startFiling(
  temporal: TemporalClient,
  identity: Identity,
  filing: Filing,
  allowRestart: boolean,
): Promise<boolean> {
  const options = {
    ...getHostOptions(identity),
    workflowId: getFilingWorkflowId(identity.repo, filing.key),
    args: [filing],
    staticSummary: toSingleLine(`File: ${filing.tickets.map(({ title }) => title).join('; ')}`, 90),
  };
  return tryStartWorkflow(temporal, 'filing', options, allowRestart);
}
