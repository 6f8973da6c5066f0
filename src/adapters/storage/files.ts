import {
  appendFileSync,
  closeSync,
  existsSync,
  fstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  statSync,
} from 'node:fs';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import * as z from 'zod/mini';

/** Returns the `code` of a system error, such as ENOENT, or an empty string. */
export const getErrorCode = (error: unknown): string =>
  typeof error === 'object' && error !== null && 'code' in error ? String(error.code) : '';

/** A UTF-8 file's text without its byte-order mark, or null if there is no such file. */
export function readText(path: string): string | null {
  try {
    return new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    const code = getErrorCode(error);
    if (code === 'ENOENT' || code === 'ENOTDIR') return null;
    throw error;
  }
}

/** Returns undefined if the file is missing or is not JSON. */
export function readJson(path: string): unknown {
  try {
    return JSON.parse(readFileSync(path, 'utf8'));
  } catch {
    return undefined;
  }
}

/**
 * Reads a JSON file that forman can regenerate. Returns null if it is missing or does not match `schema`. The value is
 * validated and not copied, so unknown fields are kept and the schema's transforms and defaults do not apply.
 */
export function readRecord<T>(path: string, schema: z.core.$ZodType<T>): T | null {
  const value = readJson(path);
  return value !== undefined && z.validate(schema, value) ? (value as T) : null;
}

/** Replaces the file atomically. `options.durable` also calls fsync. */
export function writeText(path: string, text: string, options: { mode?: number; durable?: boolean } = {}): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileAtomic.sync(path, text, { fsync: options.durable ?? false, ...(options.mode && { mode: options.mode }) });
}

export const formatRecord = (record: unknown): string => `${JSON.stringify(record, null, 2)}\n`;

export function writeRecord(path: string, record: unknown): void {
  writeText(path, formatRecord(record));
}

/** Appends `line` and a newline. After a write that a full disk cut short, it first ends the partial line. */
export function appendLine(path: string, line: string): void {
  const fd = openSync(path, 'a+');
  try {
    const { size } = fstatSync(fd);
    const lastByte = Buffer.from('\n');
    if (size > 0) readSync(fd, lastByte, 0, 1, size - 1);
    appendFileSync(fd, `${String(lastByte) === '\n' ? '' : '\n'}${line}\n`);
  } finally {
    closeSync(fd);
  }
}

const MAX_VERSIONS_BYTES = 64 * 1024;

/**
 * Appends `record` as a JSON line, for records updated on the critical path. Replacing a file forces an ext4 flush of
 * about 1 ms; an append takes a hundredth of that, and a partial write leaves the previous version readable.
 */
export function appendVersion(path: string, record: unknown): void {
  const line = `\n${JSON.stringify(record)}`;
  const size = statSync(path, { throwIfNoEntry: false })?.size;
  if (size === undefined) mkdirSync(dirname(path), { recursive: true });
  if ((size ?? 0) > MAX_VERSIONS_BYTES + 4 * line.length) writeText(path, line);
  else appendFileSync(path, line);
}

const readLines = (path: string): string[] => (existsSync(path) ? readFileSync(path, 'utf8').split('\n') : []);

/** Yields each of `lines` that is JSON and matches `schema`. */
function* parseJsonLines<T>(lines: string[], schema: z.core.$ZodType<T>): Generator<T, undefined> {
  for (const line of lines) {
    try {
      const value: unknown = JSON.parse(line);
      if (z.validate(schema, value)) yield value as T;
    } catch {
      // Skip a partial line left by a crash.
    }
  }
}

/** Returns the last appended record that matches `schema`. */
export function readLatestVersion<T>(path: string, schema: z.core.$ZodType<T>): T | null {
  return parseJsonLines(readLines(path).reverse(), schema).next().value ?? null;
}

export function readJsonLines<T>(path: string, schema: z.core.$ZodType<T>): T[] {
  return [...parseJsonLines(readLines(path), schema)];
}
