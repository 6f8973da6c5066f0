import { getRepositoryKey } from '../clone-scope.js';
import type { Decision } from '../decision/decision.js';
import type { TicketRef, TrackerKind } from '../ticket/ticket.js';
import type { ReadonlyState } from '../versioned-state.js';
import type { Milestone, PlanTicket } from './plan.js';

export const PLAN_VERSION = 2;

/** `halted` waits for a person, and `pausedByPlan` for the plan's budget or a paused milestone. */
export type MemberStage = 'todo' | 'working' | 'pausedByPlan' | 'halted' | 'inReview' | 'done' | 'dropped';

/** The plan's record of the run of one of its tickets or milestones. */
export interface PlanMember {
  id: string;
  /** The run's ticket id. */
  run: string;
  /** The run's key. Null until it has started. */
  key: string | null;
  stage: MemberStage;
  /** The run's revision in the last report that was applied. A report of an earlier revision is stale. */
  reportRevision: number;
  costUsd: number;
  costEstimated?: boolean;
}

export interface TicketOutline
  extends Pick<PlanTicket, 'id' | 'milestone' | 'dependsOn' | 'files' | 'needsPerson' | 'priority' | 'status'> {
  /** Set if `needsPerson` is. */
  question: string | null;
  /** For a goal's child: its ticket in the tracker. */
  link: TicketRef | null;
}

export interface TicketMember extends PlanMember, TicketOutline {
  /** The user's text on handing the ticket to an agent. Null until they have done so. */
  answer: string | null;
  /** Its run was cancelled, and the decision about it is still open. */
  cancelled: boolean;
  /** It was dropped because its milestone or plan ended, and not by the user. */
  abandoned?: boolean;
  /** Its part of the plan's `sunkUsd`. */
  sunkUsd?: number;
  /** It started after a later milestone did, so that milestone's branch gets its commits only through a merge. */
  late: boolean;
}

export interface MilestoneProgress {
  /** Null until its run has created the branch. */
  branch: string | null;
  paused: boolean;
  merged: boolean;
  publishedCommit: string | null;
  /** The commit of the parent milestone that its branch contains. Empty if none yet, and null without a parent. */
  parentCommit: string | null;
}

export interface MilestoneMember extends PlanMember, MilestoneProgress, Pick<Milestone, 'explore'> {
  /** The run id of the milestone that was last sent to it as its parent. */
  parent: string | null;
  /** The files no longer list it, so cancelling it does not drop the milestones above it. */
  removed: boolean;
  /** The last `TicketProgress` that was sent to its run. */
  ticketProgress: TicketProgress;
}

export interface TicketProgress {
  /** Some of the milestone's tickets are unfinished. */
  awaiting: boolean;
  /** Set if only a person can unblock those tickets. */
  blockedReason: string | null;
  /** The milestone lacks commits of its parent, and no ticket is about to move its branch. */
  catchingUp: boolean;
}

export const AWAITING_TICKETS: TicketProgress = { awaiting: true, blockedReason: null, catchingUp: false };

/** A message from a plan to a milestone's run. */
export interface MilestoneUpdate extends TicketProgress {
  /** The new parent milestone, if a plan edit has inserted one. */
  newParent: { ticket: string; branch: string } | null;
}

/** Identifies the run of the milestone that a ticket is merged into. */
export interface MilestoneTarget {
  ticket: string;
  key: string;
  branch: string;
}

/** The part of a run's state that links it to its plan. */
export interface Membership {
  slug: string;
  /** Its id within the plan. */
  id: string;
  /** Null for a milestone. */
  targetMilestone: MilestoneTarget | null;
  /** The length of the longest chain of tickets that starts with it. */
  chainLength: number;
  /** Used only by a milestone. */
  ticketProgress: TicketProgress;
}

/** A message from a run to its plan. */
export interface MemberReport extends MilestoneProgress, Pick<PlanMember, 'id' | 'costUsd' | 'costEstimated'> {
  key: string;
  revision: number;
  stage: Exclude<MemberStage, 'todo' | 'pausedByPlan'>;
}

