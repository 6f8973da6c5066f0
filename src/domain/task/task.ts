import { toSingleLine, truncate } from '../text.js';

export type TaskStatus = 'pending' | 'in_progress' | 'done' | 'blocked' | 'failed';

/** The instructions for one agent session, written by the planner or, for a fix, by forman. */
export interface TaskBrief {
  goal: string;
  /** The files that the task will write. Tasks with overlapping files do not run concurrently. */
  files: string[];
  definitionOfDone: string[];
  testPlan: string[];
  notes: string;
}

/** A planned sub-task, a fix round or a merge conflict resolution. Each produces at most one commit. */
export interface Task extends TaskBrief {
  id: string;
  role: 'build' | 'fix' | 'resolve';
  dependsOn: string[];
  status: TaskStatus;
  /** For `resolve`: the commit that is being merged in. */
  merge: string | null;
  /** True if the user requested this task. */
  requested?: boolean;
  /** The user has skipped it. It is `in_progress` until its session stops, and then `done` with no commit. */
  isSkipped?: boolean;
  /** The user did some of the work in a takeover. If it is `complete`, an agent starts only if the commit fails. */
  userChanges?: 'partial' | 'complete';
  /** The number of finished sessions, with any outcome. */
  attempts: number;
  /** The number of failures since the last user intervention. */
  failures: number;
  /** How often its commit conflicted with another task's. If above zero, its sessions use the `resolve` role. */
  conflicts: number;
  /** Why the last attempt did not finish. */
  reason: string | null;
  ranOutOfTurns: boolean;
  /** The user's answers to this task's blockers. */
  guidance: string[];
  /** The agent's summary of its work, included in the prompts of sibling tasks. */
  log: string | null;
  assumptions: string[];
  /** Null if the task is unfinished or made no changes. */
  commit: string | null;
  startedAt: string | null;
  finishedAt: string | null;
  sessionId: string | null;
  costUsd: number | null;
}

export interface PlannedTask extends TaskBrief {
  /** 1-based positions of tasks in the same plan. */
  dependsOn: number[];
}

/** The information about another task that is included in a task's prompt. */
export interface SiblingTask {
  id: string;
  goal: string;
  /** Null until the task is done. */
  log: string | null;
}

export type SkippedTask = Pick<Task, 'id' | 'role' | 'goal'>;

export const MAX_TASKS = 100;
export const MAX_NOTES_LENGTH = 60_000;

export const isTaskOpen = ({ status, isSkipped }: Task): boolean => status !== 'done' && !isSkipped;

export function createTask(id: string, role: Task['role'], brief: Partial<TaskBrief> & { goal: string }): Task {
  return {
    id,
    role,
    goal: toSingleLine(brief.goal, 2000),
    files: brief.files ?? [],
    definitionOfDone: brief.definitionOfDone ?? [],
    testPlan: brief.testPlan ?? [],
    notes: truncate(brief.notes ?? '', MAX_NOTES_LENGTH),
    dependsOn: [],
    status: 'pending',
    merge: null,
    attempts: 0,
    failures: 0,
    conflicts: 0,
    reason: null,
    ranOutOfTurns: false,
    guidance: [],
    log: null,
    assumptions: [],
    commit: null,
    startedAt: null,
    finishedAt: null,
    sessionId: null,
    costUsd: null,
  };
}

/** Creates `build` tasks from `plan`, numbered from `existingTaskCount + 1`. */
export function createTasksFromPlan(ticket: string, plan: PlannedTask[], existingTaskCount: number): Task[] {
  const formatTaskId = (position: number): string =>
    `${ticket}.${String(existingTaskCount + position).padStart(2, '0')}`;
  return plan.map((plannedTask, index) => ({
    ...createTask(formatTaskId(index + 1), 'build', plannedTask),
    dependsOn: [...new Set(plannedTask.dependsOn)].map(formatTaskId),
  }));
}
