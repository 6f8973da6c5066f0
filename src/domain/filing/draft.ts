import { findCycle } from '../graph.js';
import { formatKilobytes, MAX_STATE_BYTES, measureJsonBytes } from '../payload-size.js';
import type { Ticket, TicketRef } from '../ticket/ticket.js';
import type { NewTicket } from '../ticket/tracker-write.js';

export const MAX_PROSE_LENGTH = 50_000;
export const MAX_DRAFT_TICKETS = 30;
/** Below the limit of every supported tracker. */
export const MAX_TITLE_LENGTH = 250;
export const MAX_DRAFT_DESCRIPTION_LENGTH = 30_000;

/**
 * An unfiled ticket. `blockedBy` and `blocks` hold 1-based numbers of tickets in the same draft, or ids of existing
 * tickets.
 */
export interface DraftTicket extends NewTicket {
  blockedBy: string[];
  blocks: string[];
}

/** A 0-based index into the same draft, or an existing ticket. */
export type TicketReference = number | TicketRef;

export interface OrderingEdge {
  blocker: TicketReference;
  blocked: TicketReference;
}

const parseTicketNumber = (reference: string): number | null =>
  /^#?\d+$/.test(reference) ? Number(reference.replace('#', '')) : null;

/** Returns the ids of the existing tickets that `tickets` reference. */
export function getReferencedTicketIds(tickets: DraftTicket[]): string[] {
  return [...new Set(tickets.flatMap(({ blockedBy, blocks }) => [...blockedBy, ...blocks]))].filter(
    (reference) => parseTicketNumber(reference) === null,
  );
}

function validateTicketText(tickets: DraftTicket[]): string | null {
  if (tickets.length === 0) return 'There is no ticket in it.';
  if (tickets.length > MAX_DRAFT_TICKETS)
    return `It has ${tickets.length} tickets, and one push takes at most ${MAX_DRAFT_TICKETS}.`;
  const size = measureJsonBytes(tickets);
  if (size > MAX_STATE_BYTES)
    return `Its tickets take ${formatKilobytes(size)}, and one push takes at most ${formatKilobytes(MAX_STATE_BYTES)}. Split it.`;
  for (const [index, { title, description }] of tickets.entries()) {
    if (!title) return `Ticket ${index + 1} has no title.`;
    if (title.length > MAX_TITLE_LENGTH) return `Ticket ${index + 1}'s title is over ${MAX_TITLE_LENGTH} characters.`;
    if (description.length > MAX_DRAFT_DESCRIPTION_LENGTH)
      return `Ticket ${index + 1}'s description is over ${MAX_DRAFT_DESCRIPTION_LENGTH} characters.`;
    const firstIndex = tickets.findIndex((other) => other.title === title);
    if (firstIndex < index) return `Tickets ${firstIndex + 1} and ${index + 1} have the same title.`;
  }
  return null;
}

/** Validates `tickets` and returns their deduplicated dependency edges, or the first validation error. */
export function resolveOrdering(
  tickets: DraftTicket[],
  existing: Ticket[],
): { ordering: OrderingEdge[] } | { error: string } {
  const textError = validateTicketText(tickets);
  if (textError) return { error: textError };
  const byId = new Map(existing.map((ticket) => [ticket.id.toLowerCase(), ticket]));
  const describeReference = (reference: TicketReference): string =>
    typeof reference === 'number' ? `ticket ${reference + 1}` : reference.id;
  const edges = new Map<string, OrderingEdge>();
  for (const [index, ticket] of tickets.entries()) {
    for (const field of ['blockedBy', 'blocks'] as const) {
      for (const reference of ticket[field]) {
        const [ticketNumber, existingTicket] = [parseTicketNumber(reference), byId.get(reference.toLowerCase())];
        const other =
          ticketNumber !== null && tickets[ticketNumber - 1]
            ? ticketNumber - 1
            : existingTicket && { id: existingTicket.id, key: existingTicket.key };
        if (other === undefined) {
          const edgeDescription = `Ticket ${index + 1} ${field === 'blocks' ? 'blocks' : 'is blocked by'} "${reference}"`;
          return {
            error: `${edgeDescription}, which is neither a ticket in this push (1 to ${tickets.length}) nor one in the tracker.`,
          };
        }
        const edge = field === 'blocks' ? { blocker: index, blocked: other } : { blocker: other, blocked: index };
        edges.set(`${describeReference(edge.blocker)}\0${describeReference(edge.blocked)}`, edge);
      }
    }
  }

  const blockersById = new Map<string, string[]>();
  const addBlocker = (blocked: string, blocker: string): unknown =>
    blockersById.get(blocked)?.push(blocker) ?? blockersById.set(blocked, [blocker]);
  for (const { blocker, blocked } of edges.values()) addBlocker(describeReference(blocked), describeReference(blocker));
  for (const { id, blockedBy, blocks } of existing) {
    for (const blocker of blockedBy) addBlocker(id, blocker.id);
    for (const blocked of blocks) addBlocker(blocked, id);
  }
  // Report only cycles through a new ticket. Cycles that already exist in the tracker do not block the push.
  for (const start of tickets.map((_, index) => describeReference(index))) {
    const predecessors = new Map<string, string>();
    const reached = new Set([start]);
    for (const node of reached)
      for (const next of blockersById.get(node) ?? [])
        if (!predecessors.has(next) && reached.add(next)) predecessors.set(next, node);
    const cycle =
      predecessors.has(start) &&
      findCycle(new Map([...predecessors].map(([node, predecessor]) => [node, [predecessor]])));
    if (cycle) return { error: `The ordering has a cycle: ${cycle.join(' blocks ')}.` };
  }
  return { ordering: [...edges.values()] };
}

const STOP_WORDS = new Set(
  'a an and the to of in on for with from when is are be it that this add fix make'.split(' '),
);

function tokenizeTitle(title: string): Set<string> {
  const words = title.toLowerCase().match(/\p{Script=Han}|[\p{L}\p{N}]+/gu) ?? [];
  return new Set(
    words.filter((word) => !STOP_WORDS.has(word)).map((word) => word.replace(/(?<=...)(ing|ed|es|s|e)$/, '')),
  );
}

/**
 * Returns the `openTickets` whose title has a Dice coefficient of at least `minSimilarity` with `title`, most similar
 * first.
 */
export function findSimilarTickets<T extends { title: string }>(
  title: string,
  openTickets: T[],
  minSimilarity = 0.6,
): T[] {
  const titleWords = tokenizeTitle(title);
  const computeSimilarity = (otherWords: Set<string>): number =>
    (2 * [...otherWords].filter((word) => titleWords.has(word)).length) / (titleWords.size + otherWords.size || 1);
  return openTickets
    .map((ticket) => ({ ticket, score: computeSimilarity(tokenizeTitle(ticket.title)) }))
    .filter(({ score }) => score >= minSimilarity)
    .sort((a, b) => b.score - a.score)
    .map(({ ticket }) => ticket);
}
