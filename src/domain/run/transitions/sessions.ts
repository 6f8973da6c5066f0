import { type FailedAttempt, isSessionFailure, isSuspended, type SessionReport } from '../../task/session-outcome.js';
import { addNote } from '../../versioned-state.js';
import { formatRetryComment } from '../comments.js';
import type { RunDraft } from '../state.js';
import { blockOnStepFailure, blockTask } from './blockers.js';
import { recordCost } from './costs.js';
import { enqueueProgressComment } from './outbox.js';
import { abandonProofTask, findTask, interruptTask, recordTaskFailure } from './tasks.js';

/** Creates the session of `owner`, unless it has one to continue. */
export function startSession(run: RunDraft, owner: string): void {
  const task = findTask(run, owner);
  const session = run.sessions[owner];
  // A planner or reviewer that was interrupted has read the ticket's earlier text, so it cannot be continued.
  if (session && (task || session.ticketRevision === run.ticketRevision)) return;
  run.sessions[owner] = {
    name: `${++run.counters.sessions}-${owner}`,
    costUsd: 0,
    attempt: (task?.attempts ?? 0) + 1,
    canRetry: !task?.failures,
    isRetried: false,
    hasReachedUsageLimit: false,
    ticketRevision: run.ticketRevision,
  };
}

/** Records the failure that Temporal is retrying. It arrives by signal and again in the report, and counts once. */
export function recordFailedAttempt(run: RunDraft, sessionName: string, attempt: FailedAttempt): void {
  const [owner, session] = Object.entries(run.sessions).find(([, { name }]) => name === sessionName) ?? [];
  if (!owner || !session || session.isRetried) return;
  session.isRetried = true;
  recordCost(run, owner, attempt);
  const task = findTask(run, owner);
  if (!task) return;
  recordTaskFailure(task, attempt.failure);
  enqueueProgressComment(run, formatRetryComment(task));
}

function startUsageLimitWait(run: RunDraft, owner: string, agent: string, until: string, now: string): void {
  const reason = `The ${agent} agent is at its usage limit.`;
  // One comment covers all sessions that reach the limit, and any later change of the reset time.
  if (!Object.values(run.sessions).some(({ hasReachedUsageLimit }) => hasReachedUsageLimit))
    enqueueProgressComment(run, `${reason} The work so far is kept, and carries on when the limit resets.`);
  const session = run.sessions[owner];
  if (session) session.hasReachedUsageLimit = true;
  run.wait = { on: 'usage limit', reason, since: run.wait?.since ?? now, until };
}

/** Records cost, suspension and failure. A successful result is a separate event. */
export function applySessionReport(
  run: RunDraft,
  owner: string,
  report: SessionReport<{ kind: string }>,
  now: string,
): void {
  const { outcome, failedAttempt } = report;
  if (failedAttempt) recordFailedAttempt(run, run.sessions[owner]?.name ?? '', failedAttempt);
  recordCost(run, owner, report);
  for (const note of report.notes ?? []) addNote(run, note);

  if (isSuspended(outcome)) {
    if (findTask(run, owner)?.isSkipped) return interruptTask(run, owner, null);
    if (outcome.kind === 'limited') return startUsageLimitWait(run, owner, outcome.agent, outcome.until, now);
    if (outcome.kind === 'outage') {
      // No ticket comment: one notice covers all runs.
      const { reason, since, until, isRejected } = outcome;
      run.wait = { on: 'model', reason, since, until, ...(isRejected && { rejected_at: now }) };
      return;
    }
    if (run.activeStep) run.activeStep.suspension ??= outcome;
    return interruptTask(run, owner, null);
  }
  delete run.sessions[owner];
  if (!isSessionFailure(outcome)) return;
  const task = findTask(run, owner);
  if (task) {
    recordTaskFailure(task, outcome);
    if (task.id === run.proofTask) abandonProofTask(task, outcome.reason, now);
    else blockTask(run, task, 'failed', null, now);
  } else if (owner === 'plan' || owner === 'review') {
    const role = owner === 'plan' ? 'planner' : 'reviewer';
    blockOnStepFailure(run, 'failed', `The ${role} failed twice. ${outcome.reason}`, now);
  }
}
