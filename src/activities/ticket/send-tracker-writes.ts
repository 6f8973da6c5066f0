import { sendWrite, type WriteDestinations } from '../../adapters/tracker/send-write.js';
import type { TrackerWriteResult } from '../../domain/run/step-results.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import { toWriteFailure } from '../runtime/write-failure.js';
import type { TrackerWritesInput } from '../types.js';
import { updateReport } from './write-report.js';

/**
 * Sends `input.writes` in order and stops at the first retryable failure. A refused write is dropped with a warning.
 */
export async function sendTrackerWrites(
  context: ActivityContext,
  input: TrackerWritesInput,
): Promise<TrackerWriteResult> {
  const { worker, git, config, redact } = context;
  const destinations: WriteDestinations = {
    redact,
    getTracker: () => worker.getTracker(input.tracker, config),
    getCodeHostAccess: () => worker.getCodeHostAccess(git, config),
  };
  const warnings: string[] = [];
  for (const [settledCount, pendingWrite] of input.writes.entries()) {
    try {
      if (pendingWrite.write.kind === 'report') await updateReport(context, input.ticket.id);
      const warning = await sendWrite(destinations, input.ticket, pendingWrite);
      if (warning) warnings.push(warning);
    } catch (error) {
      // Other errors are retried as outages, because an invalid tracker file may be fixed later.
      const failure = toWriteFailure(error, 'outage');
      if (failure.errorKind !== 'refused') return { settledCount, warnings, failure };
      warnings.push(`The tracker refused a ${pendingWrite.write.kind}, which was dropped: ${failure.reason}`);
    }
  }
  return { settledCount: input.writes.length, warnings, failure: null };
}
