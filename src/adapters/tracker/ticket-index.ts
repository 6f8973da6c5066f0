import type { Diagnosis } from '../../domain/diagnosis.js';
import { getErrorMessage } from '../../domain/errors.js';
import { findCycle } from '../../domain/graph.js';
import { truncate } from '../../domain/text.js';
import { isFinished, isSelfBlocked, type Ticket, type TicketState } from '../../domain/ticket/ticket.js';
import type { TicketEvent } from '../../domain/ticket/tracker-write.js';
import { dedupeNames } from './field-parsing.js';

// Shared by the local and stub trackers. Either ticket may declare a dependency, so both directions are indexed here.

/** A ticket as stored in its file or entry, before its dependencies are resolved. */
export interface TicketRecord extends Omit<Ticket, 'key' | 'blockedBy'> {
  blockedBy: string[];
}

export interface TicketIndex {
  /** All three maps are keyed by lower-case ticket id. */
  records: Map<string, TicketRecord>;
  blockers: Map<string, string[]>;
  dependants: Map<string, string[]>;
}

export function buildTicketIndex(
  records: TicketRecord[],
  relations: [blocker: string, blocked: string][] = [],
): TicketIndex {
  const index: TicketIndex = { records: new Map(), blockers: new Map(), dependants: new Map() };
  const addDependency = (blocker: string, blocked: string): void => {
    appendToList(index.blockers, blocked, blocker);
    appendToList(index.dependants, blocker, blocked);
  };
  for (const record of records) {
    index.records.set(record.id.toLowerCase(), record);
    for (const blocker of record.blockedBy) addDependency(blocker, record.id);
    for (const blocked of record.blocks) addDependency(record.id, blocked);
  }
  for (const [blocker, blocked] of relations) addDependency(blocker, blocked);
  return index;
}

function appendToList(lists: Map<string, string[]>, id: string, item: string): void {
  const list = lists.get(id.toLowerCase());
  if (list) list.push(item);
  else lists.set(id.toLowerCase(), [item]);
}

export function resolveTicket(index: TicketIndex, record: TicketRecord): Ticket {
  const findRecord = (id: string): TicketRecord | undefined => index.records.get(id.toLowerCase());
  const lowerCaseId = record.id.toLowerCase();
  const getRelatedIds = (lists: Map<string, string[]>): string[] => dedupeNames(lists.get(lowerCaseId) ?? []);
  // In V8, a leading spread that is followed by a new key is several times slower.
  return {
    key: record.id,
    ...record,
    labels: [...record.labels],
    blockedBy: getRelatedIds(index.blockers).map((id) => ({
      id: findRecord(id)?.id ?? id,
      state: findRecord(id)?.state ?? 'unknown',
    })),
    blocks: getRelatedIds(index.dependants).map((id) => findRecord(id)?.id ?? id),
  };
}

export function listOpenTickets(index: TicketIndex): Ticket[] {
  return [...index.records.values()]
    .filter((record) => !isFinished(record.state))
    .map((record) => resolveTicket(index, record));
}

/** Returns a message for each open ticket that blocks itself, and one for a longer dependency cycle. */
export function describeCycles(tickets: Ticket[]): string[] {
  const blocked = tickets.filter(({ blockedBy }) => blockedBy.length > 0);
  const listOtherBlockers = ({ id, blockedBy }: Ticket): string[] =>
    blockedBy.map((blocker) => blocker.id).filter((blockerId) => blockerId !== id);
  const innerTickets = blocked.filter(({ blocks }) => blocks.length > 0);
  const cycle = findCycle(new Map(innerTickets.map((ticket) => [ticket.id, listOtherBlockers(ticket)])));
  return [
    ...blocked.filter(isSelfBlocked).map(({ id }) => `${id} blocks itself. Remove ${id} from its own dependencies.`),
    ...(cycle ? [`Tickets wait for each other: ${truncate(cycle.join(' → '), 300)}. Remove one dependency.`] : []),
  ];
}

/** The state that each event moves an unfinished ticket to. */
export const STATE_AFTER_EVENT: Record<TicketEvent, TicketState | null> = {
  started: 'in_progress',
  review: 'in_review',
  blocked: null,
  failed: null,
  shipped: 'done',
  finished: 'done',
  released: 'todo',
  withdrawn: 'cancelled',
  reopened: 'todo',
};

export function diagnoseFileTracker(
  topic: string,
  summarize: () => { detail: string; problems: string[] },
): Diagnosis[] {
  try {
    const { detail, problems } = summarize();
    return [
      { topic, level: 'ok', detail },
      ...problems.map((problem): Diagnosis => ({ topic, level: 'warn', detail: problem })),
    ];
  } catch (error) {
    return [{ topic, level: 'fail', detail: getErrorMessage(error) }];
  }
}
