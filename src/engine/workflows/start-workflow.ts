import type { WorkflowStartOptions } from '@temporalio/client';
import type { TemporalClient } from '../connection.js';

/** Returns false if the workflow id is in use or, unless `allowRestart`, has been used before. */
export async function tryStartWorkflow(
  { client, withTimeout }: TemporalClient,
  type: 'ticket' | 'filing',
  options: WorkflowStartOptions,
  allowRestart: boolean,
): Promise<boolean> {
  const workflowIdReusePolicy = allowRestart ? 'ALLOW_DUPLICATE' : 'REJECT_DUPLICATE';
  try {
    await withTimeout(15_000, () => client.workflow.start(type, { ...options, workflowIdReusePolicy }));
    return true;
  } catch (error) {
    if ((error as Error).name === 'WorkflowExecutionAlreadyStartedError') return false;
    throw error;
  }
}
