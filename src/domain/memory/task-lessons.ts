import { isAnsweredQuestion } from '../run/answered-question.js';
import type { Run } from '../run/state.js';
import { createFindingsFixBrief, getFeedbackText } from '../task/fix-briefs.js';
import type { Task } from '../task/task.js';
import { toSingleLine } from '../text.js';
import { extractRules } from './feedback-rules.js';
import { type Lesson, MAX_LESSON_LENGTH } from './lesson.js';

export type LessonCandidate = Pick<Lesson, 'text' | 'source'>;

const MAX_PROBLEM_LENGTH = 140;

/** An answered question is omitted, because it quotes an agent, whose words must not pass for a person's. */
const isOwnWords = (guidance: string): boolean => !isAnsweredQuestion(guidance);

/** Returns the rules in the feedback and the notes that people have given to `run`. */
export function findFeedbackRules({ guidance, feedback = [], planApproval, tasks }: Run): LessonCandidate[] {
  const texts = [
    ...[...guidance, ...tasks.flatMap((task) => task.guidance)].filter(isOwnWords),
    ...(planApproval?.revisionRequests ?? []),
    ...feedback.map(({ text }) => text),
    ...tasks.filter(({ requested }) => requested).map(getFeedbackText),
  ];
  return texts.flatMap(extractRules);
}

function describeFixedProblem({ goal, notes }: Task): string {
  const finding = goal === createFindingsFixBrief([]).goal ? /^- (.+)/m.exec(notes)?.[1] : undefined;
  return toSingleLine(finding ? `Review finding: ${finding}` : goal, MAX_PROBLEM_LENGTH);
}

/**
 * Returns the agent's lesson. Without one, a commit for feedback or for a fix leaves a tentative lesson. `liveFeedback`
 * is the latest feedback that arrived while `task` was unfinished.
 */
export function findTaskLesson(
  task: Task,
  { lesson, summary }: { lesson?: string; summary: string },
  { hasCommit, liveFeedback }: { hasCommit: boolean; liveFeedback?: string },
): LessonCandidate | null {
  if (lesson) return { text: lesson, source: task.requested ? 'feedback_summary' : 'agent' };
  if (!hasCommit || task.userChanges) return null;
  const feedback = task.requested ? getFeedbackText(task) : liveFeedback;
  if (feedback === undefined)
    return task.role === 'fix' && summary
      ? { text: `${describeFixedProblem(task)} → fixed: ${summary}`, source: 'fix' }
      : null;
  // Long feedback is specific to its ticket, and a truncated request could mislead.
  const isRemark = feedback.length <= MAX_LESSON_LENGTH && extractRules(feedback).length === 0;
  return isRemark ? { text: feedback, source: 'remark' } : null;
}
