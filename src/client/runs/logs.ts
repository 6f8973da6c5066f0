import { statSync } from 'node:fs';
import { getLogPath, type LogEntry, readLog } from '../../adapters/storage/activity-log.js';
import { readRunView } from '../../adapters/storage/runs.js';
import { isSettled } from '../../domain/run/view.js';
import { getWorkerFiles, isProcessAlive } from '../../engine/process/process-files.js';
import type { ClientContext } from '../context.js';

export type { LogEntry };

/** Returns a function that reads the next chunk of new log entries, or an empty array at the end of the file. */
export function tailLog({ workspace }: ClientContext, ticket: string, from: 'start' | 'now'): () => LogEntry[] {
  const file = getLogPath(workspace, ticket);
  let offset = from === 'start' ? 0 : (statSync(file, { throwIfNoEntry: false })?.size ?? 0);
  return () => {
    const chunk = readLog(file, offset);
    offset = chunk.offset;
    return chunk.entries;
  };
}

export function canLogGrow({ workspace }: ClientContext, ticket: string): boolean {
  const state = readRunView(workspace, ticket);
  return state !== null && !isSettled(state) && isProcessAlive(getWorkerFiles(workspace.dir));
}

/** Reads the last `count` entries. An entry is at most about 1 KB, so only the end of the file is read. */
export function readRecentLog({ workspace }: ClientContext, ticket: string, count: number): LogEntry[] {
  return readLog(getLogPath(workspace, ticket), -count * 1024).entries.slice(-count);
}