/** A signal or cancellation that the plan workflow must send to a member's run. */
export type MemberCommand = { run: string } & (
  | { kind: 'pause' | 'resume' | 'cancel' }
  | { kind: 'updateMilestone'; update: MilestoneUpdate }
);

/** The plan's files without their prose, which is kept out of the workflow's history. */
export interface PlanOutline {
  filesDigest: string;
  title: string;
  budgetUsd: number | null;
  milestones: Pick<Milestone, 'id' | 'explore'>[];
  tickets: TicketOutline[];
}

export interface PlanRules {
  concurrency: number;
  budgetUsd: number;
  waitAtGate: boolean;
  pollMs: number;
}

export type PlanLifecycle = { kind: 'open' } | { kind: 'ended'; status: 'done' | 'cancelled' };
export type PlanStatus = 'in_progress' | 'blocked' | 'in_review' | 'done' | 'cancelled';

/** The mutable form of `PlanState`. Only the reducer's transitions receive one. */
export interface PlanDraft {
  version: typeof PLAN_VERSION;
  key: string;
  /** Increases with every change. */
  revision: number;
  repo: string;
  host: string;
  slug: string;
  title: string;
  lifecycle: PlanLifecycle;
  /** The id of the milestone whose cancellation ended the plan. */
  cancelledMilestone?: string;
  /** The goal ticket whose run is the plan's only milestone. */
  goal: { ticket: string; tracker: TrackerKind } | null;
  /** The digest of the files as last read. Null until they have been read. */
  filesDigest: string | null;
  rules: PlanRules;
  budgetUsd: number | null;
  /** A budget override, valid while the configured budget equals `insteadOf`. If null, the next poll sets it. */
  chosenBudget: { usd: number; insteadOf: number | null } | null;
  milestones: MilestoneMember[];
  tickets: TicketMember[];
  /** Reports are queued, because one can arrive before the start of its run has been recorded. */
  pendingReports: MemberReport[];
  pendingCommands: MemberCommand[];
  /** The cost of runs that were cancelled and replaced. */
  sunkUsd: number;
  /** Why no ticket can start today, while the day's budget is spent. */
  dayCap: string | null;
  /** Some work waits only because of `dayCap`. */
  deferred: boolean;
  counters: { runs: number; decisions: number };
  decisions: Decision[];
  /** Unanswered decisions whose tickets cannot start now, as in a paused milestone. They reopen with the same id. */
  suspendedDecisions?: Decision[];
  /** Why the current files cannot be applied, or a run cannot start. */
  errors: string[];
  notes: string[];
}

/** The whole state of a plan workflow, as plain JSON. */
export type PlanState = ReadonlyState<PlanDraft>;

export function createPlanState(options: Pick<PlanState, 'key' | 'repo' | 'host' | 'slug' | 'rules'>): PlanState {
  return {
    version: PLAN_VERSION,
    revision: 0,
    title: options.slug,
    lifecycle: { kind: 'open' },
    goal: null,
    filesDigest: null,
    budgetUsd: null,
    chosenBudget: null,
    milestones: [],
    tickets: [],
    pendingReports: [],
    pendingCommands: [],
    sunkUsd: 0,
    dayCap: null,
    deferred: false,
    counters: { runs: 0, decisions: 0 },
    decisions: [],
    errors: [],
    notes: [],
    ...options,
  };
}

export function createMilestoneMember(id: string, run: string): MilestoneMember {
  return {
    id,
    run,
    key: null,
    stage: 'todo',
    reportRevision: 0,
    costUsd: 0,
    explore: false,
    parent: null,
    removed: false,
    ticketProgress: AWAITING_TICKETS,
    branch: null,
    paused: false,
    merged: false,
    publishedCommit: null,
    parentCommit: null,
  };
}

export const getPlanWorkflowId = (repo: string, slug: string): string => `plan.${slug}@${getRepositoryKey(repo)}`;
