import { closeSync, openSync, readSync, statSync } from 'node:fs';
import type { z } from 'zod';

export function parseJsonLine<T>(schema: z.ZodType<T>, line: string): T | undefined {
  try {
    return schema.safeParse(JSON.parse(line)).data;
  } catch {
    return undefined;
  }
}

/** Returns a function that reads the entries appended since its last call, or undefined if the file does not exist. */
export function tailJsonLines<T>(schema: z.ZodType<T>, findPath: () => string | undefined): () => T[] | undefined {
  let file: string | undefined;
  let offset = 0;
  return () => {
    file ??= findPath();
    const size = file ? statSync(file, { throwIfNoEntry: false })?.size : undefined;
    if (!file || size === undefined) return undefined;
    if (size <= offset) return [];
    const [buffer, fd] = [Buffer.alloc(size - offset), openSync(file, 'r')];
    readSync(fd, buffer, 0, buffer.length, offset);
    closeSync(fd);
    const completeByteCount = buffer.lastIndexOf('\n') + 1;
    offset += completeByteCount;
    const lines = buffer.toString('utf8', 0, completeByteCount).split('\n');
    return lines.flatMap((line) => parseJsonLine(schema, line) ?? []);
  };
}
