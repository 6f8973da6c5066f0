import type { LogEntry } from '../../client/runs/logs.js';
import { describeTaskStatus } from '../../domain/run/manifest.js';
import type { TaskView } from '../../domain/run/task-view.js';
import { isWorking, type RunView } from '../../domain/run/view.js';
import { formatDuration, toSingleLine } from '../../domain/text.js';
import { fitColumns, formatTable } from '../layout.js';
import { color } from '../output.js';
import { formatOptionalCost, formatStatusLabel, formatTaskIcon } from './run.js';

/** The latest log entry per source (task id or step name), in order of recency, newest last. */
export type LatestLogEntries = Map<string, LogEntry>;

export function recordLogEntries(activity: LatestLogEntries, entries: LogEntry[]): LatestLogEntries {
  for (const entry of entries) {
    activity.delete(entry.source);
    activity.set(entry.source, entry);
  }
  return activity;
}

const getAllTasks = ({ subtasks, fixes }: RunView): TaskView[] => [...subtasks, ...fixes];

/** Returns a running task's latest entry. Entries before `started_at` belong to an earlier attempt or run. */
function getTaskEntry({ id, status, started_at }: TaskView, activity: LatestLogEntries): LogEntry | undefined {
  const entry = status === 'in_progress' ? activity.get(id) : undefined;
  return entry && entry.at >= (started_at ?? '') ? entry : undefined;
}

/** Returns the latest entry of a step, such as planning or checks, if no task is running. */
function getStepEntry(state: RunView, activity: LatestLogEntries): LogEntry | undefined {
  const latest = [...activity.values()].at(-1);
  if (!latest || latest.source.startsWith(state.ticket) || latest.at < state.pulled_at) return undefined;
  // A goal or milestone that waits for its tickets has no active step.
  if (state.stage === 'building' && getAllTasks(state).length === 0) return undefined;
  const isActive = isWorking(state) || state.rechecking;
  return isActive && getAllTasks(state).every(({ status }) => status !== 'in_progress') ? latest : undefined;
}

/** Truncates only the title to fit `width`, so that the status and `details` stay visible. */
export function formatRunHeading(state: RunView, details: string, width: number): string {
  const row = [`${state.ticket} ${toSingleLine(state.title)}`, formatStatusLabel(state), details];
  const [title = '', stage] = fitColumns([[...row, '']], [0, row.length], width)[0] ?? [];
  return `${color.bold(title)}  ${stage}  ${color.dim(details)}`.trimEnd();
}

export function formatTaskRows(state: RunView, activity: LatestLogEntries, width: number, animate: boolean): string[] {
  const tasks = getAllTasks(state);
  const formatRow = (task: TaskView): string[] => {
    const liveEntry = getTaskEntry(task, activity);
    const end = task.finished_at ? Date.parse(task.finished_at) : Date.now();
    return [
      `  ${task.skipped ? color.yellow('-') : formatTaskIcon(task.status, animate)} ${task.id}`,
      toSingleLine(task.goal, 72),
      task.started_at && task.status !== 'pending' ? formatDuration(end - Date.parse(task.started_at)) : '',
      formatOptionalCost(task.cost_usd, state.cost_estimated),
      toSingleLine(liveEntry?.text ?? describeTaskStatus(task, tasks) ?? '', 120),
    ];
  };
  const rows = fitColumns(tasks.map(formatRow), [1, 4], width).map((cells) =>
    cells.map((cell, index) => (index < 2 ? cell : color.dim(cell))),
  );
  const step = getStepEntry(state, activity);
  return [
    ...formatTable(rows),
    ...(step
      ? [`  ${formatTaskIcon('in_progress', animate)} ${step.source}  ${color.dim(toSingleLine(step.text))}`]
      : []),
  ];
}
