import { statSync } from 'node:fs';
import * as z from 'zod/mini';
import { UserError } from '../../../domain/errors.js';
import { type Schema, textList, textOrNull } from '../../../domain/schemas/common.js';
import { createTicketContentShape } from '../../../domain/schemas/ticket.js';
import { isFinished, type TicketState } from '../../../domain/ticket/ticket.js';
import { readRecord, writeText } from '../../storage/files.js';
import { type EditableFile, readEditableFile } from '../editable-file.js';
import { CACHE_VERSION, formatStamp, isStampReliable } from './file-stamp.js';
import { InvalidTicketError } from './front-matter.js';
import { type Instruction, parseIdempotencyKeys, parseInstructions, splitLog } from './log.js';
import { TICKET_ERROR_CODE, type TicketFile } from './ticket-directory.js';
import { type LocalRecord, parseTicket } from './ticket-file.js';

/** The cached result of parsing one ticket file. */
export interface ParsedTicketFile extends TicketFile {
  /** The file's mtime, ctime and size. Null if it changed so recently that another edit could leave them equal. */
  stamp: string | null;
  modifiedAt: string;
  /** If `problem` is set, the last valid version. */
  card?: LocalRecord;
  problem?: string;
  /** The first idempotency key in the log. If forman created the file, it is the key of that `create` call. */
  origin?: string;
  instructions: Instruction[];
}

const parsedFileSchema: Schema<ParsedTicketFile> = z.lazy(() =>
  z.object({
    id: z.string(),
    path: z.string(),
    stamp: textOrNull,
    modifiedAt: z.string(),
    card: z.optional(
      z.object({
        ...createTicketContentShape(),
        blockedBy: textList,
        declaredId: z.optional(z.string()),
        parent: z.optional(z.string()),
        possibleBlockers: z.optional(textList),
        holdReason: z.optional(z.string()),
      }),
    ),
    problem: z.optional(z.string()),
    origin: z.optional(z.string()),
    instructions: z.array(z.object({ id: z.string(), body: z.string(), createdAt: textOrNull })),
  }),
);
const cacheSchema = z.lazy(() => z.object({ version: z.literal(CACHE_VERSION), readings: z.array(parsedFileSchema) }));

export const readTicketFile = (path: string): EditableFile | null => readEditableFile(path, TICKET_ERROR_CODE);

/** Calls `action`, and converts an `InvalidTicketError` to a `UserError` that names the file. */
export function withTicketPath<T>({ path }: TicketFile, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw error instanceof InvalidTicketError ? new UserError(TICKET_ERROR_CODE, `${path}: ${error.message}`) : error;
  }
}

export function parseTicketFile(file: TicketFile, text: string): LocalRecord {
  const record = withTicketPath(file, () => parseTicket(file.id, text));
  if (!file.closedState || isFinished(record.state)) return record;
  const { holdReason: _, ...content } = record;
  return { ...content, state: file.closedState };
}

/** The record of an invalid file in a directory of finished tickets, whose location alone gives its state. */
function createClosedRecord(id: string, state: TicketState): LocalRecord {
  return {
    id,
    title: id,
    description: '',
    state,
    priority: 'medium',
    labels: [],
    url: null,
    blockedBy: [],
    blocks: [],
  };
}

export interface TicketFileCache {
  isEmpty(): boolean;
  /** Parses only the files that changed since they were cached. */
  readFiles(files: TicketFile[]): ParsedTicketFile[];
  /** Writes `parsedFiles` to the cache file if the cache changed. */
  save(parsedFiles: ParsedTicketFile[]): void;
}

export function createTicketFileCache(cacheFile: string): TicketFileCache {
  let entriesByPath: Map<string, ParsedTicketFile> | undefined;
  let isDirty = false;

  function getEntries(): Map<string, ParsedTicketFile> {
    if (entriesByPath) return entriesByPath;
    const saved = readRecord(cacheFile, cacheSchema);
    const parsedFiles = saved?.readings ?? [];
    entriesByPath = new Map(parsedFiles.map((parsedFile) => [parsedFile.path, parsedFile]));
    return entriesByPath;
  }

  function readCachedFile(file: TicketFile): ParsedTicketFile | null {
    // Stat before reading, so that an edit between the two calls invalidates the cache entry.
    const stats = statSync(file.path, { throwIfNoEntry: false });
    if (!stats?.isFile()) return null;
    const stamp = formatStamp(stats);
    const cached = getEntries().get(file.path);
    if (cached?.stamp === stamp) return cached;

    const modifiedAt = stats.mtime.toISOString();
    const parsedFile: ParsedTicketFile = {
      id: file.id,
      path: file.path,
      stamp: isStampReliable(stats) ? stamp : null,
      modifiedAt,
      instructions: [],
    };
    try {
      const content = readTicketFile(file.path);
      if (!content) return null;
      const { log } = splitLog(content.text);
      parsedFile.origin = parseIdempotencyKeys(log)[0];
      parsedFile.instructions = parseInstructions(log);
      parsedFile.card = parseTicketFile(file, content.text);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      if (!file.closedState) parsedFile.problem = error.message;
      parsedFile.card = file.closedState ? createClosedRecord(file.id, file.closedState) : cached?.card;
    }
    getEntries().set(file.path, parsedFile);
    isDirty = true;
    return parsedFile;
  }

  return {
    isEmpty: () => getEntries().size === 0,
    readFiles: (files) => files.flatMap((file) => readCachedFile(file) ?? []),
    save(parsedFiles) {
      if (!isDirty && parsedFiles.length === getEntries().size) return;
      entriesByPath = new Map(parsedFiles.map((parsedFile) => [parsedFile.path, parsedFile]));
      isDirty = false;
      try {
        writeText(cacheFile, JSON.stringify({ version: CACHE_VERSION, readings: parsedFiles }));
      } catch {
        // The cache is only an optimization, so a failed write is ignored.
      }
    },
  };
}
