import { basename, dirname, join } from 'node:path';
import { ServiceError, UserError } from '../../../domain/errors.js';
import type { TicketRef, TicketState } from '../../../domain/ticket/ticket.js';
import { isEventApplicable, type NewTicket } from '../../../domain/ticket/tracker-write.js';
import { readDurably, writeDurably } from '../../storage/backup/durable-files.js';
import { getDeletedPath, toRelativePath } from '../../storage/backup/paths.js';
import { dedupeNames } from '../field-parsing.js';
import { listDocumentAttachments, writeTicketAttachment } from '../file-attachments.js';
import { diagnoseFileTracker, resolveTicket, STATE_AFTER_EVENT } from '../ticket-index.js';
import { type TicketComment, type Tracker, throwOnUnreadable } from '../tracker.js';
import { withTrackerLock } from '../tracker-lock.js';
import { appendToLog, hashParts } from './log.js';
import type { ParsedTicketFile } from './ticket-cache.js';
import {
  formatReference,
  listDirectory,
  listTicketFiles,
  TICKET_ERROR_CODE,
  type TicketFile,
} from './ticket-directory.js';
import { formatTicket, type LocalRecord } from './ticket-file.js';
import { reserveTicketId, type TicketIdOptions } from './ticket-ids.js';
import { type ReferenceResolver, resolveRecord } from './ticket-references.js';
import { addBlocker, type RelationName, removeRelation } from './ticket-relations.js';
import { createTicketScanner, describeFileProblem } from './ticket-scanner.js';
import { setStatus } from './ticket-status.js';
import { type TicketChange, updateTicketFile } from './update.js';

export interface LocalOptions extends TicketIdOptions {
  /** The absolute path of the tickets directory. */
  dir: string;
  cacheFile: string;
  label: string;
}

export interface LocalTracker extends Tracker {
  /** Marks a ticket done at the user's request. */
  close(id: string): Promise<void>;
}

/** Where Backlog.md and task-master keep their task files. */
const OTHER_TOOL_DIRECTORIES = ['backlog/tasks', '.backlog/tasks', '.taskmaster/tasks'];

const createStatusChange = (state: TicketState): TicketChange => ({ edit: (text, eol) => setStatus(text, state, eol) });

