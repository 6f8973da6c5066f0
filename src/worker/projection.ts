import type { InjectedSinks } from '@temporalio/worker';
import type { WorkerContext } from '../activities/runtime/worker-context.js';
import { readFiling, writeFiling } from '../adapters/storage/filings.js';
import { refreshMemberView } from '../adapters/storage/member-runs.js';
import {
  createRunProjector,
  readRunView,
  readRunViews,
  readSnapshot,
  writeDispatcherState,
} from '../adapters/storage/runs.js';
import { readOpenSessionCosts } from '../adapters/storage/sessions.js';
import { getReportedOutboxFailure, getRunStatus, isRunClosed } from '../domain/run/selectors.js';
import type { Run } from '../domain/run/state.js';
import { isWorking } from '../domain/run/view.js';
import type { Projections } from '../workflows/sinks.js';
import { createPlanProjection } from './plan-projection.js';
import { createRetryingWriter } from './retrying-writer.js';
import type { StateListeners } from './state-listeners.js';

export interface Projection {
  sinks: InjectedSinks<Projections>;
  /** Stores the latest state of `run` in memory immediately, and schedules a write to disk. */
  updateRun(run: Run): void;
  flush(): void;
}

/** Writes are delayed by this long, which keeps them off the critical path between agent sessions. */
const WRITE_DELAY_MS = { normal: 5, busy: 150 };
const BUSY_RUN_COUNT = 4;
/** Briefs and manifests are written after this long without a change, since no code reads them. */
const DOCUMENT_DEBOUNCE_MS = 400;
const SESSION_COST_POLL_MS = 500;

const isIdle = (run: Run): boolean => !isWorking({ status: getRunStatus(run) });

/** Whether a command may be waiting for this state, in which case it is written without delay. */
function isAwaited(run: Run, previous: Run | undefined): boolean {
  const hasNewCommand = previous?.key !== run.key || previous.counters.commands !== run.counters.commands;
  return hasNewCommand || (isIdle(run) && (run.pendingWrites.length === 0 || getReportedOutboxFailure(run) !== null));
}

/**
 * Writes workflow states to files, and then calls `listeners` with each run's state and the one written before it. A
 * workflow publishes after every event, so a write waits at least until the next tick and uses only the latest state.
 */
export function createProjection(worker: WorkerContext, listeners: StateListeners): Projection {
  const writeRunFiles = createRunProjector(worker.workspace);
  const pending = new Map<string, { run: Run; previous: Run | undefined; timer: NodeJS.Timeout }>();
  const documentTimers = new Map<string, NodeJS.Timeout>();
  for (const { ticket, phase, host } of readRunViews(worker.workspace)) {
    const run = phase !== 'closed' && host === worker.identity.host ? readSnapshot(worker.workspace, ticket) : null;
    if (run) worker.openRuns.set(ticket, run);
  }

  const runAndLogErrors = (action: () => void): void => {
    try {
      action();
    } catch (error) {
      worker.warn(error);
    }
  };

  const tryWrite = createRetryingWriter(worker.warn);
  const isBusy = (): boolean =>
    [...worker.openRuns.values()].filter(({ activeStep }) => activeStep).length >= BUSY_RUN_COUNT;

  function writeDocuments(id: string): void {
    documentTimers.delete(id);
    const run = worker.openRuns.get(id);
    if (run) tryWrite(`run ${id}`, () => writeRunFiles(run));
  }

  function flushRun(id: string): void {
    const { run, previous, timer } = pending.get(id) ?? {};
    if (!run) return;
    clearTimeout(timer);
    pending.delete(id);
    const skipDocuments = !isIdle(run);
    tryWrite(`run ${id}`, () => writeRunFiles(run, skipDocuments));
    const milestoneId = run.costUsd === previous?.costUsd ? null : run.membership?.targetMilestone?.ticket;
    if (milestoneId) runAndLogErrors(() => refreshMemberView(worker.workspace, milestoneId));
    clearTimeout(documentTimers.get(id));
    if (skipDocuments) documentTimers.set(id, setTimeout(writeDocuments, DOCUMENT_DEBOUNCE_MS, id));
    else documentTimers.delete(id);
    if (isRunClosed(run)) worker.openRuns.delete(id);
    runAndLogErrors(() => listeners.onRunChange(run, previous));
  }

  function updateRun(run: Run): void {
    const { id } = run.ticket;
    const { previous, timer } = pending.get(id) ?? {
      previous: worker.openRuns.get(id),
      timer: setTimeout(flushRun, isBusy() ? WRITE_DELAY_MS.busy : WRITE_DELAY_MS.normal, id),
    };
    pending.set(id, { run, previous, timer });
    worker.openRuns.set(id, run);
    if (isAwaited(run, previous)) setImmediate(flushRun, id);
  }

  /** The costs of its open sessions when each state was last written. */
  const writtenCosts = new WeakMap<Run, string>();

  /** Running sessions spend without changing the workflow's state, which keeps its history short. */
  function writeSessionCosts(): void {
    for (const [id, run] of worker.openRuns) {
      if (!run.activeStep || pending.has(id)) continue;
      const costs = JSON.stringify(readOpenSessionCosts(worker.workspace, run));
      if (costs === (writtenCosts.get(run) ?? '[]')) continue;
      writtenCosts.set(run, costs);
      // A command that has terminated the workflow has written a later state.
      if (readRunView(worker.workspace, id)?.revision !== run.revision) continue;
      tryWrite(`run ${id}`, () => writeRunFiles(run, true));
    }
  }
  setInterval(runAndLogErrors, SESSION_COST_POLL_MS, writeSessionCosts).unref();

  const flushRuns = (): void => [...pending.keys()].forEach(flushRun);
  // Flush runs first, so that a command that follows a plan reads current run files.
  const plans = createPlanProjection(worker, flushRuns);

  function flushAll(): void {
    plans.flush();
    for (const id of [...documentTimers.keys()]) writeDocuments(id);
  }

  const projection: InjectedSinks<Projections>['projection'] = {
    updateRun: { fn: (_, run) => updateRun(run) },
    updateFiling: {
      fn: (_, filing) =>
        tryWrite(`filing ${filing.key}`, () => {
          const previous = readFiling(worker.workspace, filing.key);
          writeFiling(worker.workspace, filing);
          listeners.onFilingChange(filing, previous);
        }),
    },
    updatePlan: { fn: (_, plan) => plans.updatePlan(plan) },
    updateDispatcher: {
      fn: (_, dispatch) =>
        tryWrite('dispatcher', () => {
          writeDispatcherState(worker.workspace, dispatch);
          listeners.onDispatcherChange();
        }),
    },
  };
  return { sinks: { projection }, updateRun, flush: flushAll };
}
