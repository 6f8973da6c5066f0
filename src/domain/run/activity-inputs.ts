import { getChainLengths, getGraphWidth } from '../graph.js';
import type { MilestoneTarget } from '../plan/state.js';
import { buildTaskGraph } from '../task/schedule.js';
import type { PlannedTask, SiblingTask, Task } from '../task/task.js';
import { joinParagraphs, truncate } from '../text.js';
import type { BranchTicket } from '../ticket/branch-name.js';
import { PRIORITIES, type TicketRef, type TrackerKind } from '../ticket/ticket.js';
import { type Finding, getBlockingFindings, type Review } from '../verification/evidence.js';
import { describeAppliedFeedback, type FeedbackMessage, getFeedbackMessages } from './feedback.js';
import { getRunIdentity, type RunIdentity } from './identifiers.js';
import { formatPreviousPlan } from './plan-text.js';
import type { TicketText } from './regions.js';
import { getRunBudget, isAwaitingReview, isMilestone } from './selectors.js';
import { describeSkippedTasks } from './skip.js';
import type { BranchTip, Run, RunTicket } from './state.js';

/** A free agent slot goes to the ticket that is nearest to completion, which has the lowest value. */
const SESSION_STAGE = { finishing: 0, building: 1, planning: 2 } as const;

/** Above this many tasks, the logs of unrelated tasks are shortened in prompts. */
const MAX_TASKS_WITH_FULL_LOGS = 12;

const MAX_INSPECTED_DESCRIPTION_LENGTH = 20_000;

export interface SessionInput {
  run: RunIdentity;
  ticket: RunTicket;
  /** The source of the ticket's attachments. Absent in an activity that an earlier build scheduled. */
  tracker?: TrackerKind;
  /** The plan that the ticket belongs to. */
  planSlug?: string;
  /** The session's name. A second call with the same name continues it, or returns its result. */
  session: string;
  attempt: number;
  /** If true, a failure is retried once through the activity's retry policy. */
  canRetry: boolean;
  /** The previous attempt reached its turn limit, so this one gets a higher limit. */
  ranOutOfTurns: boolean;
  /** `spent` excludes this session's own cost. */
  budget: { limit: number; spent: number };
  guidance: string[];
  /** The feedback so far. Later feedback is read from the run's state. Absent in an activity that an earlier release scheduled. */
  feedback?: FeedbackMessage[];
  /** Orders the sessions that wait for a slot. Compared element by element, lowest first. */
  priority: number[];
  /** How many worktrees the ticket will need soon, so that they can be provisioned early. */
  expectedWorktrees: number;
}

function getScheduling(run: Run, owner: string): { stage: number; chainLength: number; expectedWorktrees: number } {
  const task = run.tasks.find(({ id }) => id === owner);
  if (task) {
    const graph = buildTaskGraph(run.tasks.filter(({ status }) => status !== 'done'));
    const stage = task.role === 'build' ? SESSION_STAGE.building : SESSION_STAGE.finishing;
    return { stage, chainLength: getChainLengths(graph).get(task.id) ?? 1, expectedWorktrees: getGraphWidth(graph) };
  }
  if (owner === 'review') return { stage: SESSION_STAGE.finishing, chainLength: 0, expectedWorktrees: 1 };
  // The plan is not known yet. Most have two tasks that can start at once, and most goals have three tickets.
  const expectedWorktrees = run.activeStep?.kind === 'splitGoal' ? 3 : 2;
  return { stage: SESSION_STAGE.planning, chainLength: 0, expectedWorktrees };
}

function getGuidance(run: Run): string[] {
  return [...run.guidance, ...describeSkippedTasks(run), ...describeAppliedFeedback(run)];
}

/** The input of the session that `owner` has open. */
export function createSessionInput(run: Run, owner: string): SessionInput {
  const session = run.sessions[owner];
  if (!session) throw new Error(`run.sessions has no entry for "${owner}".`);
  const { stage, chainLength, expectedWorktrees } = getScheduling(run, owner);
  return {
    run: getRunIdentity(run),
    ticket: run.ticket,
    tracker: run.tracker,
    planSlug: run.membership?.slug,
    session: session.name,
    attempt: session.attempt,
    canRetry: session.canRetry,
    ranOutOfTurns: run.tasks.find(({ id }) => id === owner)?.ranOutOfTurns ?? false,
    budget: { limit: getRunBudget(run), spent: run.costUsd - session.costUsd },
    guidance: getGuidance(run),
    feedback: getFeedbackMessages(run, owner),
    priority: [PRIORITIES.indexOf(run.ticket.priority), stage, -chainLength - (run.membership?.chainLength ?? 0)],
    expectedWorktrees,
  };
}

/** The other tasks, with the full logs of those that `task` depends on. */
export function getSiblingTasks(run: Run, task: Task): SiblingTask[] {
  return run.tasks
    .filter((other) => other.id !== task.id && !other.isSkipped && (other.status === 'done' || other.role === 'build'))
    .map(({ id, goal, status, log }) => {
      const maxLength = task.dependsOn.includes(id) || run.tasks.length <= MAX_TASKS_WITH_FULL_LOGS ? 2000 : 250;
      return { id, goal: truncate(goal, 200), log: status === 'done' ? truncate(log ?? '', maxLength) : null };
    });
}

