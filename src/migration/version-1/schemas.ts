import * as z from 'zod/mini';
import { flag, haltStatusSchema, number, text, textList, textOrNull } from '../../domain/schemas/common.js';
import { createStableDispatcherShape } from '../../domain/schemas/dispatcher.js';
import { createStableFilingShape } from '../../domain/schemas/filing.js';
import {
  createStableMilestoneShape,
  createStablePlanShape,
  createStableTicketShape,
} from '../../domain/schemas/plan.js';
import {
  createRunTicketShape,
  createStablePolicyShape,
  createStableRunShape,
  milestoneTargetSchema,
  outcomeSchema,
  pendingWriteSchema,
  replacementBaseSchema,
  ticketBranchSchema,
  ticketTextSchema,
} from '../../domain/schemas/run.js';

// The state that the build of eb7dd90 stored. The field names are that build's, and the migrations show their meaning.

const createProgressShape = () => ({ awaiting: flag, stuck: textOrNull, catchingUp: flag });
const parentsSchema = z.lazy(() =>
  z.array(z.object({ ticket: text, branch: text, commit: textOrNull, heir: replacementBaseSchema })),
);

export const runV1Schema = z.lazy(() =>
  z.object({
    ...createStableRunShape(),
    version: z.literal(1),
    // The first builds of version 1 did not store `labels`.
    ticket: z.object({ ...createRunTicketShape(), labels: z.optional(textList) }),
    policy: z.object({ ...createStablePolicyShape(), restSeconds: number }),
    phase: z.enum(['prepare', 'plan', 'build', 'verify', 'publish', 'gate', 'closed']),
    plan: z.optional(
      z.object({
        ...createProgressShape(),
        slug: text,
        id: text,
        into: z.nullable(milestoneTargetSchema),
        chain: number,
        onto: z.nullish(ticketBranchSchema),
      }),
    ),
    parents: parentsSchema,
    inherited: textList,
    stale: flag,
    behind: flag,
    supersededText: z.nullable(ticketTextSchema),
    sessions: z.record(text, z.object({ name: text, costUsd: number })),
    counters: z.object({ tasks: number, fixes: number, sessions: number, decisions: number, writes: number }),
    costEstimated: z.optional(flag),
    approved: textOrNull,
    draft: flag,
    pullRequest: z.nullable(z.object({ number, url: text })),
    published: textOrNull,
    noForge: textOrNull,
    replyFor: textList,
    clashes: textList,
    stepping: z.optional(flag),
    retargeting: z.optional(flag),
    halt: z.nullable(z.object({ status: haltStatusSchema, reason: text, paused: flag, since: text })),
    remarks: textList,
    outbox: z.array(pendingWriteSchema),
    outboxWait: z.nullable(z.object({ reason: text, since: text, until: text, upTo: number })),
    seen: textList,
    ending: z.nullable(outcomeSchema),
  }),
);

export const planV1Schema = z.lazy(() => {
  const stage = z.enum(['todo', 'working', 'held', 'halted', 'gate', 'done', 'dropped']);
  const told = z.object(createProgressShape());
  return z.object({
    ...createStablePlanShape(),
    version: z.literal(1),
    stamp: textOrNull,
    milestones: z.array(
      z.object({ ...createStableMilestoneShape(), stage, published: textOrNull, follows: textOrNull, told }),
    ),
    tickets: z.array(z.object({ ...createStableTicketShape(), stage })),
    unconfirmed: z.array(z.object({ id: text, run: text, key: text, parents: parentsSchema })),
    faults: textList,
    remarks: textList,
    ending: z.nullable(z.enum(['done', 'cancelled'])),
  });
});

export const filingV1Schema = z.lazy(() => z.object({ ...createStableFilingShape(), version: z.literal(1) }));

export const dispatcherV1Schema = z.lazy(() =>
  z.object({ ...createStableDispatcherShape(), version: z.literal(1), drained: textList, faults: textList }),
);

export type RunV1 = z.infer<typeof runV1Schema>;
export type PlanV1 = z.infer<typeof planV1Schema>;
export type FilingV1 = z.infer<typeof filingV1Schema>;
export type DispatcherV1 = z.infer<typeof dispatcherV1Schema>;
export type MemberStartV1 = PlanV1['unconfirmed'][number];
export type TicketProgressV1 = PlanV1['milestones'][number]['told'];
