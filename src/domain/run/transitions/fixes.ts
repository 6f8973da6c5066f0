import type { FixBrief } from '../../task/fix-briefs.js';
import { createTask, type Task } from '../../task/task.js';
import type { RunDraft } from '../state.js';
import { withdrawReviewDecision } from './blockers.js';

/**
 * Adds a fix task, or with `mergeCommit` a resolve task. All rework is a task, so that it has the same retries, commits
 * and blockers as planned work.
 */
export function addFixTask(run: RunDraft, brief: FixBrief, mergeCommit: string | null = null): Task {
  const id = `${run.ticket.id}.fix${++run.counters.fixes}`;
  const task = { ...createTask(id, mergeCommit ? 'resolve' : 'fix', brief), merge: mergeCommit };
  addReworkTask(run, task);
  return task;
}

export function addReworkTask(run: RunDraft, task: Task): void {
  run.tasks.push(task);
  withdrawReviewDecision(run);
  // These two phases lead to `building` anyway.
  if (run.phase.kind !== 'preparing' && run.phase.kind !== 'planning') run.phase = { kind: 'building' };
}

/** Removes the matching unfinished tasks, with their decisions and sessions. Their partial work stays in git. */
export function dropTasks(run: RunDraft, predicate: (task: Task) => boolean): void {
  const droppedIds = new Set(run.tasks.filter((task) => task.status !== 'done' && predicate(task)).map(({ id }) => id));
  if (droppedIds.size === 0) return;
  run.tasks = run.tasks.filter(({ id }) => !droppedIds.has(id));
  run.decisions = run.decisions.filter(({ task }) => !droppedIds.has(task ?? ''));
  // A running session keeps its entry, so that its cost is still recorded when it returns.
  if (run.activeStep?.kind !== 'build') for (const id of droppedIds) delete run.sessions[id];
}