/** What is already on the branch, for a planner that plans only the remainder. */
export function describeFinishedWork(run: Run): string[] {
  const committedTasks = run.tasks.filter(({ commit }) => commit !== null);
  return [
    ...run.inheritedCommits,
    ...(isMilestone(run) ? ['All that the ticket asked before the edit.'] : []),
    ...committedTasks.map(({ id, goal, log }) => joinParagraphs(`${id}: ${goal}`, truncate(log ?? '', 600))),
  ];
}

export interface PlanRevision {
  /** Empty if the requests came before the first plan. */
  previousPlan: string;
  requests: string[];
}

/** Undefined unless a plan was proposed, or a revision requested, since the last approval. */
export function getPlanRevision(run: Run): PlanRevision | undefined {
  const revision = { previousPlan: formatPreviousPlan(run), requests: run.planApproval?.revisionRequests ?? [] };
  return revision.previousPlan || revision.requests.length > 0 ? revision : undefined;
}

/** A `quick` ticket has one task and no planner. */
export function createQuickPlan(run: Run): PlannedTask[] {
  const notes =
    describeFinishedWork(run).length > 0
      ? 'Some of this is already on the branch. Do what the ticket, as it reads now, still needs.'
      : '';
  const definitionOfDone = ['All that the ticket asks.'];
  return [{ goal: run.ticket.title, dependsOn: [], files: [], definitionOfDone, testPlan: [], notes }];
}

export interface BranchNameInput {
  run: RunIdentity;
  /** The run's `repo`. Absent in an activity that an earlier build scheduled. */
  repo?: string;
  /** The values for `branchTemplate`. If absent, `run.branch` is the preferred name and is never rendered again. */
  ticket?: Omit<BranchTicket, 'id'>;
}

export function getBranchNameInput(run: Run): BranchNameInput {
  const { title, type } = run.ticket;
  // A prepared milestone's name is final, because its tickets have it in their state.
  const isFinal = isMilestone(run) && run.base !== null;
  return { run: getRunIdentity(run), repo: run.repo, ticket: isFinal ? undefined : { title, type } };
}

export interface InspectInput {
  run: RunIdentity;
  base: BranchTip;
  targetMilestone?: MilestoneTarget | null;
  /** The branch that the run is stacked on, as last merged. It takes the place of the base in the checks. */
  parent: BranchTip | null;
  /** The run is in review, and its published commit is checked again. */
  isRecheck: boolean;
  /** A draft that conflicts with its base is checked without it. */
  isDraft: boolean;
  tracker: TrackerKind;
  ticket: TicketRef & TicketText & { labels: string[] };
  /** The files that the plan expects to change. */
  declaredPaths: string[];
}

export function createInspectInput(run: Run): InspectInput {
  if (!run.base) throw new Error('run.base is null, because the branch has not been prepared.');
  const { id, key, title, description, labels } = run.ticket;
  const [parent] = run.parents;
  return {
    run: getRunIdentity(run),
    base: run.base,
    targetMilestone: run.membership?.targetMilestone,
    parent: parent?.commit ? { branch: parent.branch, commit: parent.commit } : null,
    isRecheck: isAwaitingReview(run),
    isDraft: run.isDraft,
    tracker: run.tracker,
    ticket: { id, key, title, description: truncate(description, MAX_INSPECTED_DESCRIPTION_LENGTH), labels },
    declaredPaths: [...new Set(run.tasks.flatMap(({ files }) => files))],
  };
}

export interface ReviewContext {
  /** Goals of the planned tasks that changed nothing. */
  unchangedGoals: string[];
  /** Includes feedback and answers, which the reviewer treats as requirements. */
  guidance: string[];
  earlierFindings: Finding[];
  /** Set if the ticket has not been edited since, so that only the later changes need a review. */
  lastReview?: Review;
}

export function getReviewContext(run: Run): ReviewContext {
  const { reviews } = run;
  const tasks = run.tasks.filter(({ isSkipped }) => !isSkipped);
  const lastReview = reviews.at(-1);
  return {
    unchangedGoals: tasks.filter(({ role, commit }) => role === 'build' && !commit).map(({ goal }) => goal),
    guidance: [
      ...getGuidance(run),
      ...tasks.flatMap((task) => [...(task.requested ? [task.notes] : []), ...task.guidance]),
    ],
    earlierFindings: lastReview ? getBlockingFindings(lastReview) : [],
    ...(lastReview?.ticketRevision === run.ticketRevision && { lastReview }),
  };
}

/** Omits the long fields that publishing does not use, because each retry repeats the input in the history. */
export function toPublishInput(run: Run): Run {
  return {
    ...run,
    tasks: run.tasks.map((task) => ({ ...task, notes: '', definitionOfDone: [], testPlan: [], files: [] })),
    ticket: { ...run.ticket, description: truncate(run.ticket.description, 2000), context: undefined },
    pendingWrites: [],
    timeline: [],
    feedback: [],
    handledEventIds: run.handledEventIds.filter((id) => id.endsWith(':ended')),
  };
}