export function createLocalTracker(options: LocalOptions): LocalTracker {
  const { workspace, dir, cacheFile, label } = options;
  const { readParsedFiles, scanDirectory, listBacklog, warmCache } = createTicketScanner(workspace, dir, cacheFile);
  const findFiles = (ids: string[]): TicketFile[] => readDurably(workspace, dir, () => listTicketFiles(dir, ids).files);

  /** Resolves to false if ticket `id` does not exist. */
  function updateTicket(
    id: string,
    key: string | undefined,
    getChange: (record: LocalRecord) => TicketChange,
  ): Promise<boolean> {
    return withTrackerLock(workspace, 'local-tickets', () => {
      const [file] = findFiles([id]);
      return file !== undefined && updateTicketFile(workspace, file, key, getChange);
    });
  }

  const createNotFoundError = (ticket: TicketRef): ServiceError =>
    new ServiceError('refused', `There is no ticket ${ticket.id} in ${dir}.`);

  async function updateExistingTicket(
    ticket: TicketRef,
    key: string,
    getChange: (record: LocalRecord) => TicketChange,
  ): Promise<void> {
    if (!(await updateTicket(ticket.key, key, getChange))) throw createNotFoundError(ticket);
  }

  async function createTicketFile(ticket: NewTicket, key: string): Promise<{ id: string; warnings: string[] }> {
    const existingFile = readParsedFiles().parsedFiles.find(({ origin }) => origin === key);
    if (existingFile) return { id: existingFile.id, warnings: [] };
    // Run directories outlive ticket files, so their ids count as used; otherwise a new ticket would inherit an old
    // run.
    const directories = [dir, workspace.records, getDeletedPath(workspace, toRelativePath(workspace, dir))];
    const usedNames = readDurably(workspace, dir, () => [
      ...directories.flatMap(listDirectory),
      ...listTicketFiles(dir).files.map(({ id }) => id),
    ]);
    const { id, warnings } = await reserveTicketId(options, key, usedNames);
    // The user wrote a file with that id while it was being reserved.
    if (findFiles([id]).length > 0) return createTicketFile(ticket, key);
    const text = formatTicket({ ...ticket, labels: dedupeNames([...ticket.labels, label]) });
    const textWithLog = appendToLog(text, { key, modifiedAt: new Date().toISOString() }, '\n');
    writeDurably(workspace, join(dir, `${id}.md`), textWithLog, { durable: true });
    return { id, warnings };
  }

  function summarizeTickets(): { detail: string; problems: string[] } {
    const { tickets, problems } = listBacklog();
    const ticketCount = scanDirectory().index.records.size;
    const otherDirectories = ticketCount > 0 ? [] : OTHER_TOOL_DIRECTORIES;
    const hints = otherDirectories
      .filter((directory) => listTicketFiles(join(workspace.root, directory)).files.length > 0)
      .map((directory) => `${directory} has task files. To work them, set "ticketsDir" to "${directory}".`);
    return { detail: `${dir}: ${tickets.length} open of ${ticketCount}`, problems: [...problems, ...hints] };
  }

  /** Removes from the `relation` of `ticket` every reference that resolves to `other`. */
  async function removeReferences(ticket: TicketRef, relation: RelationName, other: TicketRef): Promise<void> {
    const isRemoved = createReferenceTest(ticket, other);
    const [parsedFile] = readParsedFiles([ticket.key]).parsedFiles;
    // A finished ticket's file may be invalid, and then names no other ticket.
    if (parsedFile?.card?.[relation].length === 0 && !parsedFile.card.possibleBlockers && !parsedFile.problem) return;
    await updateTicket(ticket.key, undefined, ({ id }) => ({
      edit: (text, eol) => removeRelation(text, id, relation, isRemoved, eol),
    }));
  }

  /** Returns a predicate that is true if a reference in `ticket` means `other`. */
  function createReferenceTest(ticket: TicketRef, other: TicketRef): (reference: string) => boolean {
    const isOther = (id: string | undefined): boolean => id?.toLowerCase() === other.key.toLowerCase();
    // Only an inexact reference needs the other files.
    let resolveReference: ReferenceResolver | undefined;
    return (reference) => {
      if (isOther(reference) || findFiles([reference]).length > 0) return isOther(reference);
      resolveReference ??= scanDirectory().resolveReference;
      return isOther(resolveReference(reference, ticket.key));
    };
  }

  return {
    kind: 'local',
    listBacklog: () => warmCache().then(listBacklog),
    async get(id) {
      const { parsedFiles, index, resolveReference } = scanDirectory();
      const [parsedFile] = selectByIds(parsedFiles, [id, resolveReference(id.trim(), '') ?? id]);
      const problem = parsedFile && describeFileProblem(parsedFile);
      if (problem) throw new UserError(TICKET_ERROR_CODE, problem);
      const record = parsedFile && index.records.get(parsedFile.id.toLowerCase());
      return record ? resolveTicket(index, record) : null;
    },
    async lookup(tickets, onUnreadable = throwOnUnreadable) {
      const { parsedFiles, index, resolveReference } = scanDirectory();
      // Omitting an invalid file would report it as deleted, so its last valid version is returned.
      return selectByIds(parsedFiles, getTicketKeys(tickets)).flatMap(({ id, card: record, problem }) => {
        if (!record) onUnreadable(id, new UserError(TICKET_ERROR_CODE, String(problem)));
        return record ? resolveTicket(index, resolveRecord(record, resolveReference)) : [];
      });
    },
    async listOwnerComments(tickets, since) {
      return readParsedFiles(getTicketKeys(tickets))
        .parsedFiles.flatMap(toTicketComments)
        .filter(({ createdAt }) => Date.parse(createdAt) > Date.parse(since))
        .sort((a, b) => Date.parse(a.createdAt) - Date.parse(b.createdAt));
    },
    async listAttachments({ key, description: text }) {
      const path = findFiles([key])[0]?.path ?? join(dir, `${key}.md`);
      // Backlog.md keeps its images in `assets`, beside `tasks`.
      const directory = basename(dirname(dir)) === 'backlog' ? dirname(dir) : dir;
      return listDocumentAttachments([{ path, text, directory }], workspace.root, options.env);
    },
    uploadFile: async (file) => writeTicketAttachment(workspace, dir, file),
    async write(ticket, write, idempotencyKey) {
      if (write.kind === 'comment') {
        await updateExistingTicket(ticket, hashParts('comment', idempotencyKey), () => ({ comment: write.body }));
      } else if (write.kind === 'link') {
        await updateExistingTicket(ticket, hashParts('link', write.url), () => ({
          comment: `${write.title}: <${write.url}>`,
        }));
      } else {
        const nextState = STATE_AFTER_EVENT[write.event];
        if (!nextState) return null;
        const getStatusChange = ({ state }: LocalRecord): TicketChange =>
          state === nextState || !isEventApplicable(write.event, state) ? {} : createStatusChange(nextState);
        await updateExistingTicket(ticket, hashParts('move', idempotencyKey), getStatusChange);
      }
      return null;
    },
    async create(ticket, idempotencyKey) {
      // A separate lock, because reserving an id waits for the remote.
      const { id, warnings } = await withTrackerLock(workspace, 'local-filing', () =>
        createTicketFile(ticket, hashParts('create', idempotencyKey)),
      );
      return { id, key: id, url: null, warnings };
    },
    async relate(blocker, blocked, idempotencyKey) {
      const [blockerFile] = findFiles([blocker.key]);
      if (!blockerFile) throw createNotFoundError(blocker);
      await updateExistingTicket(blocked, hashParts('relate', blocker.key, idempotencyKey), ({ id, blockedBy }) =>
        blockedBy.some(createReferenceTest(blocked, blocker))
          ? {}
          : { edit: (text, eol) => addBlocker(text, id, formatReference(blockerFile), eol) },
      );
    },
    async unrelate(blocker, blocked) {
      await removeReferences(blocked, 'blockedBy', blocker);
      await removeReferences(blocker, 'blocks', blocked);
    },
    diagnose: async () => diagnoseFileTracker('Local tracker', summarizeTickets),
    async close(id) {
      const found = await updateTicket(scanDirectory().resolveReference(id.trim(), '') ?? id, undefined, ({ state }) =>
        state === 'done' ? {} : createStatusChange('done'),
      );
      if (!found)
        throw new UserError(
          'unknown_ticket',
          `There is no ticket ${id} in ${dir}. Check the id against the file names there.`,
        );
    },
  };
}

function getTicketKeys(tickets: TicketRef[]): string[] {
  return tickets.map(({ key }) => key);
}

/** Returns the `items` that match `ids` case-insensitively, in the order of `ids`. */
function selectByIds<T extends { id: string }>(items: T[], ids: string[]): T[] {
  const byId = new Map(items.map((item) => [item.id.toLowerCase(), item]));
  return ids.flatMap((id) => byId.get(id.trim().toLowerCase()) ?? []);
}

function toTicketComments({ id: ticket, instructions, modifiedAt }: ParsedTicketFile): TicketComment[] {
  return instructions.map(({ id, body, createdAt }) => ({
    id: `${ticket}:${id}`,
    ticket,
    body,
    createdAt: createdAt ?? modifiedAt,
  }));
}
