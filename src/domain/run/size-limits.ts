import { formatKilobytes, MAX_STATE_BYTES, measureJsonBytes, takeWithinBytes } from '../payload-size.js';
import type { RunEvent } from './events.js';
import type { ExternalEvent } from './external-events.js';
import { isRunOpen } from './selectors.js';
import type { Run } from './state.js';

/** Bounds the growth from the events that are never refused, which add a session or a decision to a task. */
export const MAX_RUN_TASKS = 400;
/** The inputs of the activities that one workflow task schedules share a gRPC message of at most 4 MB. */
const MAX_SCHEDULED_BYTES = 3_000_000;
/** More than the notes of a fix task can hold, so that those still end with a truncation marker. */
const MAX_INLINE_COMMENTS_BYTES = 500_000;

/** Limits the only list in an external event whose length has no bound. */
export function limitEventSize(event: ExternalEvent): ExternalEvent {
  if (event.kind !== 'feedback') return event;
  const inline = takeWithinBytes(event.feedback.inline, MAX_INLINE_COMMENTS_BYTES);
  return { ...event, feedback: { ...event.feedback, inline } };
}

/** The number of tasks that can run at once. The size of `run` bounds the input of each. */
export function getTaskConcurrency(run: Run): number {
  return Math.min(run.policy.concurrency, Math.max(1, Math.floor(MAX_SCHEDULED_BYTES / measureJsonBytes(run))));
}

/** True for an event that brings new data, and that the workflow can do without. Control events are always applied. */
function isRefusable(event: RunEvent): boolean {
  switch (event.kind) {
    case 'command':
      return 'text' in event.command || (event.command.kind === 'resume' && Boolean(event.command.note));
    case 'external':
    case 'prepared':
    case 'refreshed':
    case 'tasksPlanned':
    case 'splitProposed':
    case 'taskFinished':
    case 'inspected':
    case 'reviewFinished':
    case 'testPlanFinished':
    case 'published':
      return true;
    default:
      return false;
  }
}

/** Describes the limit that `event` exceeds by turning `run` into the compacted `next`. Null if it can be applied. */
export function findExceededLimit(run: Run, event: RunEvent, next: Run): string | null {
  if (!isRefusable(event) || !isRunOpen(next)) return null;
  if (next.tasks.length > Math.max(MAX_RUN_TASKS, run.tasks.length)) return `${MAX_RUN_TASKS} sub-tasks and fix rounds`;
  const size = measureJsonBytes(next);
  return size > MAX_STATE_BYTES && size > measureJsonBytes(run) ? `${formatKilobytes(MAX_STATE_BYTES)} of state` : null;
}
