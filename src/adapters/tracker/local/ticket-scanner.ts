import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type { Backlog } from '../../../domain/ticket/ticket.js';
import { readDurably } from '../../storage/backup/durable-files.js';
import type { Workspace } from '../../storage/workspace.js';
import { buildTicketIndex, describeCycles, listOpenTickets, type TicketIndex } from '../ticket-index.js';
import { createTicketFileCache, type ParsedTicketFile } from './ticket-cache.js';
import { listTicketFiles } from './ticket-directory.js';
import type { LocalRecord } from './ticket-file.js';
import {
  createReferenceResolver,
  listSubtaskRelations,
  type ReferenceResolver,
  resolveRecord,
} from './ticket-references.js';

interface ParsedDirectory {
  parsedFiles: ParsedTicketFile[];
  /** The problems of file names. */
  problems: string[];
}

/** The read-only operations on a tickets directory. */
export interface TicketScanner {
  readParsedFiles(ids?: string[]): ParsedDirectory;
  /** Reads every file even for one ticket, because any other file may list it under `blocks`. */
  scanDirectory(): ParsedDirectory & { index: TicketIndex; resolveReference: ReferenceResolver };
  listBacklog(): Backlog;
  /** If the cache is empty, fills it in batches, so that the process can serve requests meanwhile. */
  warmCache(): Promise<void>;
}

const FILES_PER_BATCH = 25;

/** Returns why the file is invalid or its ticket is held. */
export function describeFileProblem({ path, problem, card }: ParsedTicketFile): string | undefined {
  return problem ?? (card?.holdReason && `${path}: ${card.holdReason}`);
}

export function createTicketScanner(workspace: Workspace, dir: string, cacheFile: string): TicketScanner {
  const cache = createTicketFileCache(cacheFile);

  const readParsedFiles: TicketScanner['readParsedFiles'] = (ids) =>
    readDurably(workspace, dir, () => {
      const { files, problems } = listTicketFiles(dir, ids);
      return { parsedFiles: cache.readFiles(files), problems };
    });

  const scanDirectory: TicketScanner['scanDirectory'] = () => {
    const { parsedFiles, problems } = readParsedFiles();
    const resolveReference = createReferenceResolver(parsedFiles);
    const records: LocalRecord[] = [];
    const lastValidRelations: [blocker: string, blocked: string][] = [];
    for (const { id, card, problem } of parsedFiles) {
      if (card && !problem) records.push(card);
      // A ticket whose file became invalid still blocks the tickets that its last valid version named.
      else
        for (const blocked of card?.blocks ?? [])
          lastValidRelations.push([id, resolveReference(blocked, id) ?? blocked]);
    }
    const index = buildTicketIndex(
      records.map((record) => resolveRecord(record, resolveReference)),
      [...listSubtaskRelations(records, resolveReference), ...lastValidRelations],
    );
    return { parsedFiles, problems, index, resolveReference };
  };

  function listBacklog(): Backlog {
    const { parsedFiles, index, problems } = scanDirectory();
    cache.save(parsedFiles);
    const reportedFiles = parsedFiles.filter(describeFileProblem);
    const heldIds = new Set(reportedFiles.map(({ id }) => id));
    const tickets = listOpenTickets(index).filter(({ id }) => !heldIds.has(id));
    const fileProblems = reportedFiles.flatMap((parsedFile) => describeFileProblem(parsedFile) ?? []);
    return { tickets, problems: [...problems, ...fileProblems, ...describeCycles(tickets)] };
  }

  async function warmCache(): Promise<void> {
    if (!cache.isEmpty()) return;
    const { files } = readDurably(workspace, dir, () => listTicketFiles(dir));
    // The scan that follows parses the first batch, so a small backlog is read once.
    for (let start = FILES_PER_BATCH; start < files.length; start += FILES_PER_BATCH) {
      await yieldToEventLoop();
      cache.readFiles(files.slice(start, start + FILES_PER_BATCH));
    }
  }

  return { readParsedFiles, scanDirectory, listBacklog, warmCache };
}
