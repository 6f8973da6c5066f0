import { closeSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { tryAcquireLock } from '../../adapters/storage/file-lock.js';
import { readRecord } from '../../adapters/storage/files.js';
import { flag, number, type Schema, text } from '../../domain/schemas/common.js';

// Process liveness, determined without Temporal. Each process holds a file lock for its lifetime, so a record with a
// free lock is stale even if its pid or port has been reused.

export interface ServerRecord {
  pid: number;
  port: number;
  /** The port that the UI process tries first. */
  uiPort: number;
  /** The port of the HTTP API. Absent if the server is version 1's, which has a UI that serves any Host. */
  httpPort?: number;
  ready: boolean;
}

export interface UiRecord {
  pid: number;
  port: number;
  /** Lets a browser decrypt and send payloads. It is valid only while this process holds `port`. */
  token: string;
  /** The external server's UI that this process is a proxy for. Null for the built-in server. */
  upstreamUrl: string | null;
  /** The ids of the build and of the engine key. */
  version: string;
}

/** A FORMAN_HOME has one UI process for its built-in server, and one for an external server. */
export interface UiLocation {
  home: string;
  external: boolean;
}

export interface WorkerRecord {
  pid: number;
  ready: boolean;
  build: string;
  address: string;
  namespace: string;
  /** Digests of the environment variables that `isWorkerCompatible` compares. */
  variables: Record<string, string>;
  searchable: boolean;
  /** The id of the engine key. Absent if the worker did not encrypt its payloads. */
  keyId?: string;
  /** True if it was started with `forman worker`. */
  foreground: boolean;
  /** The checkout's root when the worker started. Absent in version 1. */
  root?: string;
  /** The endpoint of the worker's RPC server. */
  desk: { port: number; token: string } | null;
}

export const serverRecordSchema: Schema<ServerRecord> = z.lazy(() =>
  z.object({ pid: number, port: number, uiPort: number, httpPort: z.optional(number), ready: flag }),
);

export const uiRecordSchema: Schema<UiRecord> = z.lazy(() =>
  z.object({ pid: number, port: number, token: text, upstreamUrl: z.nullable(text), version: text }),
);

// A build must be able to stop the worker of any other build, so a field that is added here must be optional.
export const workerRecordSchema: Schema<WorkerRecord> = z.lazy(() =>
  z.object({
    pid: number,
    ready: flag,
    build: text,
    address: text,
    namespace: text,
    variables: z.record(text, text),
    searchable: flag,
    keyId: z.optional(text),
    foreground: flag,
    root: z.optional(text),
    desk: z.nullable(z.object({ port: number, token: text })),
  }),
);

export interface ProcessFiles {
  record: string;
  lock: string;
  /** The lock held while the process is being started or stopped. */
  controlLock: string;
  log: string;
}

function getProcessFiles(dir: string, name: string): ProcessFiles {
  const getPath = (extension: string): string => join(dir, `${name}.${extension}`);
  return { record: getPath('json'), lock: getPath('lock'), controlLock: getPath('turn.lock'), log: getPath('log') };
}

export const getServerFiles = (home: string): ProcessFiles => getProcessFiles(join(home, 'server'), 'server');
export const getUiFiles = ({ home, external }: UiLocation): ProcessFiles =>
  getProcessFiles(join(home, external ? 'external-ui' : 'server'), 'ui');
export const getWorkerFiles = (dir: string): ProcessFiles => getProcessFiles(dir, 'worker');

/** Written by `forman down`, so that a command that is following a run does not restart the engine. */
export const getStopMarkerPath = (dir: string): string => join(dir, 'stopped');

export function isProcessAlive(files: Pick<ProcessFiles, 'lock'>): boolean {
  if (!existsSync(files.lock)) return false;
  // Use a shared lock, so that concurrent callers do not mistake each other for the process.
  const fd = tryAcquireLock(files.lock, { shared: true });
  if (fd !== null) closeSync(fd);
  return fd === null;
}

export function readLiveRecord<T>(files: ProcessFiles, schema: Schema<T>): T | null {
  return isProcessAlive(files) ? readRecord(files.record, schema) : null;
}

export function isServerUsable(record: ServerRecord | null): record is Required<ServerRecord> {
  return Boolean(record?.ready && record.httpPort);
}

export const readUiRecord = (location: UiLocation): UiRecord | null =>
  readLiveRecord(getUiFiles(location), uiRecordSchema);

export { listRepositoryDirectories } from '../../adapters/storage/known-checkouts.js';
