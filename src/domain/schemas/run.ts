import * as z from 'zod/mini';
import type { Membership } from '../plan/state.js';
import type { ActiveStep, Blocker, BranchSync, Lifecycle, Outbox, Phase, PullRequestState } from '../run/regions.js';
import { IDLE_SPAN_KINDS, type RecordedSpan } from '../run/regions.js';
import { type Feedback, type PendingWrite, type PlanApproval, RUN_VERSION, type Run } from '../run/state.js';
import { TICKET_STATES } from '../ticket/ticket.js';
import { TICKET_EVENTS } from '../ticket/tracker-write.js';
import { VERDICT_LEVELS } from '../verification/evidence.js';
import {
  decisionSchema,
  flag,
  haltStatusSchema,
  number,
  numberOrNull,
  prioritySchema,
  type Schema,
  taskStatusSchema,
  text,
  textList,
  textOrNull,
  ticketTypeSchema,
  trackerKindSchema,
  waitSchema,
} from './common.js';
import { planTicketSchema, ticketProgressSchema } from './plan.js';
import { inspectionSchema, reviewSchema, taskSchema } from './task.js';
import { roleUsageSchema, usageCountsSchema } from './usage.js';

export const ticketTextSchema = z.lazy(() => z.object({ title: text, description: text }));
export const ticketBranchSchema = z.lazy(() => z.object({ ticket: text, branch: text }));
export const replacementBaseSchema = z.lazy(() => z.nullable(z.object({ ticket: textOrNull, branch: text })));
export const milestoneTargetSchema = z.lazy(() => z.object({ ticket: text, key: text, branch: text }));
export const outcomeSchema = z.lazy(() =>
  z.object({
    status: z.enum(['done', 'cancelled']),
    reason: text,
    merged: flag,
    isPullRequestClosed: z.optional(flag),
  }),
);

export const createRunTicketShape = () => ({
  id: text,
  key: text,
  title: text,
  description: text,
  url: textOrNull,
  priority: prioritySchema,
  type: ticketTypeSchema,
  labels: textList,
  context: z.optional(text),
  blockedBy: z.optional(z.array(z.object({ id: text, state: z.enum([...TICKET_STATES, 'unknown']) }))),
  comments: z.optional(z.array(z.object({ author: text, createdAt: text, body: text }))),
});

export const pendingWriteSchema: Schema<PendingWrite> = z.lazy(() =>
  z.object({
    once: text,
    write: z.union([
      z.object({ kind: z.literal('comment'), body: text }),
      z.object({
        kind: z.literal('move'),
        event: z.enum(TICKET_EVENTS),
      }),
      z.object({ kind: z.literal('link'), url: text, title: text }),
      z.object({ kind: z.literal('report') }),
    ]),
    pullRequest: z.optional(number),
  }),
);

const membershipSchema: Schema<Membership> = z.lazy(() =>
  z.object({
    slug: text,
    id: text,
    targetMilestone: z.nullable(milestoneTargetSchema),
    chainLength: number,
    ticketProgress: ticketProgressSchema,
  }),
);

const planApprovalSchema: Schema<PlanApproval> = z.lazy(() =>
  z.object({
    proposedTaskIds: textList,
    split: z.optional(z.object({ tickets: z.array(planTicketSchema), isApproved: flag })),
    revisionRequests: textList,
    outdatedSession: z.optional(text),
  }),
);

const lifecycleSchema: Schema<Lifecycle> = z.lazy(() =>
  z.union([
    z.object({ kind: z.literal('open') }),
    z.object({ kind: z.enum(['closing', 'flushingOutbox', 'closed']), outcome: outcomeSchema }),
  ]),
);

const phaseSchema: Schema<Phase> = z.lazy(() =>
  z.union([
    z.object({ kind: z.enum(['preparing', 'awaitingTickets', 'building', 'publishing', 'awaitingReview']) }),
    z.object({ kind: z.literal('planning'), supersededText: z.nullable(ticketTextSchema) }),
    z.object({ kind: z.literal('verifying'), stage: z.enum(['checks', 'review']) }),
    z.object({ kind: z.literal('verifying'), stage: z.literal('testPlan'), reviewSession: text }),
    z.object({ kind: z.literal('mergingIntoMilestone'), commit: text }),
  ]),
);

const blockerSchema: Schema<Blocker> = z.lazy(() =>
  z.union([
    z.object({ kind: z.literal('none') }),
    z.object({
      kind: z.enum(['tasks', 'stepFailed', 'budget', 'roundLimit', 'planning', 'planDependency']),
      status: haltStatusSchema,
      reason: text,
      since: text,
    }),
  ]),
);

const branchSyncSchema: Schema<BranchSync> = z.lazy(() =>
  z.union([
    z.object({ kind: z.literal('current') }),
    z.object({ kind: z.literal('refreshRequired'), mergeBase: flag, newParent: z.nullable(ticketBranchSchema) }),
    z.object({ kind: z.enum(['refreshing', 'conflicted']), mergeBase: flag }),
  ]),
);

const pullRequestSchema: Schema<PullRequestState> = z.lazy(() =>
  z.union([
    z.object({ kind: z.literal('none') }),
    z.object({ kind: z.literal('unavailable'), reason: text }),
    z.object({ kind: z.enum(['open', 'retargeting']), number, url: text }),
  ]),
);

const outboxSchema: Schema<Outbox> = z.lazy(() => {
  const failure = z.object({
    count: number,
    reason: text,
    since: text,
    retryAt: text,
    isReported: flag,
    isRateLimited: flag,
  });
  return z.union([
    z.object({ kind: z.literal('idle') }),
    z.object({ kind: z.literal('sending'), attemptedWrites: number, failure: z.nullable(failure) }),
    z.object({ kind: z.literal('backingOff'), attemptedWrites: number, failure }),
  ]);
});

