import { listOpenFeedback, listRecipients } from './feedback.js';
import type { Run } from './state.js';
import { findTaskById } from './task-lookup.js';

/** Says which sessions get the feedback that turned `previous` into `run`. */
export function describeFeedbackRoute(previous: Run, run: Run): string {
  const feedback = listOpenFeedback(run).find(({ id }) => id === String(previous.revision));
  if (!feedback) {
    const reviewNote = run.activeStep?.isOutdated ? ' The review in progress is stopped.' : '';
    return `The fix round ${run.tasks.at(-1)?.id} gets your feedback.${reviewNote}`;
  }
  const recipients = listRecipients(run, feedback.taskId);
  const runningIds = recipients.filter(({ status }) => status === 'in_progress').map(({ id }) => id);
  const waitingIds = recipients.filter(({ status }) => status !== 'in_progress').map(({ id }) => id);
  const isPlanning = run.phase.kind === 'preparing' || run.phase.kind === 'planning';
  const targets = [
    ...(runningIds.length > 0 ? [`now to ${runningIds.join(', ')}`] : []),
    ...(isPlanning && !feedback.taskId ? ['to the agents that plan and build the ticket'] : []),
    ...(waitingIds.length > 0 && (!isPlanning || feedback.taskId) ? [`to ${waitingIds.join(', ')} on starting`] : []),
  ];
  const fallback = runningIds.length > 0 ? ' If it arrives too late, a fix round applies it.' : '';
  return `Your feedback goes ${targets.join(', and ')}.${fallback}`;
}

/** Says what the `skip` command for `taskId` does to `previous`. */
export function describeSkip(previous: Run, taskId: string): string {
  const task = findTaskById(previous, taskId);
  if (!task || task.isSkipped) return `${task?.id ?? taskId} is already skipped.`;
  const workRef = `refs/forman/${previous.ticket.id}/${previous.key}/work/${task.id}`;
  const summary = `${task.id} is skipped${task.status === 'in_progress' ? ', and its agent is stopped' : ''}.`;
  const hasStarted = task.startedAt !== null || task.attempts > 0;
  return hasStarted ? `${summary} Any partial work stays off the branch, in ${workRef}.` : summary;
}
