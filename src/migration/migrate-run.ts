import type { Membership, TicketProgress } from '../domain/plan/state.js';
import type {
  ActiveBlocker,
  Blocker,
  BranchSync,
  Lifecycle,
  Outbox,
  Phase,
  PullRequestState,
  StepKind,
} from '../domain/run/regions.js';
import { type OpenSession, RUN_VERSION, type Run } from '../domain/run/state.js';
import type { LastActivity, ReplayDetails } from './version-1/replay-state.js';
import type { RunV1, TicketProgressV1 } from './version-1/schemas.js';

type RunDetails = Partial<Pick<ReplayDetails, 'lastActivity' | 'limitedSessions'>>;

/** The halt reason of a run that was paused and had no blocker. */
const PAUSED_REASON = 'Paused.';
/** Version 1 reported an outbox failure from this many attempts on, and did not store the count. */
const REPORTED_FAILURE_COUNT = 3;

const STEP_BY_PHASE: Record<RunV1['phase'], StepKind> = {
  prepare: 'prepare',
  plan: 'plan',
  build: 'build',
  verify: 'runChecks',
  publish: 'publish',
  gate: 'refresh',
  closed: 'refresh',
};

export function convertTicketProgress({ awaiting, stuck, catchingUp }: TicketProgressV1): TicketProgress {
  return { awaiting, blockedReason: stuck, catchingUp };
}

function convertMembership({ plan }: RunV1): Membership | null {
  if (!plan) return null;
  const { slug, id, into, chain } = plan;
  return { slug, id, targetMilestone: into, chainLength: chain, ticketProgress: convertTicketProgress(plan) };
}

function convertLifecycle({ phase, ending, outbox }: RunV1): Lifecycle {
  if (phase !== 'closed') return ending ? { kind: 'closing', outcome: ending } : { kind: 'open' };
  const outcome = ending ?? { status: 'cancelled', reason: '', merged: false };
  return { kind: outbox.length > 0 ? 'flushingOutbox' : 'closed', outcome };
}

function convertPhase({ phase, plan, supersededText, tasks }: RunV1): Phase {
  if (phase === 'prepare') return { kind: 'preparing' };
  const isMilestone = plan?.into === null;
  const needsPlanning = phase === 'plan' || supersededText !== null;
  // A milestone needs a planner only for an edit that comes after its tickets are all merged.
  if (needsPlanning && !(isMilestone && (plan.awaiting || !supersededText)))
    return { kind: 'planning', supersededText };
  if (!needsPlanning && (phase === 'gate' || phase === 'closed')) return { kind: 'awaitingReview' };
  const isResolvingConflict = plan?.catchingUp && tasks.some(({ merge, status }) => merge && status !== 'done');
  if (isMilestone && plan.awaiting && !isResolvingConflict) return { kind: 'awaitingTickets' };
  if (needsPlanning || phase === 'build') return { kind: 'building' };
  return phase === 'verify' ? { kind: 'verifying', stage: 'checks' } : { kind: 'publishing' };
}

function getBlockerKind({ decisions, plan, halt }: RunV1): ActiveBlocker['kind'] {
  const decision = decisions.findLast(({ kind, task }) => task === null && kind !== 'gate');
  if (decision?.kind === 'budget') return 'budget';
  if (decision) return decision.kind === 'rounds' ? 'roundLimit' : 'stepFailed';
  // A pause kept the plan's reason in `halt`, even after the plan had withdrawn it.
  const isPlanReason = halt?.reason === plan?.stuck || halt?.reason.startsWith('Its tickets cannot go on');
  return plan && isPlanReason ? 'planDependency' : 'tasks';
}

function convertBlocker(run: RunV1): Blocker {
  if (!run.halt || (run.halt.paused && run.halt.reason === PAUSED_REASON)) return { kind: 'none' };
  const { status, reason, since } = run.halt;
  return { kind: getBlockerKind(run), status, reason, since };
}

function convertSync({ stale, behind, plan, tasks }: RunV1): BranchSync {
  if (stale || plan?.onto) return { kind: 'refreshRequired', mergeBase: behind, newParent: plan?.onto ?? null };
  const hasOpenResolveTask = tasks.some(({ role, status }) => role === 'resolve' && status !== 'done');
  return behind || hasOpenResolveTask ? { kind: 'conflicted', mergeBase: behind } : { kind: 'current' };
}

function convertPullRequest({ pullRequest, retargeting, noForge }: RunV1): PullRequestState {
  if (pullRequest)
    return { kind: retargeting ? 'retargeting' : 'open', number: pullRequest.number, url: pullRequest.url };
  return noForge === null ? { kind: 'none' } : { kind: 'unavailable', reason: noForge };
}

function convertOutbox({ outbox, outboxWait, counters }: RunV1): Outbox {
  if (!outboxWait || outbox.length === 0) return { kind: 'idle' };
  const { reason, since, until, upTo } = outboxWait;
  // A write that has not been attempted makes a retry due at once.
  const retryAt = upTo === counters.writes ? until : since;
  const failure = { count: REPORTED_FAILURE_COUNT, reason, since, retryAt, isReported: true, isRateLimited: false };
  return { kind: 'backingOff', attemptedWrites: upTo, failure };
}