const STEP_KINDS_WITH_SPAN = [
  'prepare',
  'refresh',
  'plan',
  'splitGoal',
  'runChecks',
  'review',
  'runTestPlan',
  'publish',
  'mergeIntoMilestone',
] as const;

const spanSchema: Schema<RecordedSpan> = z.lazy(() =>
  z.object({
    kind: z.enum([...STEP_KINDS_WITH_SPAN, 'recheck', 'task', ...IDLE_SPAN_KINDS]),
    subject: z.optional(text),
    from: text,
    to: textOrNull,
    status: taskStatusSchema,
  }),
);

const activeStepSchema: Schema<ActiveStep> = z.lazy(() =>
  z.object({
    kind: z.enum([...STEP_KINDS_WITH_SPAN, 'build']),
    isOutdated: z.optional(flag),
    suspension: z.union([
      z.null(),
      z.object({ kind: z.literal('overBudget'), limitUsd: number }),
      z.object({ kind: z.literal('interrupted') }),
      z.object({ kind: z.literal('unavailable'), reason: text }),
    ]),
  }),
);

const feedbackSchema: Schema<Feedback> = z.lazy(() =>
  z.object({
    id: text,
    author: text,
    text,
    taskId: z.optional(text),
    isSeen: flag,
    unawareTaskIds: textList,
    assigneeId: z.optional(text),
    isApplied: flag,
  }),
);

/** The fields that have not changed since version 1. */
export const createStableRunShape = () => ({
  key: text,
  repo: text,
  host: text,
  tracker: trackerKindSchema,
  pulledAt: text,
  readyAt: textOrNull,
  branch: text,
  base: z.nullable(z.object({ branch: text, commit: text })),
  tasks: z.array(taskSchema),
  rounds: z.object({ verify: number, ci: number, conflict: number, feedback: number }),
  costUsd: number,
  raisedBudgetUsd: numberOrNull,
  inspection: z.nullable(inspectionSchema),
  reviews: z.array(reviewSchema),
  decisions: z.array(decisionSchema),
  answers: z.array(z.object({ question: text, answer: text, byDeadline: flag, byResume: z.optional(flag) })),
  guidance: textList,
  wait: z.nullable(waitSchema),
  lastHaltComment: textOrNull,
});

/** The fields of `policy` that have not changed since version 1. */
export const createStablePolicyShape = () => ({
  concurrency: number,
  review: flag,
  rounds: number,
  ticketUsd: number,
  notes: z.enum(['off', 'summary', 'full']),
  questionSeconds: numberOrNull,
  searchable: flag,
});

export const runSchema: Schema<Run> = z.lazy(() =>
  z.object({
    ...createStableRunShape(),
    version: z.literal(RUN_VERSION),
    ticket: z.object(createRunTicketShape()),
    revision: number,
    ticketRevision: number,
    timeline: z.optional(z.array(spanSchema)),
    policy: z.object({ ...createStablePolicyShape(), snapshotAfterSeconds: number, planApproval: z.optional(flag) }),
    membership: z.nullable(membershipSchema),
    lifecycle: lifecycleSchema,
    phase: phaseSchema,
    pause: z.union([
      z.object({ kind: z.literal('none') }),
      z.object({ kind: z.enum(['stopping', 'paused']), since: text, isByPlan: z.optional(flag) }),
    ]),
    takeover: z.optional(
      z.object({ id: number, status: z.enum(['held', 'returning']), task: textOrNull, path: text, since: text }),
    ),
    takeoverCount: z.optional(number),
    blocker: blockerSchema,
    sync: branchSyncSchema,
    pullRequest: pullRequestSchema,
    outbox: outboxSchema,
    activeStep: z.nullable(activeStepSchema),
    parents: z.array(
      z.object({ ticket: text, branch: text, commit: textOrNull, replacementBase: replacementBaseSchema }),
    ),
    inheritedCommits: textList,
    planApproval: z.optional(planApprovalSchema),
    sessions: z.record(
      text,
      z.object({
        name: text,
        costUsd: number,
        usage: z.optional(usageCountsSchema),
        attempt: number,
        canRetry: flag,
        isRetried: flag,
        hasReachedUsageLimit: flag,
        ticketRevision: number,
      }),
    ),
    counters: z.object({
      tasks: number,
      fixes: number,
      sessions: number,
      decisions: number,
      writes: number,
      commands: number,
      resumes: number,
      pushRaces: number,
    }),
    costEstimated: flag,
    usage: z.optional(z.array(roleUsageSchema)),
    head: z.optional(text),
    baseChange: z.optional(z.object({ commit: text, isConflicting: flag })),
    ciFailures: z.optional(z.object({ commit: text, names: textList })),
    recheck: z.optional(z.object({ times: textList, isDue: flag, hasDelayedPublishing: z.optional(flag) })),
    proofTask: z.optional(text),
    feedback: z.optional(z.array(feedbackSchema)),
    reportedVerdict: z.optional(z.object({ level: z.enum(VERDICT_LEVELS), summary: text })),
    approvedCommit: textOrNull,
    isDraft: flag,
    isUnconfined: z.optional(flag),
    publishedCommit: textOrNull,
    tasksAwaitingReply: textList,
    mergeOrder: textList,
    notes: textList,
    pendingWrites: z.array(pendingWriteSchema),
    handledEventIds: textList,
  }),
);
