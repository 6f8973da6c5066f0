import { chmodSync, existsSync, mkdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { withLock } from '../../adapters/storage/file-lock.js';
import { readRecord, writeRecord, writeText } from '../../adapters/storage/files.js';
import type { Environment } from '../../config/paths.js';
import { UserError } from '../../domain/errors.js';
import { SEARCH_ATTRIBUTES } from '../../workflows/messages.js';
import { loadLocalKey } from '../encryption/keys.js';
import { readLogTail, sendSignal, startDaemon, stopDaemon, waitUntil } from './daemon.js';
import { assertDiskSpace } from './disk-space.js';
import { findFreePort, HTTP_API_HOST, isListening, LOOPBACK_ADDRESS } from './ports.js';
import {
  getServerFiles,
  isProcessAlive,
  isServerUsable,
  readLiveRecord,
  type ServerRecord,
  serverRecordSchema,
} from './process-files.js';
import { ensureTemporalBinary } from './temporal-binary.js';
import { buildTemporalEnv } from './temporal-env.js';

/** Every write is already on disk, so a short grace period is enough. */
const STOP_GRACE_PERIOD_MS = 50;

const DYNAMIC_CONFIG = {
  // These three cut an activity's round trip from about 80 ms to 20, and a short timer from a second to its length.
  'history.transferProcessorMaxPollRPS': 1000,
  'system.enableActivityEagerExecution': true,
  'history.timerProcessorMaxTimeShift': '10ms',
  // Without this, any web page could signal a workflow through the HTTP API.
  'frontend.httpAllowedHosts': [HTTP_API_HOST],
  // forman uses neither, and each would let any local account act on many workflows, or at a later time.
  'frontend.enableBatcher': false,
  'frontend.enableSchedules': false,
  'frontend.enableServerVersionCheck': false,
  // The default size is meant for a cluster, and would keep every idle run in memory.
  'history.hostLevelCacheMaxSize': 256,
};

const getDatabasePath = (home: string): string => join(home, 'server', 'temporal.db');
/** This file exists from before a new database is created until its server first becomes ready. */
const getUnfinishedMarkerPath = (home: string): string => `${getDatabasePath(home)}.unfinished`;

/** Deletes a database whose schema creation was interrupted. It cannot be opened, and contains no runs. */
function discardUnfinishedDatabase(home: string): void {
  if (existsSync(getDatabasePath(home)) && !existsSync(getUnfinishedMarkerPath(home))) return;
  writeText(getUnfinishedMarkerPath(home), '');
  for (const suffix of ['', '-wal', '-shm', '-journal']) rmSync(getDatabasePath(home) + suffix, { force: true });
}

async function spawnServer(home: string, program: string, env: Environment): Promise<ServerRecord> {
  const files = getServerFiles(home);
  chmodSync(join(home, 'server'), 0o700);
  discardUnfinishedDatabase(home);
  const previous = readRecord(files.record, serverRecordSchema);
  const [port, httpPort] = [await findFreePort([previous?.port, 7233]), await findFreePort([])];
  const argv = [
    ...[program, 'server', 'start-dev', '--ip', LOOPBACK_ADDRESS, '--port', String(port)],
    // The server's own UI answers any Host, so forman serves the UI itself.
    ...['--headless', '--http-port', String(httpPort), '--log-level', 'error'],
    ...['--db-filename', getDatabasePath(home), '--sqlite-pragma', 'journal_mode=WAL'],
    // Overwrites deleted rows, such as the unencrypted histories of version 1.
    ...['--sqlite-pragma', 'secure_delete=ON'],
    ...Object.values(SEARCH_ATTRIBUTES).flatMap((name) => ['--search-attribute', `${name}=Keyword`]),
    ...Object.entries(DYNAMIC_CONFIG).flatMap(([key, value]) => [
      '--dynamic-config-value',
      `${key}=${JSON.stringify(value)}`,
    ]),
  ];
  // GOGC reduces the server's idle memory.
  const minimalEnv = { ...buildTemporalEnv(env), GOGC: '60' };
  const { pid = 0 } = await startDaemon(files, argv, { cwd: home, env: minimalEnv });
  return writeServerRecord(home, { pid, port, uiPort: previous?.uiPort ?? 8233, httpPort, ready: false });
}

/** Kills the server if its record cannot be written, because no command could then find and stop it. */
function writeServerRecord(home: string, record: ServerRecord): ServerRecord {
  try {
    writeRecord(getServerFiles(home).record, record);
    return record;
  } catch (error) {
    sendSignal(record.pid, 'SIGKILL');
    throw error;
  }
}

async function waitUntilReady(home: string, record: ServerRecord): Promise<boolean> {
  const files = getServerFiles(home);
  // Another account's server can win the race for the default port, but not for the random HTTP port.
  const isServing = async (): Promise<boolean> =>
    (await isListening(record.port)) && (await isListening(record.httpPort ?? record.port));
  const hasSettled = await waitUntil(async () => !isProcessAlive(files) || (await isServing()), 60_000);
  return hasSettled && isProcessAlive(files);
}

/** Returns the server of `home`, starting it if needed. It is identified by its lock, never by an open port. */
export async function ensureServer(
  home: string,
  env: Environment,
  reportProgress: (text: string) => void,
): Promise<ServerRecord> {
  const files = getServerFiles(home);
  const running = readLiveRecord(files, serverRecordSchema);
  if (isServerUsable(running)) return running;
  const program = await ensureTemporalBinary(env, reportProgress);
  assertDiskSpace(home);
  mkdirSync(home, { recursive: true, mode: 0o700 });
  // Without this lock, two homes that start concurrently would choose the same ports.
  const portsLock = join(tmpdir(), `forman-ports-${process.getuid?.()}.lock`);
  return withLock(files.controlLock, async () => {
    loadLocalKey(home);
    const outdated = readLiveRecord(files, serverRecordSchema);
    if (outdated && !outdated.httpPort) await stopDaemon(files, outdated.pid, STOP_GRACE_PERIOD_MS);
    for (let attempt = 0; attempt < 3; attempt++) {
      const ready = await withLock(portsLock, async () => {
        const record = readLiveRecord(files, serverRecordSchema) ?? (await spawnServer(home, program, env));
        return record.ready || (await waitUntilReady(home, record)) ? { ...record, ready: true } : null;
      });
      if (!ready) continue;
      rmSync(getUnfinishedMarkerPath(home), { force: true });
      return writeServerRecord(home, ready);
    }
    const unresponsive = readLiveRecord(files, serverRecordSchema);
    if (unresponsive) await stopDaemon(files, unresponsive.pid, STOP_GRACE_PERIOD_MS);
    assertDiskSpace(home);
    throw new UserError(
      'engine',
      `The Temporal server did not start. Its log, ${files.log}, ends:\n${readLogTail(files)}`,
    );
  });
}

export async function stopServer(home: string): Promise<boolean> {
  const files = getServerFiles(home);
  if (!isProcessAlive(files)) return false;
  return withLock(files.controlLock, async () => {
    const running = readLiveRecord(files, serverRecordSchema);
    if (running) await stopDaemon(files, running.pid, STOP_GRACE_PERIOD_MS);
    return running !== null;
  });
}
