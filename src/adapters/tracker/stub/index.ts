import { join } from 'node:path';
import { ServiceError, UserError } from '../../../domain/errors.js';
import { PLAN_LABEL } from '../../../domain/plan/plan.js';
import { hasLabel, type Ticket, type TicketRef } from '../../../domain/ticket/ticket.js';
import { isEventApplicable, type NewTicket, type TicketEvent } from '../../../domain/ticket/tracker-write.js';
import { readDurably, writeDurably } from '../../storage/backup/durable-files.js';
import type { Workspace } from '../../storage/workspace.js';
import { readEditableFile } from '../editable-file.js';
import { dedupeNames, removeName } from '../field-parsing.js';
import { listDocumentAttachments, writeTicketAttachment } from '../file-attachments.js';
import {
  describeCycles,
  diagnoseFileTracker,
  listOpenTickets,
  resolveTicket,
  STATE_AFTER_EVENT,
  type TicketRecord,
} from '../ticket-index.js';
import { type Tracker, throwOnUnreadable } from '../tracker.js';
import { withTrackerLock } from '../tracker-lock.js';
import { type ParsedEntries, parseEntries, type StubEntry, setEntryField } from './entries.js';
import { FIRST_TICKET_NUMBER, formatStubFile, parseStubFile, STUB_ERROR_CODE, type StubFile } from './file.js';

export interface StubOptions {
  workspace: Workspace;
  label: string;
  /** When set, a shipped ticket becomes `done`. */
  shipped?: string;
}

interface StubState extends ParsedEntries {
  /** Null when there is no file. */
  text: string | null;
  file: StubFile;
}

