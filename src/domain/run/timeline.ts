import type { TaskStatus } from '../task/task.js';
import { IDLE_SPAN_KINDS, type RecordedSpan } from './regions.js';
import { isAwaitingReview, isRunHalted, isRunOpen, shouldCancelStep } from './selectors.js';
import type { Run } from './state.js';

/** The state is one Temporal payload, so the oldest ended spans are dropped above this count. */
export const MAX_RECORDED_SPANS = 300;

type ActiveSpan = Pick<RecordedSpan, 'kind' | 'subject' | 'from'>;

/** A recheck can leave the review phase before its step ends, so both kinds of checks have one key. */
const getSpanKey = ({ kind, subject }: ActiveSpan): string => `${kind === 'recheck' ? 'runChecks' : kind} ${subject}`;

function listWorkSpans(run: Run, now: string): ActiveSpan[] {
  const step = run.activeStep?.kind;
  if (!step) return [];
  if (step !== 'build') return [{ kind: step === 'runChecks' && isAwaitingReview(run) ? 'recheck' : step, from: now }];
  return run.tasks.flatMap(({ id, status }) =>
    status === 'in_progress' ? { kind: 'task', subject: id, from: now } : [],
  );
}

function listIdleSpans(run: Run, now: string): ActiveSpan[] {
  const { pause, blocker, wait, phase } = run;
  if (!isRunOpen(run)) return [];
  const spans: ActiveSpan[] = [];
  if (pause.kind !== 'none') spans.push({ kind: 'paused', from: pause.since });
  if (blocker.kind !== 'none') spans.push({ kind: 'blocked', from: blocker.since });
  if (wait) spans.push({ kind: 'waiting', subject: wait.on, from: wait.since });
  if (!isRunHalted(run) && (phase.kind === 'awaitingReview' || phase.kind === 'awaitingTickets'))
    spans.push({ kind: phase.kind, from: now });
  return spans;
}

function getEndStatus(run: Run, { kind, subject, from }: RecordedSpan): TaskStatus {
  if (kind === 'task') return run.tasks.find(({ id, isSkipped }) => id === subject && !isSkipped)?.status ?? 'pending';
  if (IDLE_SPAN_KINDS.some((idleKind) => idleKind === kind)) return 'done';
  const { blocker, inspection } = run;
  if (blocker.kind === 'stepFailed' && blocker.since >= from) return blocker.status;
  // The merge ends the run before the step ends.
  if (kind === 'mergeIntoMilestone' && run.lifecycle.kind !== 'open' && run.lifecycle.outcome.merged) return 'done';
  if (shouldCancelStep(run) || blocker.kind === 'budget') return 'pending';
  const isCheck = kind === 'runChecks' || kind === 'recheck';
  return isCheck && inspection?.checks.some(({ passed }) => !passed) ? 'failed' : 'done';
}

/** Returns the timeline of `run` with spans opened and closed to match its state, or null if it already matches. */
export function updateTimeline(run: Run, now: string): RecordedSpan[] | null {
  const recorded = run.timeline ?? [];
  const active = [...listWorkSpans(run, now), ...listIdleSpans(run, now)];
  const activeKeys = new Set(active.map(getSpanKey));
  const openKeys = new Set(recorded.filter(({ to }) => to === null).map(getSpanKey));
  const started = active.filter((span) => !openKeys.has(getSpanKey(span)));
  if (started.length === 0 && openKeys.size === activeKeys.size) return null;

  // An outage's wait is cleared for each retry and returns with the same start, so it replaces its earlier span.
  const isReplaced = (span: RecordedSpan): boolean =>
    span.kind === 'waiting' &&
    started.some((other) => getSpanKey(other) === getSpanKey(span) && other.from === span.from);
  const spans = [
    ...recorded
      .filter((span) => !isReplaced(span))
      .map((span) =>
        span.to === null && !activeKeys.has(getSpanKey(span))
          ? { ...span, to: now, status: getEndStatus(run, span) }
          : span,
      ),
    ...started.map((span): RecordedSpan => ({ ...span, to: null, status: 'in_progress' })),
  ];
  let excessCount = spans.length - MAX_RECORDED_SPANS;
  return spans.filter(({ to }) => to === null || excessCount-- <= 0);
}
