import { formatLineComment } from '../../review/line-comment.js';
import { createFeedbackFixBrief } from '../../task/fix-briefs.js';
import { MAX_NOTES_LENGTH, type Task } from '../../task/task.js';
import { joinParagraphs, truncate } from '../../text.js';
import { getAssignmentId, hasRecipient, listOpenFeedback, listRecipients } from '../feedback.js';
import type { PullRequestFeedback } from '../pull-request.js';
import type { Feedback, RunDraft } from '../state.js';
import { addFixTask } from './fixes.js';

export interface FeedbackRequest extends Omit<PullRequestFeedback, 'id'> {
  /** The only task that it concerns. */
  taskId?: string;
  /** It gets a fix task and interrupts nothing, as in a history from before feedback reached running sessions. */
  isQueued?: boolean;
}

function addFeedbackTask(run: RunDraft, request: FeedbackRequest): void {
  const { goal, notes } = createFeedbackFixBrief(request);
  const subject = run.tasks.find(({ id }) => id === request.taskId);
  const task = addFixTask(run, {
    goal,
    notes: joinParagraphs(notes, subject && `It concerns ${subject.id}: ${subject.goal}`),
  });
  task.requested = true;
  run.tasksAwaitingReply.push(task.id);
}

/** Stores `request` for the sessions that are running or still due. If there are none, it adds a fix task. */
export function recordFeedback(run: RunDraft, request: FeedbackRequest): 'sessions' | 'fixTask' {
  const { author, body, inline, taskId, isQueued } = request;
  if (isQueued || !hasRecipient(run, taskId)) {
    if (!isQueued && run.activeStep?.kind === 'review') run.activeStep.isOutdated = true;
    addFeedbackTask(run, request);
    return 'fixTask';
  }
  const feedback: Feedback = {
    id: String(run.revision),
    author,
    text: truncate(joinParagraphs(body, ...inline.map(formatLineComment)), MAX_NOTES_LENGTH),
    ...(taskId && { taskId }),
    isSeen: false,
    unawareTaskIds: taskId ? [] : run.tasks.filter(({ commit }) => commit !== null).map(({ id }) => id),
    isApplied: false,
  };
  run.feedback = [...(run.feedback ?? []), feedback];
  return 'sessions';
}

/** `task` is done, and its agent saw the messages `seenIds` before it answered. */
export function recordSeenFeedback(run: RunDraft, task: Task, seenIds: string[]): void {
  if (task.role === 'resolve') return;
  for (const feedback of listOpenFeedback(run)) {
    if (!seenIds.includes(feedback.id)) {
      if (task.commit && !feedback.taskId) feedback.unawareTaskIds.push(task.id);
      continue;
    }
    feedback.isSeen = true;
    if (seenIds.includes(getAssignmentId(feedback))) feedback.unawareTaskIds = [];
    if (run.publishedCommit && !run.tasksAwaitingReply.includes(task.id)) run.tasksAwaitingReply.push(task.id);
  }
}

/** Only one session gets the finished work, because parallel edits of it would conflict. */
function assignFinishedWork(run: RunDraft, feedback: Feedback): void {
  const candidates = feedback.unawareTaskIds.length > 0 ? listRecipients(run, feedback.taskId) : [];
  const assignee =
    candidates.find(({ id, status }) => id === feedback.assigneeId && ['pending', 'in_progress'].includes(status)) ??
    candidates.find(({ status }) => status === 'in_progress');
  if (assignee) feedback.assigneeId = assignee.id;
  else delete feedback.assigneeId;
}

/** Closes the feedback that no session is left to receive: it has been applied, or else it becomes a fix task. */
export function routeFeedback(run: RunDraft): void {
  const isCovered = ({ isSeen, unawareTaskIds }: Feedback): boolean => isSeen && unawareTaskIds.length === 0;
  // Applied feedback is closed first, so that the fix task for other feedback does not become its recipient.
  for (const feedback of listOpenFeedback(run)) {
    // A new plan has replaced its task.
    if (feedback.taskId && !run.tasks.some(({ id }) => id === feedback.taskId)) delete feedback.taskId;
    if (isCovered(feedback) && !hasRecipient(run, feedback.taskId)) feedback.isApplied = true;
  }
  for (const feedback of listOpenFeedback(run)) {
    const { id, author, text, taskId } = feedback;
    assignFinishedWork(run, feedback);
    if (hasRecipient(run, taskId)) continue;
    run.feedback = run.feedback?.filter((other) => other.id !== id);
    addFeedbackTask(run, { author, body: text, inline: [], taskId });
  }
}
