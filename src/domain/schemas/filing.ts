import * as z from 'zod/mini';
import { FILING_VERSION, type Filing } from '../filing/state.js';
import { stagedAttachmentSchema } from './attachment.js';
import {
  decisionSchema,
  number,
  numberOrNull,
  prioritySchema,
  type Schema,
  text,
  textList,
  textOrNull,
  ticketRefSchema,
  ticketTypeSchema,
  trackerKindSchema,
  waitSchema,
} from './common.js';

/** The fields that have not changed since version 1. */
export function createStableFilingShape() {
  const endpoint = z.union([number, ticketRefSchema]);
  const newTicket = z.object({
    title: text,
    description: text,
    priority: prioritySchema,
    labels: textList,
    type: ticketTypeSchema,
    estimate: numberOrNull,
    project: textOrNull,
    relatedTo: z.optional(ticketRefSchema),
    parent: z.optional(ticketRefSchema),
    attachments: z.optional(z.array(stagedAttachmentSchema)),
  });
  return {
    key: text,
    tracker: trackerKindSchema,
    tickets: z.array(newTicket),
    ordering: z.array(z.object({ blocker: endpoint, blocked: endpoint })),
    status: z.enum(['proposed', 'filing', 'filed', 'failed', 'declined', 'undone']),
    created: z.array(z.object({ id: text, key: text, title: text, url: textOrNull })),
    warnings: textList,
    failure: textOrNull,
    wait: z.nullable(waitSchema),
    origin: z.nullable(ticketRefSchema),
    decision: z.nullable(decisionSchema),
  };
}

export const filingSchema: Schema<Filing> = z.lazy(() =>
  z.object({ ...createStableFilingShape(), version: z.literal(FILING_VERSION), revision: number }),
);
