import { findOverlappingRuns } from '../activities/dispatcher/merge-order.js';
import type { WorkerContext } from '../activities/runtime/worker-context.js';
import { countUnpublishedCommits, pushCheckpoint } from '../activities/ticket/push-checkpoint.js';
import { getLogPath, openLog } from '../adapters/storage/activity-log.js';
import { readMergedMemberRuns } from '../adapters/storage/member-runs.js';
import { readSignInFailure } from '../adapters/storage/notices.js';
import { readDispatcherState } from '../adapters/storage/runs.js';
import { createSignInNotice } from '../domain/decision/notices.js';
import { createFollowUpFiling } from '../domain/filing/follow-up.js';
import type { Filing } from '../domain/filing/state.js';
import { getReportedOutboxFailure, getRunStatus } from '../domain/run/selectors.js';
import type { Run } from '../domain/run/state.js';
import { isWorking } from '../domain/run/view.js';
import type { TemporalClient } from '../engine/connection.js';
import { signalDispatcher } from '../engine/workflows/dispatchers.js';
import { startFiling } from '../engine/workflows/start-filing.js';
import { wakeSignal } from '../workflows/messages.js';
import { notifyUser } from './notify.js';
import { createRunNotifier } from './run-notifier.js';

/** Runs that stop working within this interval share one wake signal. */
const WAKE_DELAY_MS = 20;

/** Best-effort side effects of a state change. A later poll or command compensates for any that a crash loses. */
export interface StateListeners {
  onRunChange(run: Run, previous: Run | undefined): void;
  onFilingChange(filing: Filing, previous: Filing | null): void;
  onDispatcherChange(): void;
}

export function createStateListeners(worker: WorkerContext, temporal: TemporalClient, shared: boolean): StateListeners {
  let isWakeScheduled = false;
  const wakeDispatcher = (poll: boolean): void => {
    isWakeScheduled = false;
    signalDispatcher(temporal, worker.identity, { signal: wakeSignal, args: [{ poll }] }).catch(worker.warn);
  };
  const isPicking = (): boolean => {
    const dispatcher = readDispatcherState(worker.workspace);
    return Boolean(dispatcher?.watch || dispatcher?.drain);
  };
  const notifyRunChange = createRunNotifier((entry) => notifyUser(worker, entry).catch(worker.warn));
  let notifiedFailureTime: string | undefined;
  const notifySignInFailure = (): void => {
    const failure = readSignInFailure(worker.workspace);
    if (failure && failure.since !== notifiedFailureTime)
      notifyUser(worker, createSignInNotice(failure, 0).decision).catch(worker.warn);
    notifiedFailureTime = failure?.since;
  };

  return {
    onDispatcherChange: notifySignInFailure,
    onRunChange(run, previous) {
      if (previous?.key !== run.key) return;
      if (getReportedOutboxFailure(run)) notifySignInFailure();
      notifyRunChange(run, previous);
      // The run's state is redacted already.
      for (const note of run.notes.filter((text) => !previous.notes.includes(text)))
        openLog(getLogPath(worker.workspace, run.ticket.id), 'forman', (text) => text)(note);

      if (shared && countUnpublishedCommits(run) !== countUnpublishedCommits(previous))
        pushCheckpoint(worker, run).catch(worker.warn);

      const status = getRunStatus(run);
      if (status === getRunStatus(previous) || isWorking({ status })) return;
      const followUp =
        status === 'done' && createFollowUpFiling(run, readMergedMemberRuns(worker.workspace, run), worker.getConfig());
      if (followUp) startFiling(temporal, worker.identity, followUp, false).catch(worker.warn);
      if (isWakeScheduled) return;
      const hasChildren = [...worker.openRuns.values()].some(({ parents }) =>
        parents.some(({ ticket }) => ticket === run.ticket.id),
      );
      isWakeScheduled = isPicking() || hasChildren || findOverlappingRuns(run, worker.openRuns.values()).length > 0;
      if (isWakeScheduled) setTimeout(wakeDispatcher, WAKE_DELAY_MS, false);
    },
    onFilingChange(filing, previous) {
      if (filing.decision && !previous?.decision) notifyUser(worker, filing.decision).catch(worker.warn);
      if (filing.status === 'filed' && previous?.status !== 'filed' && isPicking()) wakeDispatcher(true);
    },
  };
}
