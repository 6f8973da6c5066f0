import { existsSync, fstatSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { readRecord } from '../adapters/storage/files.js';
import type { Workspace } from '../adapters/storage/workspace.js';
import type { Environment } from '../config/paths.js';
import { sendSignal } from '../engine/process/daemon.js';
import { isDiskFull } from '../engine/process/disk-space.js';
import { getServerFiles, getUiFiles, isProcessAlive, serverRecordSchema } from '../engine/process/process-files.js';
import { ensureServer } from '../engine/process/server.js';
import { ensureUi } from '../engine/process/ui-process.js';
import { getLocalTarget, type ServerTarget } from '../engine/target.js';

const CHECK_INTERVAL_MS = 500;
const UI_RETRY_DELAY_MS = 60_000;

export interface HealthMonitorOptions {
  workspace: Workspace;
  target: ServerTarget;
  env: Environment;
  /** The descriptor of the worker's own lock. */
  lock: number;
  stop(reason: string): void;
  warn(error: unknown): void;
}

/**
 * Restarts the Temporal server or its UI if its lock is released, and stops the worker if FORMAN_HOME is deleted.
 * Returns a function that stops the monitor.
 */
export function startHealthMonitor({ workspace, target, env, lock, stop, warn }: HealthMonitorOptions): () => void {
  const { home } = workspace;
  const files = getServerFiles(home);
  let server = target.external ? null : readRecord(files.record, serverRecordSchema);
  let isRestarting = false;
  let isRestartingUi = false;

  async function restartServer(): Promise<void> {
    isRestarting = true;
    try {
      server = await ensureServer(home, env, warn);
      if (getLocalTarget(home, server).address !== target.address) stop('The server has moved to another port.');
    } catch (error) {
      if (!isDiskFull(home)) stop(String(error));
    }
    isRestarting = false;
  }

  async function restartUi(): Promise<void> {
    isRestartingUi = true;
    await ensureUi(target, env).catch((error: unknown) => {
      warn(error);
      return sleep(UI_RETRY_DELAY_MS);
    });
    isRestartingUi = false;
  }

  const timer = setInterval(() => {
    if (fstatSync(lock).nlink === 0) {
      // Kill the server, because without its record no command could find and stop it.
      if (server && readRecord(files.record, serverRecordSchema)?.pid !== server.pid) sendSignal(server.pid, 'SIGKILL');
      warn('FORMAN_HOME was deleted.');
      // Exit without saving: a partly deleted worktree would be saved as file deletions. The process supervisor stops
      // the agents.
      process.exit(0);
    }
    if (server && !isRestarting && existsSync(files.lock)) {
      if (isProcessAlive(files)) server = readRecord(files.record, serverRecordSchema) ?? server;
      // On a full disk, wait for space.
      else if (!isDiskFull(home)) void restartServer();
      if (!isRestartingUi && !isProcessAlive(getUiFiles(target)) && !isDiskFull(home)) void restartUi();
    }
  }, CHECK_INTERVAL_MS);
  return () => clearInterval(timer);
}
