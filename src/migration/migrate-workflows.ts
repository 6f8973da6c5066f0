import { readPlanState, writePlanState } from '../adapters/storage/plans.js';
import { createRunProjector, readSnapshot, repairRunViews } from '../adapters/storage/runs.js';
import { getErrorMessage } from '../domain/errors.js';
import { parseWorkflowTicketId } from '../domain/run/identifiers.js';
import type { ServerTarget } from '../engine/target.js';
import { ignoreWorkflowNotFound } from '../engine/workflows/lookup.js';
import { UNAUTHENTICATED_SIGNALS } from '../workflows/messages.js';
import { deleteExecution } from './erase-plaintext.js';
import { findPlaintextExecutions } from './find-plaintext.js';
import { fetchHistory, fetchWorkflowStart } from './history.js';
import { replayVersion1, type WorkflowHistory } from './replay-version-1.js';
import { type MigrationContext, restartWorkflow } from './restart-workflow.js';
import { type PlaintextExecution, readUpgradeRecord, writeUpgradeRecord } from './upgrade-record.js';

/** Passes on what reached the old execution after the search, as far as it would be accepted without the engine key. */
async function forwardLateMessages(
  { temporal }: MigrationContext,
  { workflowId, runId, trustedEventCount }: PlaintextExecution,
): Promise<void> {
  const finalEvents = (await fetchHistory(temporal, workflowId, runId)).events ?? [];
  const handle = temporal.client.workflow.getHandle(workflowId);
  for (const event of finalEvents.slice(trustedEventCount)) {
    const { signalName, input } = event.workflowExecutionSignaledEventAttributes ?? {};
    if (event.workflowExecutionCancelRequestedEventAttributes) await handle.cancel();
    if (signalName && UNAUTHENTICATED_SIGNALS.includes(signalName) && !input?.payloads?.length)
      await handle.signal(signalName);
  }
}

/** Adds the failure to the notes that `status` and `plan show` print, and returns it for the worker's log. */
function recordFailure(
  { workspace }: MigrationContext,
  { workflowId, type }: PlaintextExecution,
  error: unknown,
): string {
  const prefix = `The workflow ${workflowId} could not be upgraded`;
  const message = `${prefix}, and is suspended until the next worker start tries again: ${getErrorMessage(error)}`;
  const addFailure = (notes: string[]): string[] => [...notes.filter((note) => !note.startsWith(prefix)), message];
  const name = parseWorkflowTicketId(workflowId);
  const run = type === 'ticket' && readSnapshot(workspace, name);
  const plan = type === 'plan' && readPlanState(workspace, name.replace(/^plan\./, ''));
  if (run) createRunProjector(workspace)({ ...run, notes: addFailure(run.notes) });
  if (plan) writePlanState(workspace, { ...plan, errors: addFailure(plan.errors) });
  return message;
}

/** Returns the trusted part of the history of `execution`, or null if it needs no replacement. */
async function fetchTrustedHistory(
  context: MigrationContext,
  execution: PlaintextExecution,
): Promise<WorkflowHistory | null> {
  const { temporal } = context;
  const { workflowId, runId, trustedEventCount } = execution;
  const description = await temporal
    .withTimeout(30_000, () => temporal.client.workflow.getHandle(workflowId, runId).describe())
    .catch(ignoreWorkflowNotFound);
  const start = description?.status.name === 'RUNNING' && (await fetchWorkflowStart(temporal, workflowId, runId));
  if (!start || start.isEncrypted) return null;
  if (start.input.version === 1) {
    const { events } = await fetchHistory(temporal, workflowId, runId);
    return { workflowId, history: { events: events?.slice(0, trustedEventCount) } };
  }
  // An unreleased build started it. A run or plan with no history continues from its record in `.forman/`.
  await deleteExecution(context, execution);
  return null;
}

/**
 * Replaces each of this host's open version 1 workflows with a current one. The worker calls this before it polls.
 * Each replacement is atomic and depends only on the old history, so the call can be killed and repeated.
 */
export async function migrateOpenWorkflows(
  context: MigrationContext,
  target: ServerTarget,
  log: (message: string) => void,
): Promise<void> {
  const { workspace } = context;
  const recorded = readUpgradeRecord(workspace.dir, target);
  if (recorded?.length === 0) return;
  repairRunViews(workspace);
  const executions = recorded ?? (await findPlaintextExecutions(context));
  writeUpgradeRecord(workspace.dir, target, executions);
  // Plans come first: their runs must still be at version 1 when the last of their signals is delivered.
  const openExecutions = executions
    .filter(({ trustedEventCount }) => trustedEventCount !== undefined)
    .sort((a, b) => Number(b.type === 'plan') - Number(a.type === 'plan'));
  if (openExecutions.length === 0) return;

  async function finishMigration(execution: PlaintextExecution): Promise<void> {
    await forwardLateMessages(context, execution).catch(ignoreWorkflowNotFound);
    execution.trustedEventCount = undefined;
    writeUpgradeRecord(workspace.dir, target, executions);
  }
  async function* fetchHistories(): AsyncGenerator<WorkflowHistory & { execution: PlaintextExecution }> {
    for (const execution of openExecutions) {
      try {
        const history = await fetchTrustedHistory(context, execution);
        if (history) yield { ...history, execution };
        else await finishMigration(execution);
      } catch (error) {
        log(recordFailure(context, execution, error));
      }
    }
  }
  for await (const { item, result } of replayVersion1(fetchHistories())) {
    try {
      if (result instanceof Error) throw result;
      await restartWorkflow(context, item.execution, result);
      await finishMigration(item.execution);
      log(`Upgraded the workflow ${item.workflowId}.`);
    } catch (error) {
      log(recordFailure(context, item.execution, error));
    }
  }
}
