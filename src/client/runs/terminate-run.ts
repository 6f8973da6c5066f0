import { rm } from 'node:fs/promises';
import { removeOrphanedState } from '../../adapters/agent/launcher/state-directory.js';
import { stopMarkedProcesses } from '../../adapters/process/process-marker.js';
import { recordAbandonedSessions } from '../../adapters/storage/abandoned-sessions.js';
import { createRunProjector, readSnapshot } from '../../adapters/storage/runs.js';
import { getSessionsDirectory } from '../../adapters/storage/sessions.js';
import { getProcessMarkerPrefix, readIdentity } from '../../adapters/storage/workspace.js';
import { releaseRunWork } from '../../adapters/takeover/release-worktree.js';
import { getErrorMessage } from '../../domain/errors.js';
import { toMemberReport } from '../../domain/plan/member-report.js';
import { getPlanWorkflowId } from '../../domain/plan/state.js';
import type { RunEvent } from '../../domain/run/events.js';
import { getRunIdentity, getRunWorkflowId } from '../../domain/run/identifiers.js';
import { reduceRun } from '../../domain/run/reducer.js';
import { getRunOutcome, isRunClosed } from '../../domain/run/selectors.js';
import type { Run } from '../../domain/run/state.js';
import type { TrackerWriteResult } from '../../domain/run/step-results.js';
import type { TemporalClient } from '../../engine/connection.js';
import { getWorkerFiles, isProcessAlive } from '../../engine/process/process-files.js';
import { ignoreWorkflowNotFound, type RunExecution } from '../../engine/workflows/lookup.js';
import { memberReportSignal } from '../../workflows/messages.js';
import { sendFinalWrites } from '../send-final-writes.js';
import type { ClientSession } from '../session.js';
import type { RunAttachment } from './attach.js';

const applyEvents = (run: Run, ...events: RunEvent[]): Run =>
  events.reduce((current, event) => reduceRun(current, event, new Date().toISOString()), run);

/** Returns the stored state `snapshot` as cancelled, without the steps that its workflow had in progress. */
export function toCancelledRun(snapshot: Run, note: string): Run {
  const overrides = { repo: snapshot.repo, host: snapshot.host, searchable: snapshot.policy.searchable };
  return applyEvents(
    snapshot,
    { kind: 'restoredFromSnapshot', note, overrides },
    { kind: 'command', command: { kind: 'cancel' } },
  );
}

async function cleanUpRun({ git, workspace, config, redact }: ClientSession, run: Run): Promise<Run> {
  try {
    await rm(getSessionsDirectory(workspace, getRunIdentity(run)), { recursive: true, force: true });
    removeOrphanedState(config.ambient);
    const branchWarning = await releaseRunWork(
      git,
      workspace,
      getRunIdentity(run),
      getRunOutcome(run)?.merged ?? false,
    );
    return applyEvents(run, { kind: 'cleanedUp', branchWarning, error: null });
  } catch (error) {
    return applyEvents(run, { kind: 'cleanedUp', branchWarning: null, error: redact(getErrorMessage(error)) });
  }
}

/** After a failure every write is kept, and a worker sends them again. Their keys make that idempotent. */
async function flushOutbox(session: ClientSession, run: Run): Promise<Run> {
  const { tracker, ticket, pendingWrites: writes } = run;
  const failureReasons: string[] = [];
  const warnings = await sendFinalWrites(session, { tracker, ticket, writes }, (reason) => failureReasons.push(reason));
  const [reason] = failureReasons;
  const result: TrackerWriteResult =
    reason === undefined
      ? { settledCount: writes.length, warnings, failure: null }
      : { settledCount: 0, warnings: [], failure: { errorKind: 'outage', reason, retryAt: null }, isLastAttempt: true };
  return applyEvents(run, { kind: 'outboxSendStarted' }, { kind: 'outboxSendEnded', result });
}

/** Terminates a run's workflow, and does from this process what the workflow does after a cancellation. */
export async function terminateRun(
  session: ClientSession,
  { client, withTimeout }: TemporalClient,
  { repo, ticket }: Pick<RunExecution, 'repo' | 'ticket'>,
  note: string,
): Promise<void> {
  const { workspace } = session;
  const handle = client.workflow.getHandle(getRunWorkflowId(repo, ticket));
  await withTimeout(15_000, () => handle.terminate('Cancelled')).catch(ignoreWorkflowNotFound);
  // A running worker stops the activities of a terminated workflow itself. Without one, every process is an orphan.
  if (!isProcessAlive(getWorkerFiles(workspace.dir))) await stopMarkedProcesses(getProcessMarkerPrefix(workspace));
  const stored = readSnapshot(workspace, ticket);
  if (!stored || isRunClosed(stored)) return;
  const snapshot = recordAbandonedSessions(workspace, stored);
  const closedRun = await flushOutbox(session, await cleanUpRun(session, toCancelledRun(snapshot, note)));
  createRunProjector(workspace)(closedRun);
  if (!closedRun.membership) return;
  // Until its next poll, the plan would keep building the tickets of a cancelled milestone.
  const planHandle = client.workflow.getHandle(getPlanWorkflowId(repo, closedRun.membership.slug));
  await withTimeout(15_000, () => planHandle.signal(memberReportSignal, toMemberReport(closedRun))).catch(
    ignoreWorkflowNotFound,
  );
}

/** Connects to the server, which it starts if necessary. */
export async function connectWithoutWorker(session: ClientSession): Promise<TemporalClient> {
  const [{ ensureTarget }, { createTemporalClient }] = await Promise.all([
    import('../../engine/engine.js'),
    import('../../engine/connection.js'),
  ]);
  const { ambient } = session.config;
  return createTemporalClient(await ensureTarget({ ...session, ambient }), ambient);
}

/** Cancels this clone's run of `ticket` after the worker has failed to start. Returns null if it has no open run. */
export async function cancelWithoutWorker(session: ClientSession, ticket: string): Promise<RunAttachment | null> {
  const snapshot = readSnapshot(session.workspace, ticket);
  if (!snapshot || isRunClosed(snapshot) || snapshot.host !== readIdentity(session.workspace)?.host) return null;
  const temporal = await connectWithoutWorker(session);
  const note = 'The worker could not start, so the workflow was terminated and the run was closed from its record.';
  await terminateRun(session, temporal, { repo: snapshot.repo, ticket }, note);
  return { ticket, cursor: null, url: null, remote: false };
}
