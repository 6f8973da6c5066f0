import { fstatSync, readSync } from 'node:fs';
import type { Redactor } from '../../../domain/secrets.js';

const MAX_READ_BYTES = 256 * 1024;
const MAX_LINES_PER_READ = 500;
const MAX_LINE_CHARS = 2000;
/** Longer than a reported line by more than any secret, so that a secret is redacted before the line is truncated. */
const MAX_PARTIAL_LINE_CHARS = 32_000;

export interface FileTail {
  /**
   * Returns the lines completed since the last call, or null if nothing was written. Large output keeps only its end.
   */
  readLines(): string[] | null;
  /** The file's size at the last read. */
  getSize(): number;
}

/** Follows a growing file in bounded memory, and applies `redact` to its lines. */
export function tailFile(fd: number, redact: Redactor): FileTail {
  let offset = 0;
  let partialLine = '';
  let decoder = new TextDecoder();
  return {
    getSize: () => offset,
    readLines() {
      const { size } = fstatSync(fd);
      if (size === offset) return null;
      // On Linux, `echo > /dev/stderr` reopens and truncates the file.
      const start = Math.max(size < offset ? 0 : offset, size - MAX_READ_BYTES);
      if (start !== offset) {
        partialLine = '';
        decoder = new TextDecoder();
      }
      const text = partialLine + decoder.decode(readRange(fd, start, size), { stream: true });
      offset = size;
      const partialLineIndex = Math.max(text.lastIndexOf('\n'), text.lastIndexOf('\r')) + 1;
      partialLine = text.slice(partialLineIndex, partialLineIndex + MAX_PARTIAL_LINE_CHARS);
      return redact(text.slice(0, partialLineIndex))
        .split(/[\r\n]+/)
        .slice(-MAX_LINES_PER_READ)
        .map((line) => line.slice(0, MAX_LINE_CHARS).trimEnd())
        .filter((line) => line !== '');
    },
  };
}

/** Returns the last `maxBytes` of the file as UTF-8 text. */
export function readLastBytes(fd: number, maxBytes: number): string {
  const { size } = fstatSync(fd);
  return readRange(fd, Math.max(0, size - maxBytes), size).toString('utf8');
}

function readRange(fd: number, start: number, end: number): Buffer {
  const buffer = Buffer.allocUnsafe(end - start);
  return buffer.subarray(0, readSync(fd, buffer, 0, buffer.length, start));
}
