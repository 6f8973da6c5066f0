import type { WorkerContext } from '../activities/runtime/worker-context.js';
import type { WorkflowGateway } from '../activities/runtime/workflow-gateway.js';
import { readSessionCosts } from '../adapters/storage/sessions.js';
import { getCostToday, readDaySpending } from '../adapters/storage/spending.js';
import { getErrorMessage } from '../domain/errors.js';
import { type SpendingExchange, syncSharedSpending } from '../engine/workflows/shared-spending.js';

const CAP_CHECK_INTERVAL_MS = 1000;
const PUBLISH_INTERVAL_MS = 500;
const FETCH_INTERVAL_MS = 3000;

/** Tells each open run what its sessions had cost when the previous worker stopped. */
export async function reportInterruptedCosts(worker: WorkerContext, workflows: WorkflowGateway): Promise<void> {
  await Promise.all(
    [...worker.openRuns.values()].map(async (run) => {
      const event = readSessionCosts(worker.workspace, run);
      if (event) await workflows.sendEvents(run, [event]).catch(worker.warn);
    }),
  );
}

/** Calls `onChange` when the day cap is reached, and when midnight or a changed setting lifts it. */
export function startDayCapMonitor(worker: WorkerContext, onChange: () => Promise<unknown>): void {
  let wasReached: boolean | undefined;
  async function checkCap(): Promise<void> {
    const { budget } = worker.getConfig().settings;
    const isReached = readDaySpending(worker.workspace, budget).paused !== null;
    const hasChanged = wasReached === !isReached;
    wasReached = isReached;
    if (hasChanged) await onChange();
  }
  const runCheck = (): void => void checkCap().catch(worker.warn);
  runCheck();
  setInterval(runCheck, CAP_CHECK_INTERVAL_MS).unref();
}

/** Publishes this host's spending to a shared server as it changes, and fetches that of the other hosts. */
export function startSpendingSync(exchange: SpendingExchange, warn: (error: unknown) => void): void {
  let [syncedUsd, syncedAt, lastError] = [0, Number.NEGATIVE_INFINITY, ''];
  async function sync(): Promise<void> {
    try {
      const todayUsd = getCostToday(exchange.workspace);
      if (todayUsd === syncedUsd && performance.now() - syncedAt < FETCH_INTERVAL_MS) return;
      [syncedUsd, syncedAt] = [todayUsd, performance.now()];
      await syncSharedSpending(exchange, 'own');
      lastError = '';
    } catch (error) {
      if (getErrorMessage(error) !== lastError) warn(error);
      lastError = getErrorMessage(error);
    } finally {
      setTimeout(sync, PUBLISH_INTERVAL_MS).unref();
    }
  }
  void sync();
}