export function createStubTracker({ workspace, label, shipped }: StubOptions): Tracker {
  const path = join(workspace.records, 'linear-stub.json');
  let cachedState: StubState | null = null;

  // The cache is validated by content: comparing is much cheaper than parsing and, unlike mtime, cannot miss an edit.
  function loadState(): StubState {
    const text = readDurably(workspace, path, () => readEditableFile(path, STUB_ERROR_CODE))?.text ?? null;
    if (cachedState?.text === text) return cachedState;
    const file = text === null ? {} : parseStubFile(path, text);
    cachedState = { text, file, ...parseEntries(path, file) };
    return cachedState;
  }

  function saveChange<T>(stub: StubState, change: () => T): T {
    // Invalidate the cache first: if `change` or the write throws, memory no longer matches the file.
    cachedState = null;
    const result = change();
    stub.text = formatStubFile(stub.file);
    writeDurably(workspace, path, stub.text);
    cachedState = stub;
    return result;
  }

  /** Applies `change` unless `key` is recorded, and saves both in one atomic write. `change` returns the ticket id. */
  function applyChangeOnce(key: string, change: (stub: StubState) => string): Promise<string> {
    return withTrackerLock(workspace, 'linear-stub', () => {
      const stub = loadState();
      const applyAndRecordKey = (): string => {
        const id = change(stub);
        stub.file.forman_writes ??= {};
        stub.file.forman_writes[key] = id;
        return id;
      };
      return stub.file.forman_writes?.[key] ?? saveChange(stub, applyAndRecordKey);
    });
  }

  function requireEntry(stub: StubState, ticket: TicketRef): { entry: StubEntry; record: TicketRecord } {
    const found = findEntry(stub, ticket.key);
    if (!found) throw new ServiceError('refused', `There is no ticket ${ticket.id} in ${path}.`);
    return found;
  }

  function moveTicket(stub: StubState, ticket: TicketRef, event: TicketEvent): string {
    const { entry, record } = requireEntry(stub, ticket);
    const state = STATE_AFTER_EVENT[event];
    // As in Linear, closing the user's own tickets is opt-in. A plan's tickets were filed by forman.
    const isAllowed = state !== 'done' || hasLabel(record, PLAN_LABEL) || (event === 'shipped' && Boolean(shipped));
    if (state && isAllowed && record.state !== state && isEventApplicable(event, record.state)) {
      record.state = state;
      setEntryField(entry, 'status', state);
      stub.file.status_changes ??= [];
      stub.file.status_changes.push([record.id, state]);
    }
    return record.id;
  }

  function addComment(stub: StubState, ticket: TicketRef, body: string): string {
    const { id } = requireEntry(stub, ticket).record;
    stub.file.comments ??= [];
    stub.file.comments.push([id, body]);
    return id;
  }

  function addTicket(stub: StubState, ticket: NewTicket): string {
    let number = stub.file.next_number ?? FIRST_TICKET_NUMBER;
    while (stub.byId.has(`team-${number}`)) number++;
    const identifier = `TEAM-${number}`;
    stub.file.next_number = number + 1;
    stub.file.tickets ??= [];
    stub.file.tickets.push({
      identifier,
      title: ticket.title,
      description: ticket.description,
      status: 'todo',
      priority: ticket.priority,
      labels: dedupeNames([...ticket.labels, label]),
      project: ticket.project,
      estimate: ticket.estimate,
      blocked_by: [],
      blocks: [],
      url: null,
    });
    Object.assign(stub, parseEntries(path, stub.file));
    return identifier;
  }

  function addRelation(stub: StubState, blocker: TicketRef, blocked: TicketRef): string {
    const [from, to] = [requireEntry(stub, blocker), requireEntry(stub, blocked)];
    stub.file.relations ??= [];
    if (!stub.file.relations.some(([a, b]) => a === from.record.id && b === to.record.id)) {
      stub.file.relations.push([from.record.id, to.record.id]);
    }
    setEntryField(from.entry, 'blocks', dedupeNames([...from.record.blocks, to.record.id]));
    setEntryField(to.entry, 'blocked_by', dedupeNames([...to.record.blockedBy, from.record.id]));
    Object.assign(stub, parseEntries(path, stub.file));
    return to.record.id;
  }

  function removeRelation(stub: StubState, blocker: TicketRef, blocked: TicketRef): void {
    const [from, to] = [findEntry(stub, blocker.key), findEntry(stub, blocked.key)];
    const isOther = (id: string | number, { key }: TicketRef): boolean =>
      `${id}`.trim().toLowerCase() !== key.toLowerCase();
    stub.file.relations = stub.file.relations?.filter(([a, b]) => isOther(a, blocker) || isOther(b, blocked));
    if (from) setEntryField(from.entry, 'blocks', removeName(from.record.blocks, blocked.key));
    if (to) setEntryField(to.entry, 'blocked_by', removeName(to.record.blockedBy, blocker.key));
    Object.assign(stub, parseEntries(path, stub.file));
  }

  function summarizeTickets(): { detail: string; problems: string[] } {
    const { text, index, problems } = loadState();
    const tickets = listOpenTickets(index);
    const labelledCount = tickets.filter((ticket) => hasLabel(ticket, label)).length;
    const counts = text === null ? 'no file yet' : `${tickets.length} open, ${labelledCount} labelled "${label}"`;
    return { detail: `${path}: ${counts}`, problems: [...problems, ...describeCycles(tickets)] };
  }

  return {
    kind: 'stub',
    async listBacklog() {
      const { index, problems } = loadState();
      const tickets = listOpenTickets(index);
      return { tickets, problems: [...problems, ...describeCycles(tickets)] };
    },
    get: async (id) => readTicket(loadState(), id),
    async lookup(tickets, onUnreadable = throwOnUnreadable) {
      const stub = loadState();
      return tickets.flatMap(({ key }) => {
        const entry = stub.byId.get(key.toLowerCase());
        if (typeof entry !== 'string') return readTicket(stub, key) ?? [];
        onUnreadable(key, new UserError(STUB_ERROR_CODE, entry));
        return [];
      });
    },
    // The stub format stores no comment author or timestamp.
    listOwnerComments: async () => [],
    listAttachments: ({ description: text }) =>
      listDocumentAttachments([{ path, text, directory: workspace.records }], workspace.root),
    uploadFile: async (file) => writeTicketAttachment(workspace, workspace.records, file),
    async write(ticket, write, idempotencyKey) {
      const key = `${write.kind} ${ticket.key} ${idempotencyKey}`;
      if (write.kind === 'comment') await applyChangeOnce(key, (stub) => addComment(stub, ticket, write.body));
      if (write.kind === 'move' && STATE_AFTER_EVENT[write.event])
        await applyChangeOnce(key, (stub) => moveTicket(stub, ticket, write.event));
      return null;
    },
    async create(ticket, idempotencyKey) {
      const id = await applyChangeOnce(`create ${idempotencyKey}`, (stub) => addTicket(stub, ticket));
      return { id, key: id, url: null, warnings: [] };
    },
    async relate(blocker, blocked, idempotencyKey) {
      await applyChangeOnce(`relate ${blocker.key} ${blocked.key} ${idempotencyKey}`, (stub) =>
        addRelation(stub, blocker, blocked),
      );
    },
    unrelate: (blocker, blocked) =>
      withTrackerLock(workspace, 'linear-stub', () => {
        const stub = loadState();
        saveChange(stub, () => removeRelation(stub, blocker, blocked));
      }),
    diagnose: async () => diagnoseFileTracker('Stub tracker', summarizeTickets),
  };
}

function findEntry(stub: StubState, id: string): { entry: StubEntry; record: TicketRecord } | null {
  const name = id.trim().toLowerCase();
  const entry = stub.byId.get(name);
  if (typeof entry === 'string') throw new UserError(STUB_ERROR_CODE, entry);
  const record = stub.index.records.get(name);
  return entry && record ? { entry, record } : null;
}

function readTicket(stub: StubState, id: string): Ticket | null {
  const found = findEntry(stub, id);
  return found && resolveTicket(stub.index, found.record);
}
