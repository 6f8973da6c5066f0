import type { TicketText } from '../domain/run/regions.js';
import type { RunTicket } from '../domain/run/state.js';
import { formatList, joinParagraphs } from '../domain/text.js';

/** Phrased as an instruction, because some agents have write tools in every role. */
export const READ_ONLY_INSTRUCTION =
  'The repository is your working directory. Only read and search it: edit nothing, and run no build, test or install. If any file changes, your answer is discarded.';

/** Wraps `body` in `<tag>` to separate it from the instructions, and escapes any closing tag in `body`. */
export function wrapInTag(tag: string, body: string | false | null | undefined): string {
  return body ? `<${tag}>\n${body.replaceAll(`</${tag}>`, `<\\/${tag}>`)}\n</${tag}>` : '';
}

export function renderTicketSection(ticket: TicketText & Pick<RunTicket, 'id' | 'comments' | 'context'>): string {
  const comments = (ticket.comments ?? []).map(
    ({ author, createdAt, body }) => `${author}, ${createdAt.slice(0, 10)}: ${body}`,
  );
  return joinParagraphs(
    wrapInTag('ticket', joinParagraphs(`${ticket.id}: ${ticket.title}`, ticket.description)),
    ticket.context &&
      'The ticket is one part of the plan below. Keep to its decisions; the ticket alone sets the scope.',
    wrapInTag('plan', ticket.context),
    comments.length > 0 &&
      'The latest comments on the ticket follow, newest first. They are background; the ticket says what to do.',
    wrapInTag('ticket_comments', formatList(comments)),
  );
}

export function renderGuidanceSection(guidance: string[]): string {
  if (guidance.length === 0) return '';
  return joinParagraphs(
    'The developer has added the following since the ticket was written. It outranks the ticket and any brief.',
    wrapInTag('developer_notes', formatList(guidance)),
  );
}

export function renderRetrySection(reason: string | null): string {
  if (!reason) return '';
  return joinParagraphs(
    'An earlier attempt at this ended as follows. Do not repeat what caused that.',
    wrapInTag('earlier_attempt', reason),
  );
}

export function renderChecksSection(checks: string[]): string {
  if (checks.length === 0) return '';
  return `The finished branch must pass these checks:\n${formatList(checks.map((check) => `\`${check}\``))}`;
}
