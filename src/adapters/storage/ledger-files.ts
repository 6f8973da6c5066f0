import { closeSync, existsSync, mkdirSync, openSync, readdirSync, readSync, statSync } from 'node:fs';
import { join } from 'node:path';
import QuickLru from 'quick-lru';
import { getDay } from '../../domain/spending/day.js';
import {
  createLedgerParser,
  formatLedgerRow,
  type LedgerEntry,
  type LedgerParser,
  type LedgerRow,
} from '../../domain/spending/ledger.js';
import { appendLine } from './files.js';

const FILE_NAME_PATTERN = /^\d{4}-\d\d-\d\d\.tsv$/;

/** How many bytes before `offset` are compared, to tell an append from an edit by hand. */
const TAIL_BYTES = 256;

/** forman only appends, so a repeated read parses only the bytes after `offset`. */
const parsedFiles = new QuickLru<string, { offset: number; tail: Buffer; parser: LedgerParser }>({ maxSize: 512 });

/** Several processes may append to one ledger: each row is a single write in append mode. */
export function appendLedgerRow(directory: string, row: LedgerRow): void {
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  appendLine(join(directory, `${getDay(row.time, null)}.tsv`), formatLedgerRow(row));
}

function readBytes(path: string, start: number, end: number): Buffer {
  const [descriptor, bytes] = [openSync(path, 'r'), Buffer.alloc(end - start)];
  try {
    return bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, start));
  } finally {
    closeSync(descriptor);
  }
}

function readLedgerFile(directory: string, day: string): LedgerEntry[] {
  const path = join(directory, `${day}.tsv`);
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile() || Number.isNaN(Date.parse(day))) return [];
  const cached = parsedFiles.get(path);
  const isPrefixUnchanged = cached?.tail.equals(readBytes(path, cached.offset - cached.tail.length, cached.offset));
  const file = cached && isPrefixUnchanged ? cached : { offset: 0, tail: Buffer.of(), parser: createLedgerParser(day) };
  parsedFiles.set(path, file);
  if (file.offset < stats.size) {
    const bytes = readBytes(path, file.offset, stats.size);
    // A line without its newline is still being written.
    const completeLines = bytes.subarray(0, bytes.lastIndexOf('\n') + 1);
    for (const line of new TextDecoder().decode(completeLines).split('\n')) file.parser.addLine(line);
    file.offset += completeLines.length;
    file.tail = Buffer.concat([file.tail, completeLines.subarray(-TAIL_BYTES)]).subarray(-TAIL_BYTES);
  }
  return file.parser.listEntries();
}

/** When the file of `day` was last written, in epoch milliseconds. */
export function getLastWriteTime(directory: string, day: string): number {
  return statSync(join(directory, `${day}.tsv`), { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

/** Reads the files of the days that `selectDays` returns. It is given all days, oldest first. */
export function readLedger(directory: string, selectDays: (days: string[]) => string[]): LedgerEntry[] {
  const names = (existsSync(directory) ? readdirSync(directory) : []).filter((name) => FILE_NAME_PATTERN.test(name));
  const days = names.map((name) => name.slice(0, -'.tsv'.length)).sort();
  return selectDays(days).flatMap((day) => readLedgerFile(directory, day));
}
