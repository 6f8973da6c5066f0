import { type Graph, getChainLengths } from '../graph.js';
import type { Task } from './task.js';

type Schedulable = Pick<Task, 'id' | 'status' | 'dependsOn' | 'files'>;

export function buildTaskGraph(tasks: Schedulable[]): Graph {
  return new Map(tasks.map((task) => [task.id, task.dependsOn]));
}

/** Returns the segments of `path` before the first glob segment, in lower case for case-insensitive file systems. */
function getLiteralPrefix(path: string): string[] {
  const segments = path
    .toLowerCase()
    .split(/[\\/]/)
    .filter((segment) => segment !== '' && segment !== '.');
  const globIndex = segments.findIndex((segment) => /[*?{]/.test(segment));
  return globIndex === -1 ? segments : segments.slice(0, globIndex);
}

/** True if the path lists `a` and `b` could match the same file. A directory or glob covers its whole subtree. */
export function hasFileOverlap(a: string[], b: string[]): boolean {
  const otherPrefixes = b.map(getLiteralPrefix);
  return a
    .map(getLiteralPrefix)
    .some((prefix) =>
      otherPrefixes.some((other) => prefix.every((segment, index) => (other[index] ?? segment) === segment)),
    );
}

/**
 * Returns the pending tasks whose dependencies are done and whose files overlap no active task, up to `concurrency`
 * active tasks. The longest dependency chain goes first.
 */
export function selectStartableTasks<T extends Schedulable>(tasks: T[], concurrency: number): T[] {
  const doneIds = new Set(tasks.filter((task) => task.status === 'done').map((task) => task.id));
  const activeTasks = tasks.filter((task) => task.status === 'in_progress');
  const runningCount = activeTasks.length;
  const chainLengthById = getChainLengths(buildTaskGraph(tasks));
  const ready = tasks
    .filter((task) => task.status === 'pending' && task.dependsOn.every((id) => doneIds.has(id)))
    .sort((a, b) => (chainLengthById.get(b.id) ?? 0) - (chainLengthById.get(a.id) ?? 0));
  for (const task of ready) {
    if (
      activeTasks.length < concurrency &&
      !activeTasks.some((activeTask) => hasFileOverlap(activeTask.files, task.files))
    )
      activeTasks.push(task);
  }
  return activeTasks.slice(runningCount);
}

/**
 * `resolve` and `fix` tasks may change any file, so they run exclusively: `resolve` before `build` tasks, `fix` after
 * them. The user's own changes also go first, so that the other tasks build on them.
 */
export function selectNextTasks(tasks: Task[], concurrency: number): Task[] {
  const unfinished = tasks.filter((task) => task.status !== 'done');
  const running = unfinished.filter((task) => task.status === 'in_progress');
  if (running.some((task) => task.role !== 'build')) return [];
  const firstTask =
    unfinished.find((task) => task.role === 'resolve') ?? unfinished.find((task) => task.userChanges === 'complete');
  if (!firstTask && unfinished.some((task) => task.role === 'build')) {
    return selectStartableTasks(
      tasks.filter((task) => task.role === 'build'),
      concurrency,
    );
  }
  const next = firstTask ?? unfinished.find((task) => task.status === 'pending');
  return next?.status === 'pending' && running.length === 0 ? [next] : [];
}
