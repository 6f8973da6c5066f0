import { existsSync } from 'node:fs';
import type { WorkerContext } from '../activities/runtime/worker-context.js';
import type { WorkflowGateway } from '../activities/runtime/workflow-gateway.js';
import { recordAbandonedSessions } from '../adapters/storage/abandoned-sessions.js';
import { readPlanStates } from '../adapters/storage/plans.js';
import { getRunDirectory, readRunViews, readSnapshot } from '../adapters/storage/runs.js';
import { isPlanOpen } from '../domain/plan/selectors.js';
import { getPlanWorkflowId } from '../domain/plan/state.js';
import { getAvailableActions } from '../domain/run/actions.js';
import { getRunWorkflowId, getTaskQueue, parseWorkflowRepo, parseWorkflowTicketId } from '../domain/run/identifiers.js';
import { reduceRun } from '../domain/run/reducer.js';
import { getRunStatus, isRunClosed, isRunOpen, isShipped } from '../domain/run/selectors.js';
import { getRunStage } from '../domain/run/stage.js';
import type { Run } from '../domain/run/state.js';
import { isClosed, isWorking } from '../domain/run/view.js';
import type { TemporalClient } from '../engine/connection.js';
import { flushClosedRun } from '../engine/workflows/flush-closed-run.js';
import { listKnownRuns } from '../engine/workflows/known-runs.js';
import { findRunExecution, listWorkflows } from '../engine/workflows/lookup.js';
import { failOrphanedActivities } from '../engine/workflows/orphaned-activities.js';
import { startPlan } from '../engine/workflows/start-plan.js';
import { startRun } from '../engine/workflows/start-run.js';
import { attemptFailedSignal, externalEventsSignal, reloadSignal, runQuery } from '../workflows/messages.js';
import type { Projection } from './projection.js';

export function createWorkflowGateway(
  worker: WorkerContext,
  temporal: TemporalClient,
  projection: Projection,
  shared: boolean,
): WorkflowGateway {
  const { identity, workspace, openRuns } = worker;
  const getRunHandle = (ticket: string, repo = openRuns.get(ticket)?.repo ?? identity.repo) =>
    temporal.client.workflow.getHandle(getRunWorkflowId(repo, ticket));
  /** Ticket ids whose files are known to be current. A file can lag its history after a worker crash. */
  const confirmed = new Set<string>();

  for (const [id, run] of openRuns) {
    if (
      !isWorking({ status: getRunStatus(run) }) &&
      run.pendingWrites.length === 0 &&
      !run.activeStep &&
      isRunOpen(run)
    )
      continue;
    // An optimisation only: if it fails, the heartbeat timeout has the same effect.
    failOrphanedActivities(temporal, getRunWorkflowId(run.repo, id), performance.timeOrigin).catch(() => {});
  }

  for (const { slug } of readPlanStates(workspace).filter(isPlanOpen)) {
    const id = getPlanWorkflowId(identity.repo, slug);
    // The plan's file can also lag its history, so reload it now instead of at the next poll.
    failOrphanedActivities(temporal, id, performance.timeOrigin)
      .then(() => temporal.withTimeout(5000, () => temporal.client.workflow.getHandle(id).signal(reloadSignal)))
      .catch(() => {});
  }

  /** Ticket ids of closed runs that may have unsent writes and no workflow. The first poll reads them from the files. */
  let unflushedIds: Set<string> | undefined;

  function closeTerminatedRun(run: Run): void {
    // `forman cancel` may have closed it already, with another reason.
    const stored = readSnapshot(workspace, run.ticket.id);
    const isClosedByClient = stored?.key === run.key && isRunClosed(stored);
    projection.updateRun(
      isClosedByClient
        ? stored
        : reduceRun(recordAbandonedSessions(workspace, run), { kind: 'workflowTerminated' }, new Date().toISOString()),
    );
    unflushedIds?.add(run.ticket.id);
  }

  async function flushClosedRuns(ids: Set<string>): Promise<void> {
    for (const id of ids) {
      const run = openRuns.get(id) ?? readSnapshot(workspace, id);
      const execution = run && (await findRunExecution(temporal, run.repo, id));
      if (run && (!execution || execution.isTerminated)) await flushClosedRun(temporal, run);
      ids.delete(id);
    }
  }

  return {
    startPlan: (plan) => startPlan(temporal, plan),

    async startRun(run, allowRestart = false) {
      const started = await startRun(temporal, run, allowRestart);
      if (started) confirmed.add(run.ticket.id);
      // Count the run in the next pick, even if its workflow has not published a state yet.
      if (started && openRuns.get(run.ticket.id)?.key !== run.key) projection.updateRun(run);
      return started;
    },

    sendEvents: (run, events) =>
      temporal.withTimeout(10_000, () =>
        getRunHandle(run.ticket.id).signal(externalEventsSignal, { key: run.key, events }),
      ),

    reportFailedAttempt: ({ ticket, key }, sessionName, attempt) =>
      temporal.withTimeout(10_000, () =>
        getRunHandle(ticket).signal(attemptFailedSignal, { key, sessionName, attempt }),
      ),

    async listKnownRuns() {
      const knownRuns = await listKnownRuns(workspace, shared ? { temporal, identity } : null);
      for (const [id, run] of openRuns)
        knownRuns.set(id, {
          status: getRunStatus(run),
          stage: getRunStage(run),
          actions: getAvailableActions(run),
          decisions: run.decisions,
          branch: run.branch,
          host: run.host,
          merged: isShipped(run),
        });
      return knownRuns;
    },

    async reconcileRecords() {
      unflushedIds ??= new Set(
        readRunViews(workspace)
          .filter((view) => isClosed(view) && view.unsent_writes > 0 && view.host === identity.host)
          .map(({ ticket }) => ticket),
      );
      const query = `TaskQueue = '${getTaskQueue(identity.repo, identity.host)}' AND WorkflowType = 'ticket' AND ExecutionStatus = 'Running'`;
      const running = new Map(
        (await listWorkflows(temporal, query)).map(({ workflowId }) => [
          parseWorkflowTicketId(workflowId),
          parseWorkflowRepo(workflowId),
        ]),
      );
      for (const id of confirmed) if (!running.has(id)) confirmed.delete(id);
      for (const [id, repo] of [...running].filter(([ticket]) => !confirmed.has(ticket))) {
        const previous = openRuns.get(id);
        const run = await temporal.withTimeout(10_000, () => getRunHandle(id, repo).query(runQuery)).catch(worker.warn);
        if (run && openRuns.get(id) === previous) projection.updateRun(run);
        if (run) confirmed.add(id);
      }
      for (const [id, run] of openRuns) {
        if (!existsSync(getRunDirectory(workspace, id))) projection.updateRun(run);
        const execution = running.has(id) ? 'running' : await findRunExecution(temporal, run.repo, id);
        if (execution === 'running' || openRuns.get(id) !== run) continue;
        if (execution?.isTerminated) closeTerminatedRun(run);
        // The history was deleted or the run moved to another host. Keep the files, for `pull --ticket` to restart
        // from.
        else if (!execution?.isOpen || execution.host !== identity.host) openRuns.delete(id);
      }
      await flushClosedRuns(unflushedIds);
    },
  };
}
