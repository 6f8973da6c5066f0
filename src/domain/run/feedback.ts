import { isTaskOpen, type Task } from '../task/task.js';
import { isMilestone } from './selectors.js';
import type { Feedback, Run } from './state.js';

const MAX_LISTED_TASKS = 20;

/** A text for a planning or building session, which it gets in its prompt or while it runs. */
export interface FeedbackMessage {
  /** The session's result lists the ids of the messages that its agent has seen. */
  id: string;
  text: string;
  /** The tasks whose commits the session's worktree must contain. */
  requiredTaskIds: string[];
}

export function listOpenFeedback({ feedback = [] }: Run): Feedback[] {
  return feedback.filter(({ isApplied }) => !isApplied);
}

/** The unfinished tasks that get feedback for `taskId`, or for the whole ticket. A resolve task only merges. */
export function listRecipients({ tasks }: Run, taskId: string | undefined): Task[] {
  return tasks.filter((task) => isTaskOpen(task) && task.role !== 'resolve' && (taskId ?? task.id) === task.id);
}

/** True if a session that is running or still due can apply feedback for `taskId`, or for the whole ticket. */
export function hasRecipient(run: Run, taskId: string | undefined): boolean {
  const isPlanning = run.phase.kind === 'preparing' || run.phase.kind === 'planning';
  // The tickets of a goal or a milestone are built by other runs.
  if (isPlanning && !taskId && run.ticket.type !== 'goal' && !isMilestone(run)) return true;
  // A new fix task does not wait for one that is blocked or has failed.
  return listRecipients(run, taskId).some(
    ({ role, status }) => taskId || role === 'build' || status === 'pending' || status === 'in_progress',
  );
}

/** It changes when another task finishes without the feedback, so that the assignee gets a new message. */
export const getAssignmentId = ({ id, unawareTaskIds }: Feedback): string => `${id}:${unawareTaskIds.at(-1)}`;

function createAssignmentMessage(feedback: Feedback): FeedbackMessage {
  const { unawareTaskIds } = feedback;
  const subject = unawareTaskIds.length > MAX_LISTED_TASKS ? 'Earlier sub-tasks' : unawareTaskIds.join(', ');
  return {
    id: getAssignmentId(feedback),
    text: `${subject} finished without that feedback. That work is in your checkout, and no other agent will revisit it. If the feedback concerns it, changing it is your job, even outside your brief and its files.`,
    requiredTaskIds: unawareTaskIds,
  };
}

/** The feedback for the session of `owner`, oldest first. The reviewer gets it as guidance instead. */
export function getFeedbackMessages(run: Run, owner: string): FeedbackMessage[] {
  return listOpenFeedback(run).flatMap((feedback) => {
    const { id, text, taskId, assigneeId } = feedback;
    if (owner !== 'plan' && !listRecipients(run, taskId).some((task) => task.id === owner)) return [];
    return [{ id, text, requiredTaskIds: [] }, ...(assigneeId === owner ? [createAssignmentMessage(feedback)] : [])];
  });
}

/** Guidance for the reviewer and for later fix rounds, which must not undo what the feedback asked for. */
export function describeAppliedFeedback({ feedback = [] }: Run): string[] {
  return feedback
    .filter(({ isApplied }) => isApplied)
    .map(
      ({ text, taskId }) =>
        `Feedback during the build${taskId ? ` of ${taskId}` : ''}, which is a requirement unless other feedback has replaced it: ${text}`,
    );
}
