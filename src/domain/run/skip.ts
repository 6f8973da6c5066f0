import { rejectInput } from '../decision/validate-answer.js';
import type { SkippedTask, Task } from '../task/task.js';
import { truncate } from '../text.js';
import { describeFinding, type Finding, listChangedPaths } from '../verification/evidence.js';
import type { CommandRejection } from '../versioned-state.js';
import { isMilestone } from './selectors.js';
import type { Run } from './state.js';

const MAX_GOAL_LENGTH = 300;

/** Why `task` cannot be skipped, or null if it can be or already is. */
export function validateSkip(run: Run, task: Task): CommandRejection | null {
  const { id } = run.ticket;
  if (task.isSkipped) return null;
  if (task.status === 'done')
    return rejectInput(
      `${task.id} has finished, so it cannot be skipped. \`forman feedback ${task.id} TEXT\` asks to change or undo its work.`,
    );
  if (task.role === 'resolve')
    return rejectInput(
      `${task.id} resolves a merge conflict, and the run cannot continue without it. \`forman takeover ${id}\` lets you resolve it, and \`forman cancel ${id}\` ends the run.`,
    );
  if (run.takeover?.task === task.id)
    return rejectInput(
      `You have taken ${task.id} over. \`forman resume ${id}\` hands it back, and then it can be skipped.`,
    );
  const hasOtherWork =
    isMilestone(run) ||
    run.inheritedCommits.length > 0 ||
    run.tasks.some((other) => other.id !== task.id && !other.isSkipped && (other.status !== 'done' || other.commit));
  if (hasOtherWork) return null;
  return rejectInput(
    `Without ${task.id}, ${id} would have no change to review. \`forman cancel ${id}\` ends the run, and \`forman feedback ${id} TEXT\` redirects it.`,
  );
}

export function describeRevokedSkip(taskId: string): string {
  return `${taskId} was not skipped, because its commit had already reached the branch. \`forman feedback ${taskId} TEXT\` asks to undo it.`;
}

export function listSkippedTasks({ tasks, inspection }: Run): SkippedTask[] {
  const ownTasks = tasks.filter(({ isSkipped }) => isSkipped);
  return [
    ...ownTasks.map(({ id, role, goal }) => ({ id, role, goal: truncate(goal, MAX_GOAL_LENGTH) })),
    ...(inspection?.skippedMemberTasks ?? []),
  ];
}

/** The skipped tasks whose absence leaves part of the ticket undone. */
export const listSkippedBuildTasks = (run: Run): SkippedTask[] =>
  listSkippedTasks(run).filter(({ role }) => role === 'build');

/** Omits each finding that names a skipped task, or a file that such a task declared and the branch does not change. */
export function omitSkippedWork(run: Run, findings: Finding[]): Finding[] {
  const changedPaths = listChangedPaths(run.inspection?.files ?? []);
  const skippedPaths = run.tasks
    .flatMap(({ isSkipped, files }) => (isSkipped ? files : []))
    .filter((path) => !changedPaths.includes(path));
  const names = [...listSkippedBuildTasks(run).map(({ id }) => id), ...skippedPaths].map((name) => name.toLowerCase());
  return findings.filter((finding) => !names.some((name) => describeFinding(finding).toLowerCase().includes(name)));
}

/** Guidance for the planner, the builders and the reviewer. */
export function describeSkippedTasks(run: Run): string[] {
  return listSkippedBuildTasks(run).map(
    ({ id, goal }) =>
      `I skipped the sub-task ${id} (${goal}), so its work is not on the branch and is out of scope. Unless I ask for it again, do not plan or build it. Its absence is no finding; in the evidence of a criterion that is unmet only for that reason, write ${id}. Work that depended on it must do without it.`,
  );
}
