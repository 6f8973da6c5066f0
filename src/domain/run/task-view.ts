import { isTaskOpen, type Task, type TaskStatus } from '../task/task.js';
import { roundUsd } from '../text.js';
import { isRunOpen } from './selectors.js';
import { validateSkip } from './skip.js';
import type { Run } from './state.js';

export interface TaskView {
  id: string;
  goal: string;
  status: TaskStatus;
  depends_on: string[];
  blocked_reason: string | null;
  log: string | null;
  started_at: string | null;
  finished_at: string | null;
  session_id: string | null;
  cost_usd: number | null;
  attempts: number;
  commit: string | null;
  /** Present if the user has skipped it. Its status is then `done`, with no commit. */
  skipped?: boolean;
  /** Present if the `skip` command would skip it. */
  can_skip?: boolean;
}

export function toTaskView(run: Run, task: Task): TaskView {
  return {
    id: task.id,
    goal: task.goal,
    status: task.status,
    depends_on: task.dependsOn,
    blocked_reason: task.status === 'blocked' || task.status === 'failed' ? task.reason : null,
    log: task.log,
    started_at: task.startedAt,
    finished_at: task.finishedAt,
    session_id: task.sessionId,
    cost_usd: task.costUsd === null ? null : roundUsd(task.costUsd),
    attempts: task.attempts,
    commit: task.commit,
    ...(task.isSkipped && task.status === 'done' && { skipped: true }),
    ...(isRunOpen(run) && isTaskOpen(task) && !validateSkip(run, task) && { can_skip: true }),
  };
}
