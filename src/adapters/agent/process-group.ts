import { setTimeout as sleep } from 'node:timers/promises';

const GRACE_PERIOD_MS = 600;
const POLL_INTERVAL_MS = 20;

/** Sends SIGTERM to the process group of `leaderPid`, then SIGKILL if it still exists after `GRACE_PERIOD_MS`. */
export async function stopProcessGroup(leaderPid: number): Promise<void> {
  signalProcessGroup(leaderPid, 'SIGTERM');
  const deadline = performance.now() + GRACE_PERIOD_MS;
  while (signalProcessGroup(leaderPid, 0)) {
    if (performance.now() >= deadline) {
      signalProcessGroup(leaderPid, 'SIGKILL');
      return;
    }
    await sleep(POLL_INTERVAL_MS);
  }
}

/** Returns false if the process group no longer exists. */
export function signalProcessGroup(leaderPid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-leaderPid, signal);
  } catch {
    return false;
  }
}
