import type { Decision } from '../decision/decision.js';
import type { Wait } from '../run/regions.js';
import { hasLabel, TICKET_TYPES, type TicketRef, type TrackerKind } from '../ticket/ticket.js';
import type { NewTicket } from '../ticket/tracker-write.js';
import type { DraftTicket, OrderingEdge } from './draft.js';

export const FILING_VERSION = 2;

export interface FiledTicket extends TicketRef {
  title: string;
  url: string | null;
}

/** The whole state of a filing workflow, which creates tickets in the tracker. */
export interface Filing {
  version: typeof FILING_VERSION;
  key: string;
  /** Increases each time the state is published. A repeated filing must start above the earlier one's value. */
  revision: number;
  tracker: TrackerKind;
  tickets: NewTicket[];
  ordering: OrderingEdge[];
  status: 'proposed' | 'filing' | 'filed' | 'failed' | 'declined' | 'undone';
  created: FiledTicket[];
  warnings: string[];
  failure: string | null;
  wait: Wait | null;
  /** For a follow-up: the merged ticket whose findings it contains. */
  origin: TicketRef | null;
  decision: Decision | null;
}

export function getFilingWorkflowId(repo: string, key: string): string {
  return `filing@${repo}.${key}`;
}

export function createFiling(
  options: Pick<Filing, 'key' | 'tracker' | 'tickets' | 'ordering'> & Partial<Filing>,
): Filing {
  return {
    version: FILING_VERSION,
    revision: 0,
    status: 'filing',
    created: [],
    warnings: [],
    failure: null,
    wait: null,
    origin: null,
    decision: null,
    ...options,
  };
}

/** Adds the provenance label, and a label for the ticket's type, since some trackers have no field for it. */
export function applyStandardLabels(draft: DraftTicket, provenanceLabel: string): NewTicket {
  const { blockedBy: _blockedBy, blocks: _blocks, ...ticket } = draft;
  const reservedLabels = [provenanceLabel, ...TICKET_TYPES];
  const otherLabels = ticket.labels.filter((label) => !hasLabel({ labels: reservedLabels }, label));
  const typeLabels = ticket.type === 'standard' ? [] : [ticket.type];
  return { ...ticket, labels: [...new Set([...otherLabels, ...typeLabels, provenanceLabel])] };
}

/** A filing as `--json` and MCP return it. */
export function toFilingJson({ tracker, status, created, warnings, decision }: Filing): object {
  return { tracker, status, tickets: created.map(({ id, title, url }) => ({ id, title, url })), warnings, decision };
}
