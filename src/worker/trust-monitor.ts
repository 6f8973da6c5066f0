import type { WorkerContext } from '../activities/runtime/worker-context.js';
import { readTrustNotice, writeTrustNotice } from '../adapters/storage/trust-notice.js';
import { computeTrustHash } from '../config/trust/approve.js';
import { describePendingSettings } from '../config/trust/errors.js';
import { createTrustNotice } from '../domain/decision/notices.js';
import { notifyUser } from './notify.js';

const CHECK_INTERVAL_MS = 2000;

/** Raises one notice for each set of settings that awaits approval. Calls `onApproved` when none is left. */
export function startTrustMonitor(worker: WorkerContext, onApproved: () => Promise<unknown>): void {
  let wasPending = false;
  async function updateNotice(): Promise<void> {
    const { trust } = worker.getConfig();
    const previous = readTrustNotice(worker.workspace);
    const isApprovalNew = wasPending && trust.status === 'trusted';
    wasPending = trust.status !== 'trusted';
    if (trust.status === 'trusted') {
      if (previous) writeTrustNotice(worker.workspace, null);
      if (isApprovalNew) await onApproved();
      return;
    }
    const consequence = trust.status === 'changed' ? 'runs use the last approved values' : 'runs wait';
    const reason = `${describePendingSettings(trust)} Until then, ${consequence}.`;
    const hash = computeTrustHash(trust);
    if (previous?.hash === hash && previous.reason === reason) return;
    const notice = { hash, reason, since: new Date().toISOString() };
    writeTrustNotice(worker.workspace, notice);
    // `forman trust` may have approved the settings and deleted the notice since `trust` was loaded.
    if (worker.getConfig().trust.status === 'trusted') return updateNotice();
    await notifyUser(worker, createTrustNotice(notice).decision);
  }
  const checkTrust = (): void => void updateNotice().catch(worker.warn);
  checkTrust();
  setInterval(checkTrust, CHECK_INTERVAL_MS).unref();
}
