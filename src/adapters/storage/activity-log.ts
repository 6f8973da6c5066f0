import { closeSync, fstatSync, mkdirSync, openSync, readSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { toSingleLine } from '../../domain/text.js';
import { appendLine } from './files.js';
import type { Workspace } from './workspace.js';

export interface LogEntry {
  at: string;
  /** A task's id, or a step such as `plan` or `checks`. */
  source: string;
  text: string;
  /** The cost so far of the source's current session. */
  cost_usd?: number;
  cost_estimated?: boolean;
}

export function getLogPath(workspace: Pick<Workspace, 'dir'>, ticket: string): string {
  return join(workspace.dir, 'logs', `${ticket}.jsonl`);
}

export type Log = (text: string, costUsd?: number, costEstimated?: boolean) => void;

const MAX_UNTHROTTLED_LINES = 2000;

/** Creates a log writer. After `MAX_UNTHROTTLED_LINES` lines it keeps one line per second, to bound disk usage. */
export function openLog(file: string, source: string, redact: (text: string) => string): Log {
  let lineCount = 0;
  let lastWriteAt = 0;
  return (text, costUsd, costEstimated) => {
    const now = Date.now();
    if (++lineCount > MAX_UNTHROTTLED_LINES && now - lastWriteAt < 1000) return;
    lastWriteAt = now;
    const entry: LogEntry = {
      at: new Date(now).toISOString(),
      source,
      text: toSingleLine(redact(text), 500),
      cost_usd: costUsd,
      cost_estimated: costEstimated,
    };
    try {
      if (lineCount === 1) mkdirSync(dirname(file), { recursive: true });
      appendLine(file, JSON.stringify(entry));
    } catch {
      // A failed log write must not fail the run.
    }
  };
}

const MAX_READ_BYTES = 1024 * 1024;

/**
 * Reads up to 1 MiB of complete entries from `offset`, and returns the next offset. A negative `offset` is relative to
 * the end.
 */
export function readLog(file: string, offset: number): { entries: LogEntry[]; offset: number } {
  let fd: number;
  try {
    fd = openSync(file, 'r');
  } catch {
    return { entries: [], offset: 0 };
  }
  try {
    const { size } = fstatSync(fd);
    const start = offset < 0 ? Math.max(0, size + offset) : Math.min(offset, size);
    const buffer = Buffer.allocUnsafe(Math.min(MAX_READ_BYTES, size - start));
    const bytes = buffer.subarray(0, readSync(fd, buffer, 0, buffer.length, start));
    const completeLength = bytes.lastIndexOf('\n') + 1;
    const entries: LogEntry[] = [];
    for (const line of String(bytes.subarray(0, completeLength)).split('\n')) {
      try {
        if (line) entries.push(JSON.parse(line) as LogEntry);
      } catch {
        // Skip a partial line, left by a crash or by an `offset` inside the line.
      }
    }
    return { entries, offset: start + completeLength };
  } finally {
    closeSync(fd);
  }
}
