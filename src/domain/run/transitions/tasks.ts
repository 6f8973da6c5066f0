import type { SessionFailure, TaskResult } from '../../task/session-outcome.js';
import type { Task } from '../../task/task.js';
import { joinParagraphs, truncate, truncateMiddle } from '../../text.js';
import type { RunDraft } from '../state.js';
import { blockTask } from './blockers.js';
import { requireRefresh } from './branch-sync.js';
import { recordSeenFeedback } from './feedback.js';

const MAX_CONFLICTS = 3;
const MAX_TEXT_LENGTH = 4000;
const MAX_ASSUMPTIONS = 10;

export function findTask(run: RunDraft, id: string | null): Task | undefined {
  return run.tasks.find((task) => task.id === id);
}

export function startTasks(run: RunDraft, taskIds: string[], now: string): void {
  for (const task of run.tasks.filter(({ id }) => taskIds.includes(id))) {
    task.status = 'in_progress';
    task.startedAt ??= now;
  }
}

/** Returns a running task to `pending`. With `error`, the run is blocked when the build step ends. */
export function interruptTask(run: RunDraft, taskId: string, error: string | null): void {
  const task = findTask(run, taskId);
  if (task?.status === 'in_progress') task.status = 'pending';
  if (run.activeStep && !task?.isSkipped)
    run.activeStep.suspension ??= error === null ? { kind: 'interrupted' } : { kind: 'unavailable', reason: error };
}

export function recordTaskFailure(task: Task, { reason, ranOutOfTurns }: SessionFailure): void {
  task.attempts++;
  task.failures++;
  task.reason = truncateMiddle(reason, MAX_TEXT_LENGTH);
  task.ranOutOfTurns = ranOutOfTurns ?? false;
}

/** A missing proof lowers the verdict, and does not halt the run. */
export function abandonProofTask(task: Task, reason: string, now: string): void {
  task.status = 'done';
  task.reason = null;
  task.log = truncateMiddle(reason, MAX_TEXT_LENGTH);
  task.finishedAt = now;
}

export function applyTaskResult(run: RunDraft, taskId: string, result: TaskResult, now: string): void {
  const task = findTask(run, taskId);
  if (!task) return;
  if (task.isSkipped && !(result.kind === 'done' && result.commit)) return interruptTask(run, taskId, null);
  task.attempts++;
  // The summary of a session that resolved a conflict is appended to that of the session that built the task.
  task.log = truncate(joinParagraphs(task.conflicts > 0 && task.log, result.summary), MAX_TEXT_LENGTH) || null;
  task.assumptions = [...new Set([...task.assumptions, ...result.assumptions])].slice(0, MAX_ASSUMPTIONS);
  task.reason = null;
  switch (result.kind) {
    case 'blocked':
      if (task.id === run.proofTask) return abandonProofTask(task, result.reason, now);
      task.reason = truncateMiddle(result.reason, MAX_TEXT_LENGTH);
      return blockTask(run, task, 'blocked', result.question, now);
    case 'conflict':
      task.status = 'pending';
      task.failures = 0;
      if (++task.conflicts <= MAX_CONFLICTS + task.guidance.length) return;
      task.reason = `Its work keeps conflicting with its siblings' in ${result.files.join(', ')}.`;
      return blockTask(run, task, 'failed', null, now);
    case 'done':
      task.status = 'done';
      task.commit = result.commit;
      if (result.commit) run.head = result.commit;
      task.finishedAt = now;
      recordSeenFeedback(run, task, result.seenFeedbackIds ?? []);
      if (task.role === 'resolve') requireRefresh(run);
  }
}
