import type { WorkflowExecutionInfo } from '@temporalio/client';
import pLimit from 'p-limit';
import { readFilings } from '../adapters/storage/filings.js';
import { readPlanStates } from '../adapters/storage/plans.js';
import { readRunViews } from '../adapters/storage/runs.js';
import { getDispatcherWorkflowId } from '../domain/dispatch/state.js';
import { getFilingWorkflowId } from '../domain/filing/state.js';
import { isPlanOpen } from '../domain/plan/selectors.js';
import { getPlanWorkflowId } from '../domain/plan/state.js';
import { getTaskQueue } from '../domain/run/identifiers.js';
import { listWorkflows } from '../engine/workflows/lookup.js';
import { waitForCompleteHistory } from './history.js';
import type { MigrationContext } from './restart-workflow.js';
import { type PlaintextExecution, WORKFLOW_TYPES } from './upgrade-record.js';

const MAX_CONCURRENT_REQUESTS = 8;

function listRecordedOpenIds({ workspace, identity: { repo, host } }: MigrationContext): string[] {
  const openRuns = readRunViews(workspace).filter(
    ({ phase, unsent_writes }) => phase !== 'closed' || unsent_writes > 0,
  );
  const openPlans = readPlanStates(workspace).filter(isPlanOpen);
  const openFilings = readFilings(workspace).filter(({ status, decision }) => status === 'filing' || decision);
  return [
    ...openRuns.map(({ workflow_id }) => workflow_id),
    ...openPlans.map(({ slug }) => getPlanWorkflowId(repo, slug)),
    ...openFilings.map(({ key }) => getFilingWorkflowId(repo, key)),
    getDispatcherWorkflowId(repo, host),
  ];
}

const isOpen = ({ status }: Pick<WorkflowExecutionInfo, 'status'>): boolean => status.name === 'RUNNING';

/** Lists every execution of this host, before its first encrypting worker polls. */
export async function findPlaintextExecutions(context: MigrationContext): Promise<PlaintextExecution[]> {
  const { temporal, identity } = context;
  const taskQueue = getTaskQueue(identity.repo, identity.host);
  const listed = await listWorkflows(temporal, `TaskQueue = '${taskQueue}'`);
  // The server's listing can lag, so the files are read too.
  const openIds = new Set([
    ...listed.filter(isOpen).map(({ workflowId }) => workflowId),
    ...listRecordedOpenIds(context),
  ]);
  const limit = pLimit(MAX_CONCURRENT_REQUESTS);
  const described = await Promise.all([...openIds].map((id) => limit(() => waitForCompleteHistory(temporal, id))));
  const executions = new Map<string, PlaintextExecution>();
  for (const execution of [...listed, ...described]) {
    const type = WORKFLOW_TYPES.find((name) => name === execution?.type);
    if (!type || execution?.taskQueue !== taskQueue) continue;
    const { workflowId, runId } = execution;
    const isDescribedAsOpen = isOpen(execution) && described.some((other) => other === execution);
    executions.set(runId, {
      workflowId,
      runId,
      type,
      trustedEventCount: isDescribedAsOpen ? execution.historyLength : undefined,
    });
  }
  return [...executions.values()];
}
