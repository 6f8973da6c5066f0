import { resolveLedgerOwner } from '../../adapters/storage/spending.js';
import { initializeWorkspace } from '../../adapters/storage/workspace.js';
import { loadVariables } from '../../config/variables.js';
import { getErrorMessage } from '../../domain/errors.js';
import { getWorkerFiles, isProcessAlive } from '../../engine/process/process-files.js';
import { getExternalTarget } from '../../engine/target.js';
import type { ClientContext } from '../context.js';

/**
 * Makes the next read of the ledger include every host. With `publish`, also reports this host's spending if no worker
 * does. It starts no process, and if the shared server is unreachable the stored reports apply.
 */
export async function refreshSpending(
  { workspace, env, reportProgress }: Omit<ClientContext, 'tracker'>,
  { publish = false } = {},
): Promise<void> {
  const { ambient } = loadVariables(env, workspace.root);
  const target = getExternalTarget(ambient);
  if (!target) return resolveLedgerOwner(workspace, env);
  const [{ createTemporalClient }, { fetchSharedSpending, syncSharedSpending }] = await Promise.all([
    import('../../engine/connection.js'),
    import('../../engine/workflows/shared-spending.js'),
  ]);
  const temporal = createTemporalClient(target, ambient);
  try {
    const exchange = { temporal, workspace, identity: await initializeWorkspace(workspace, env) };
    if (publish && !isProcessAlive(getWorkerFiles(workspace.dir))) await syncSharedSpending(exchange, 'all');
    else await fetchSharedSpending(exchange);
  } catch (error) {
    reportProgress(
      `Cannot reach ${target.address}, so other hosts' spending may be out of date: ${getErrorMessage(error)}`,
    );
  } finally {
    await temporal.client.connection.close();
  }
}
