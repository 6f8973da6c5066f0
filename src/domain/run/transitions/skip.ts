import type { Task } from '../../task/task.js';
import { addNote } from '../../versioned-state.js';
import { describeRevokedSkip } from '../skip.js';
import type { RunDraft } from '../state.js';

function finishSkip(run: RunDraft, task: Task, now: string): void {
  task.status = 'done';
  task.reason = null;
  task.finishedAt = now;
  // A plan lists only direct dependencies, so a dependant must still wait for those of `task`.
  for (const dependant of run.tasks.filter(({ dependsOn }) => dependsOn.includes(task.id)))
    dependant.dependsOn = [...new Set([...dependant.dependsOn, ...task.dependsOn])];
  run.decisions = run.decisions.filter((decision) => decision.task !== task.id);
  delete run.sessions[task.id];
  if (run.feedback) run.feedback = run.feedback.filter(({ taskId }) => taskId !== task.id);
  // The checks or the reviewer would report the same problem again, and start another fix round.
  if (task.role === 'fix' && !task.requested && !task.userChanges && task.id !== run.proofTask) run.isDraft = true;
  if (run.activeStep?.kind === 'build' && run.tasks.every(({ status }) => status !== 'in_progress')) run.wait = null;
}

/** Completes the skip of each task whose session has stopped. A commit that has reached the branch revokes it. */
export function settleSkippedTasks(run: RunDraft, now: string): void {
  for (const task of run.tasks.filter(({ isSkipped }) => isSkipped)) {
    if (task.commit) {
      delete task.isSkipped;
      addNote(run, describeRevokedSkip(task.id));
    } else if (task.status !== 'done' && task.status !== 'in_progress') finishSkip(run, task, now);
  }
}
