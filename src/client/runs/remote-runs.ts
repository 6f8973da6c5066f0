import { limitFunction } from 'p-limit';
import { createRunProjector, readSnapshot } from '../../adapters/storage/runs.js';
import { initializeWorkspace } from '../../adapters/storage/workspace.js';
import { loadVariables } from '../../config/variables.js';
import { getErrorMessage } from '../../domain/errors.js';
import { getRunWorkflowId } from '../../domain/run/identifiers.js';
import { isRunClosed } from '../../domain/run/selectors.js';
import type { Run } from '../../domain/run/state.js';
import { createTemporalClient } from '../../engine/connection.js';
import { getExternalTarget } from '../../engine/target.js';
import { listRunExecutions, type RunExecution } from '../../engine/workflows/lookup.js';
import { replayRun } from '../../engine/workflows/replay.js';
import { fetchSharedSpending } from '../../engine/workflows/shared-spending.js';
import type { ClientContext } from '../context.js';
import { queryRun } from './attach.js';

/** Writes the files of runs on other hosts. Starts no worker, and reports errors instead of throwing. */
export async function fetchRemoteRuns({ workspace, env, reportProgress }: ClientContext): Promise<void> {
  const { ambient } = loadVariables(env, workspace.root);
  const target = getExternalTarget(ambient);
  if (!target) return;
  const temporal = createTemporalClient(target, ambient);
  const identity = await initializeWorkspace(workspace, env);
  const writeRunFiles = createRunProjector(workspace);
  const hasOpenSnapshot = (ticket: string): boolean => {
    const snapshot = readSnapshot(workspace, ticket);
    return snapshot !== null && !isRunClosed(snapshot);
  };
  try {
    const [executions] = await Promise.all([
      temporal.withTimeout(4000, () => listRunExecutions(temporal, identity.repo)),
      fetchSharedSpending({ temporal, workspace, identity }),
    ]);
    const remoteRuns = executions.filter(
      ({ ticket, host, isOpen, isTerminated, hasOtherKey }) =>
        host !== identity.host && !hasOtherKey && !isTerminated && (isOpen || hasOpenSnapshot(ticket)),
    );
    const connection = { temporal, target, identity, searchable: true };
    const fetchRun = (run: RunExecution): Promise<Run> =>
      queryRun(connection, run).catch((error: unknown) => {
        reportProgress(getErrorMessage(error));
        return replayRun(temporal, getRunWorkflowId(identity.repo, run.ticket));
      });
    await Promise.all(
      remoteRuns.map(limitFunction((run: RunExecution) => fetchRun(run).then(writeRunFiles), { concurrency: 20 })),
    );
  } catch (error) {
    reportProgress(
      `Cannot reach ${target.address}, so other hosts' runs may be out of date: ${getErrorMessage(error)}`,
    );
  }
}