/** Sessions keep their names, so that their journals return the results of agents that have finished. */
function convertSessions(run: RunV1, { lastActivity, limitedSessions }: RunDetails): Record<string, OpenSession> {
  const entries = Object.entries(run.sessions).map(([owner, { name, costUsd }]): [string, OpenSession] => {
    const task = run.tasks.find(({ id }) => id === owner);
    const input = lastActivity?.input.session === name ? lastActivity.input : {};
    const attempt = task ? task.attempts + 1 : (input.attempt ?? 1);
    const canRetry = task ? task.failures === 0 : attempt === 1;
    const { title, description } = input.ticket ?? run.ticket;
    const hasReadEarlierText = title !== run.ticket.title || description !== run.ticket.description;
    const ticketRevision = hasReadEarlierText ? -1 : 0;
    const hasReachedUsageLimit = limitedSessions?.includes(name) ?? false;
    return [owner, { name, costUsd, attempt, canRetry, isRetried: false, hasReachedUsageLimit, ticketRevision }];
  });
  return Object.fromEntries(entries);
}

/** A version 1 run in the current format, with its work in progress still shown as such. For display and snapshots. */
export function convertRun(run: RunV1): Run {
  const { restSeconds, ...policy } = run.policy;
  const { key, repo, host, tracker, pulledAt, readyAt, branch, base, tasks, rounds, costUsd } = run;
  const { raisedBudgetUsd, inspection, reviews, decisions, answers, guidance, wait, lastHaltComment } = run;
  return {
    ...{ key, repo, host, tracker, pulledAt, readyAt, branch, base, tasks, rounds, costUsd },
    ...{ raisedBudgetUsd, inspection, reviews, decisions, answers, guidance, wait, lastHaltComment },
    version: RUN_VERSION,
    revision: 0,
    ticket: { ...run.ticket, labels: run.ticket.labels ?? [] },
    ticketRevision: 0,
    policy: { ...policy, snapshotAfterSeconds: restSeconds },
    membership: convertMembership(run),
    lifecycle: convertLifecycle(run),
    phase: convertPhase(run),
    pause: run.halt?.paused ? { kind: run.stepping ? 'stopping' : 'paused', since: run.halt.since } : { kind: 'none' },
    blocker: convertBlocker(run),
    sync: convertSync(run),
    pullRequest: convertPullRequest(run),
    outbox: convertOutbox(run),
    activeStep: run.stepping ? { kind: STEP_BY_PHASE[run.phase], suspension: null } : null,
    parents: run.parents.map(({ heir, ...parent }) => ({ ...parent, replacementBase: heir })),
    inheritedCommits: run.inherited,
    sessions: convertSessions(run, {}),
    counters: { ...run.counters, commands: 0, resumes: 0, pushRaces: 0 },
    costEstimated: run.costEstimated ?? false,
    approvedCommit: run.approved,
    isDraft: run.draft,
    // Version 1 ran hooks and checks without a sandbox.
    isUnconfined: run.tasks.length > 0,
    publishedCommit: run.published,
    tasksAwaitingReply: run.replyFor,
    mergeOrder: run.clashes,
    notes: run.remarks,
    pendingWrites: run.outbox,
    handledEventIds: run.seen,
  };
}

/** Version 1 set a goal's membership before its plan had started. The split is read again from its session's journal. */
function undoUnfinishedGoalSplit(run: RunV1): RunV1 {
  if (run.ticket.type !== 'goal' || run.phase !== 'plan' || !run.plan?.awaiting) return run;
  // The run's cost includes the whole cost of that session, so this value prevents counting it again.
  const session = { name: `${run.counters.sessions}-plan`, costUsd: run.costUsd };
  return { ...run, plan: undefined, sessions: { ...run.sessions, plan: session } };
}

/** Version 1 had one phase for all stages of verification, and one for publishing and merging. */
function refinePhase({ phase, publishedCommit }: Run, activity: LastActivity | null): Phase {
  if (phase.kind === 'verifying' && activity?.type === 'review') return { kind: 'verifying', stage: 'review' };
  if (phase.kind === 'verifying' && activity?.type === 'tryOut' && activity.input.session)
    return { kind: 'verifying', stage: 'testPlan', reviewSession: activity.input.session };
  if (phase.kind === 'publishing' && activity?.type === 'land' && publishedCommit)
    return { kind: 'mergingIntoMilestone', commit: publishedCommit };
  return phase;
}

/** The input of a workflow that continues a version 1 run, by repeating the step that was in progress. */
export function migrateRun(original: RunV1, details: RunDetails): Run {
  const activeActivity = original.stepping ? (details.lastActivity ?? null) : null;
  const run: RunV1 = {
    ...undoUnfinishedGoalSplit(original),
    stepping: false,
    // A refresh cleared `stale` when it started.
    stale: original.stale || activeActivity?.type === 'refresh',
    tasks: original.tasks.map((task) => (task.status === 'in_progress' ? { ...task, status: 'pending' } : task)),
    // The repeated step waits again if the cause remains.
    wait: null,
  };
  const converted = convertRun(run);
  return { ...converted, phase: refinePhase(converted, activeActivity), sessions: convertSessions(run, details) };
}
