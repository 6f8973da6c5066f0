import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, openSync, renameSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { tryAcquireLock } from '../../adapters/storage/file-lock.js';
import { readText } from '../../adapters/storage/files.js';
import type { Environment } from '../../config/paths.js';
import { stripControlCharacters } from '../../domain/text.js';
import { isProcessAlive, type ProcessFiles } from './process-files.js';

const MAX_LOG_BYTES = 5 * 1024 * 1024;

export async function waitUntil(predicate: () => boolean | Promise<boolean>, timeoutMs: number): Promise<boolean> {
  // Count iterations instead of elapsed time, so that system sleep does not consume the timeout.
  for (let waitedMs = 0; waitedMs < timeoutMs; waitedMs += 10) {
    if (await predicate()) return true;
    await sleep(10);
  }
  return predicate();
}

/** Acquires the lock of an exited process. Retries, because `isProcessAlive` callers hold it briefly. */
export async function acquireProcessLock(files: ProcessFiles): Promise<number> {
  let fd: number | null = null;
  await waitUntil(() => {
    fd = tryAcquireLock(files.lock);
    return fd !== null;
  }, 5000);
  if (fd === null) throw new Error(`Another process holds ${files.lock}.`);
  return fd;
}

/** Starts a detached process. It inherits the lock as descriptor 3, and so holds it for its whole lifetime. */
export async function startDaemon(
  files: ProcessFiles,
  argv: string[],
  options: { cwd: string; env: Environment },
): Promise<ChildProcess> {
  const lock = await acquireProcessLock(files);
  try {
    return spawnDaemon(files, lock, argv, options);
  } finally {
    closeSync(lock);
  }
}

/** Like `startDaemon`, for a caller that already holds `lock`. */
export function spawnDaemon(
  files: ProcessFiles,
  lock: number,
  argv: string[],
  options: { cwd: string; env: Environment },
): ChildProcess {
  if ((statSync(files.log, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES)
    renameSync(files.log, `${files.log}.1`);
  const log = openSync(files.log, 'a', 0o600);
  const [program = '', ...args] = argv;
  const child = spawn(program, args, { ...options, detached: true, stdio: ['ignore', log, log, lock] });
  child.on('error', () => {}).unref();
  closeSync(log);
  return child;
}

export function readLogTail(files: ProcessFiles): string {
  return stripControlCharacters(readText(files.log) ?? '')
    .trim()
    .split('\n')
    .slice(-3)
    .join('\n');
}

export function sendSignal(pid: number, name: NodeJS.Signals): void {
  try {
    // A process that failed to start has pid 0 in its record, which would signal this process group.
    if (pid > 0) process.kill(pid, name);
  } catch {
    // The process has already exited.
  }
}

/**
 * Sends SIGTERM, then SIGKILL after `gracePeriodMs`. The caller must have checked the lock, so that `pid` is not stale.
 */
export async function stopDaemon(files: ProcessFiles, pid: number, gracePeriodMs: number): Promise<void> {
  sendSignal(pid, 'SIGTERM');
  sendSignal(pid, 'SIGCONT');
  if (await waitUntil(() => !isProcessAlive(files), gracePeriodMs)) return;
  sendSignal(pid, 'SIGKILL');
  await waitUntil(() => !isProcessAlive(files), 5000);
}
