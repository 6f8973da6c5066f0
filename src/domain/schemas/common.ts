import * as z from 'zod/mini';
import { CHOICE_ACTIONS, type Decision } from '../decision/decision.js';
import type { Wait } from '../run/regions.js';
import { PRIORITIES, TICKET_TYPES, type TicketRef, TRACKER_KINDS } from '../ticket/ticket.js';

// Schemas of stored records. Most are wrapped in `z.lazy`, so that a command constructs only those that it uses. These
// and the run view's are not, because `z.compile` cannot compile a lazy schema.

/** Annotating a schema with this makes the compiler check it against the type `T`. */
export type Schema<T> = z.ZodMiniType<T>;

export const text = z.string();
export const number = z.number();
export const flag = z.boolean();
export const textOrNull = z.nullable(text);
export const numberOrNull = z.nullable(number);
export const textList = z.array(text);

export const trackerKindSchema = z.enum([...TRACKER_KINDS, 'plan']);
export const prioritySchema = z.enum(PRIORITIES);
export const ticketTypeSchema = z.enum(TICKET_TYPES);
export const haltStatusSchema = z.enum(['blocked', 'failed']);
export const taskStatusSchema = z.enum(['pending', 'in_progress', 'done', 'blocked', 'failed']);
export const ticketRefSchema: Schema<TicketRef> = z.object({ id: text, key: text });

export const decisionSchema: Schema<Decision> = z.object({
  id: text,
  ticket: text,
  kind: z.enum([
    'blocker',
    'question',
    'budget',
    'rounds',
    'gate',
    'plan',
    'declined',
    'proposal',
    'owner-task',
    'sign-in',
    'pause',
    'trust',
    'outage',
    'takeover',
  ]),
  question: text,
  options: textList,
  recommended: textOrNull,
  choices: z.optional(z.array(z.object({ id: text, label: text, action: z.enum(CHOICE_ACTIONS), recommended: flag }))),
  task: textOrNull,
  askedAt: text,
  deadline: textOrNull,
});

export const waitSchema: Schema<Wait> = z.object({
  on: z.enum(['tracker', 'remote', 'usage limit', 'model', 'settings']),
  rejected_at: z.optional(text),
  reason: text,
  since: text,
  until: text,
});
