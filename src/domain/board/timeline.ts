import { IDLE_SPAN_KINDS, type RecordedSpan, type SpanKind } from '../run/regions.js';
import type { Run } from '../run/state.js';
import type { Task, TaskStatus } from '../task/task.js';

export interface TimelineSpan {
  /** The task's id, or else the kind of span. Each attempt or round has a span with the same id. */
  id: string;
  label: string;
  /** `pending` if it was interrupted. */
  status: TaskStatus;
  from: string;
  /** Null while the span is in progress. */
  to: string | null;
  critical: boolean;
  /** The run did no work of its own. */
  idle: boolean;
}

const SPAN_LABELS: Record<SpanKind, string> = {
  prepare: 'Prepare the branch',
  refresh: 'Update the branch',
  plan: 'Plan',
  splitGoal: 'Split the goal',
  task: 'Withdrawn sub-task',
  runChecks: 'Run the checks',
  recheck: 'Run the checks again',
  review: 'Review the change',
  runTestPlan: 'Run the test plan',
  publish: 'Publish',
  mergeIntoMilestone: 'Merge into the milestone',
  paused: 'Paused',
  blocked: 'Blocked, waiting for you',
  waiting: 'Waiting',
  awaitingTickets: 'Waiting for its tickets',
  awaitingReview: 'Waiting for your review',
};

const getEndTime = ({ finishedAt }: Task): string => finishedAt ?? '9999';
const findLastFinished = (tasks: Task[]): Task | undefined =>
  tasks.reduce(
    (last: Task | undefined, task) => (last && getEndTime(last) >= getEndTime(task) ? last : task),
    undefined,
  );

/**
 * Walks back from the last task to finish, through each task's last-finishing dependency. A fix task depends on all
 * tasks that finished before it started.
 */
function findCriticalTasks(started: Task[]): Set<string> {
  const path = new Set<string>();
  for (let task = findLastFinished(started); task; ) {
    const { id, role, dependsOn, startedAt } = task;
    path.add(id);
    const isDependency = (other: Task): boolean =>
      role === 'build' ? dependsOn.includes(other.id) : getEndTime(other) <= (startedAt ?? '');
    task = findLastFinished(started.filter((other) => !path.has(other.id) && isDependency(other)));
  }
  return path;
}

/** A run of an earlier release recorded times only in its tasks, and a long run drops its oldest spans. */
function listUnrecordedSpans({ tasks, timeline = [] }: Run): RecordedSpan[] {
  const recordedIds = new Set(timeline.map(({ subject }) => subject));
  return tasks.flatMap(({ id, status, startedAt, finishedAt }) =>
    startedAt && finishedAt && !recordedIds.has(id)
      ? { kind: 'task', subject: id, from: startedAt, to: finishedAt, status }
      : [],
  );
}

/** Returns the spans of the run, sorted by start time. Every time was recorded; none is inferred. */
export function buildTimeline(run: Run): TimelineSpan[] {
  const criticalIds = findCriticalTasks(run.tasks.filter(({ startedAt }) => startedAt !== null));
  const goals = new Map(run.tasks.map(({ id, goal }) => [id, goal]));
  return [...listUnrecordedSpans(run), ...(run.timeline ?? [])]
    .map(({ kind, subject = '', ...times }): TimelineSpan => {
      if (kind === 'task')
        return {
          ...times,
          id: subject,
          label: goals.get(subject) ?? SPAN_LABELS.task,
          critical: criticalIds.has(subject),
          idle: false,
        };
      const idle = IDLE_SPAN_KINDS.some((idleKind) => idleKind === kind);
      return {
        ...times,
        id: kind,
        label: subject ? `${SPAN_LABELS[kind]}: ${subject}` : SPAN_LABELS[kind],
        critical: !idle,
        idle,
      };
    })
    .sort((a, b) => a.from.localeCompare(b.from));
}

/** The share of the total working time that one idle interval may take on the axis. */
const MAX_IDLE_SHARE = 0.1;

/**
 * Returns a function that maps each boundary of `spans`, in epoch milliseconds, to a position from 0 to 1. Intervals with
 * no work are shortened, because a night in review would leave no width for the work.
 */
export function createTimeScale(spans: { from: number; to: number; idle: boolean }[]): (time: number) => number {
  const times = [...new Set(spans.flatMap(({ from, to }) => [from, to]))].sort((a, b) => a - b);
  const intervals = times.map((time, index) => ({
    time,
    duration: time - (times[index - 1] ?? time),
    isWorking: spans.some(({ from, to, idle }) => !idle && from < time && to >= time),
  }));
  const workingMs = intervals.reduce((sum, { duration, isWorking }) => sum + (isWorking ? duration : 0), 0);
  const maxIdleMs = Math.max(1, workingMs * MAX_IDLE_SHARE);
  const offsets = new Map<number, number>();
  let total = 0;
  for (const { time, duration, isWorking } of intervals) {
    total += isWorking ? duration : Math.min(duration, maxIdleMs);
    offsets.set(time, total);
  }
  return (time) => (offsets.get(time) ?? 0) / Math.max(1, total);
}
