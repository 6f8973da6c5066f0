import { readFilings } from '../../adapters/storage/filings.js';
import { listKnownCheckouts } from '../../adapters/storage/known-checkouts.js';
import { hasMarker } from '../../adapters/storage/markers.js';
import { readPlanStates } from '../../adapters/storage/plans.js';
import { readDispatcherState, readRunViews } from '../../adapters/storage/runs.js';
import type { Workspace } from '../../adapters/storage/workspace.js';

import { type Environment, getFormanHome } from '../../config/paths.js';
import { getErrorMessage } from '../../domain/errors.js';
import { getPlanOutcome } from '../../domain/plan/selectors.js';
import { isClosed } from '../../domain/run/view.js';
import { assertNotAgent, openContext } from '../context.js';
import { callOperation } from '../rpc/client.js';
import { readLoginShellVariables } from './environment.js';

export interface ServiceStartResult {
  /** The roots of the checkouts whose worker now runs. */
  started: string[];
  failed: { root: string; error: string }[];
}

function hasOpenWork(workspace: Workspace): boolean {
  const dispatcher = readDispatcherState(workspace);
  return (
    Boolean(dispatcher?.watch || dispatcher?.drain) ||
    readRunViews(workspace).some((run) => !isClosed(run) || run.unsent_writes > 0) ||
    readPlanStates(workspace).some((plan) => getPlanOutcome(plan) === null) ||
    readFilings(workspace).some(({ status }) => status === 'filing')
  );
}

/** Starts the engine for every checkout of this FORMAN_HOME that has open work. One failure stops no other checkout. */
export async function startOpenWork(
  serviceEnv: Environment,
  reportProgress: (text: string) => void,
): Promise<ServiceStartResult> {
  assertNotAgent(serviceEnv);
  const env = { ...(await readLoginShellVariables(serviceEnv)), ...serviceEnv };
  const result: ServiceStartResult = { started: [], failed: [] };
  for (const root of listKnownCheckouts(getFormanHome(env))) {
    try {
      const context = await openContext(root, { env, tracker: undefined, reportProgress });
      if (hasMarker(context.workspace, 'suspended') || !hasOpenWork(context.workspace)) continue;
      await callOperation(context, 'startEngine', {});
      result.started.push(root);
    } catch (error) {
      result.failed.push({ root, error: getErrorMessage(error) });
    }
  }
  return result;
}
