import type { WorkflowStartOptions } from '@temporalio/client';
import { getPlanWorkflowId, type PlanState } from '../../domain/plan/state.js';
import { reloadSignal } from '../../workflows/messages.js';
import { getHostOptions } from '../../workflows/start-options.js';
import type { TemporalClient } from '../connection.js';

export function getPlanStartOptions(plan: PlanState): WorkflowStartOptions {
  return {
    ...getHostOptions(plan),
    workflowId: getPlanWorkflowId(plan.repo, plan.slug),
    args: [plan],
    memo: { host: plan.host },
    staticSummary: `The plan ${plan.slug}`,
  };
}

/** Starts the plan workflow with the state `plan`. If it is already open, signals it to reload its files. */
export async function startPlan({ client, withTimeout }: TemporalClient, plan: PlanState): Promise<void> {
  const options = { ...getPlanStartOptions(plan), signal: reloadSignal.name, signalArgs: [] };
  await withTimeout(15_000, () => client.workflow.signalWithStart('plan', options));
}
