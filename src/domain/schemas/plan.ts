import * as z from 'zod/mini';
import { type Plan, type PlanTicket, TRACKS } from '../plan/plan.js';
import { type MemberCommand, PLAN_VERSION, type PlanState, type TicketProgress } from '../plan/state.js';
import {
  decisionSchema,
  flag,
  number,
  numberOrNull,
  prioritySchema,
  type Schema,
  text,
  textList,
  textOrNull,
  ticketRefSchema,
  trackerKindSchema,
} from './common.js';

const createProgressShape = () => ({ awaiting: flag, blockedReason: textOrNull, catchingUp: flag });
export const ticketProgressSchema: Schema<TicketProgress> = z.lazy(() => z.object(createProgressShape()));

const createOutlineShape = () => ({
  id: text,
  milestone: text,
  dependsOn: textList,
  files: textList,
  needsPerson: flag,
  priority: prioritySchema,
  status: z.enum(['todo', 'done', 'dropped']),
});

export const planTicketSchema: Schema<PlanTicket> = z.lazy(() =>
  z.object({
    ...createOutlineShape(),
    title: text,
    description: text,
    points: number,
    track: z.nullable(z.enum(TRACKS)),
    labels: textList,
    type: z.enum(['quick', 'standard']),
  }),
);

/** A plan's files, as parsed. */
export const planSchema: Schema<Plan> = z.lazy(() =>
  z.object({
    slug: text,
    title: text,
    prd: text,
    budgetUsd: numberOrNull,
    milestones: z.array(z.object({ id: text, title: text, adds: text, doneWhen: textList, explore: flag })),
    tickets: z.array(planTicketSchema),
  }),
);

// The three `createStable…` shapes hold the fields that have not changed since version 1.

const createMemberShape = () => ({
  id: text,
  run: text,
  key: textOrNull,
  costUsd: number,
  costEstimated: z.optional(flag),
});

export const createStableMilestoneShape = () => ({
  ...createMemberShape(),
  explore: flag,
  branch: textOrNull,
  parent: textOrNull,
  removed: flag,
  paused: flag,
  merged: flag,
});

export const createStableTicketShape = () => ({
  ...createMemberShape(),
  ...createOutlineShape(),
  question: textOrNull,
  link: z.nullable(ticketRefSchema),
  answer: textOrNull,
  cancelled: flag,
  late: flag,
});

export const createStablePlanShape = () => ({
  key: text,
  repo: text,
  host: text,
  slug: text,
  title: text,
  goal: z.nullable(z.object({ ticket: text, tracker: trackerKindSchema })),
  rules: z.object({ concurrency: number, budgetUsd: number, waitAtGate: flag, pollMs: number }),
  budgetUsd: numberOrNull,
  chosenBudget: z.nullable(z.object({ usd: number, insteadOf: numberOrNull })),
  sunkUsd: number,
  dayCap: textOrNull,
  deferred: flag,
  counters: z.object({ runs: number, decisions: number }),
  decisions: z.array(decisionSchema),
  suspendedDecisions: z.optional(z.array(decisionSchema)),
});

const memberCommandSchema: Schema<MemberCommand> = z.lazy(() =>
  z.union([
    z.object({ run: text, kind: z.enum(['pause', 'resume', 'cancel']) }),
    z.object({
      run: text,
      kind: z.literal('updateMilestone'),
      update: z.object({ ...createProgressShape(), newParent: z.nullable(z.object({ ticket: text, branch: text })) }),
    }),
  ]),
);

export const planStateSchema: Schema<PlanState> = z.lazy(() => {
  const reportedStages = ['working', 'halted', 'inReview', 'done', 'dropped'] as const;
  const progress = { stage: z.enum(['todo', 'pausedByPlan', ...reportedStages]), reportRevision: number };
  const commits = { publishedCommit: textOrNull, parentCommit: textOrNull };
  return z.object({
    ...createStablePlanShape(),
    version: z.literal(PLAN_VERSION),
    revision: number,
    lifecycle: z.union([
      z.object({ kind: z.literal('open') }),
      z.object({ kind: z.literal('ended'), status: z.enum(['done', 'cancelled']) }),
    ]),
    cancelledMilestone: z.optional(text),
    filesDigest: textOrNull,
    milestones: z.array(
      z.object({ ...createStableMilestoneShape(), ...progress, ...commits, ticketProgress: ticketProgressSchema }),
    ),
    tickets: z.array(
      z.object({ ...createStableTicketShape(), ...progress, abandoned: z.optional(flag), sunkUsd: z.optional(number) }),
    ),
    pendingReports: z.array(
      z.object({
        ...commits,
        id: text,
        key: text,
        revision: number,
        stage: z.enum(reportedStages),
        costUsd: number,
        costEstimated: z.optional(flag),
        branch: textOrNull,
        paused: flag,
        merged: flag,
      }),
    ),
    pendingCommands: z.array(memberCommandSchema),
    errors: textList,
    notes: textList,
  });
});
