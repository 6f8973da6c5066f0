import { recordAbandonedSessions } from '../../adapters/storage/abandoned-sessions.js';
import { readRunView, readSnapshot } from '../../adapters/storage/runs.js';
import { getRunWorkflowId } from '../../domain/run/identifiers.js';
import { isRunClosed } from '../../domain/run/selectors.js';
import type { RunExecution } from '../../engine/workflows/lookup.js';
import { startRun } from '../../engine/workflows/start-run.js';
import { waitWhileResponsive } from '../../engine/workflows/wait-while-responsive.js';
import type { ClientSession } from '../session.js';
import { createRunAttachment, type RunAttachment } from './attach.js';
import { terminateRun, toCancelledRun } from './terminate-run.js';

const REPLACED_NOTE = 'Its workflow did not respond, so it was terminated and the run was closed from its record.';

/**
 * Cancels a run. If its workflow cannot process the cancellation, replaces it with one that only closes the run, and if
 * that fails too, closes the run from this process.
 */
export async function cancelRun(session: ClientSession, execution: RunExecution): Promise<RunAttachment> {
  const connection = await session.connect();
  const { temporal, identity } = connection;
  const workflowId = getRunWorkflowId(execution.repo, execution.ticket);
  const attachment = createRunAttachment(connection, execution, null);
  const hasStopped = (): boolean => readRunView(session.workspace, execution.ticket)?.phase === 'closed';
  // The server stores a cancellation, so another host applies it whenever its worker runs.
  await temporal.withTimeout(15_000, () => temporal.client.workflow.getHandle(workflowId).cancel());
  if (execution.host !== identity.host || (await waitWhileResponsive(temporal, workflowId, hasStopped)))
    return attachment;

  const stored = readSnapshot(session.workspace, execution.ticket);
  const snapshot = stored && recordAbandonedSessions(session.workspace, stored);
  const isReplaced =
    snapshot !== null &&
    !isRunClosed(snapshot) &&
    (await startRun(temporal, toCancelledRun(snapshot, REPLACED_NOTE), true, true).catch(() => false)) &&
    (await waitWhileResponsive(temporal, workflowId, hasStopped));
  if (!isReplaced) await terminateRun(session, temporal, execution, REPLACED_NOTE);
  return attachment;
}
