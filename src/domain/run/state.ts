import type { Decision } from '../decision/decision.js';
import type { PlanTicket } from '../plan/plan.js';
import type { Membership } from '../plan/state.js';
import type { RoleUsage, UsageCounts } from '../spending/usage.js';
import type { Task } from '../task/task.js';
import type {
  Priority,
  TicketBlocker,
  TicketCommentText,
  TicketRef,
  TicketType,
  TrackerKind,
} from '../ticket/ticket.js';
import type { TrackerWrite } from '../ticket/tracker-write.js';
import type { Inspection, Review, VerdictLevel } from '../verification/evidence.js';
import type { ReadonlyState } from '../versioned-state.js';
import type {
  ActiveStep,
  Blocker,
  BranchSync,
  Lifecycle,
  Outbox,
  Pause,
  Phase,
  PullRequestState,
  RecordedSpan,
  Takeover,
  TicketText,
  Wait,
} from './regions.js';

export const RUN_VERSION = 2;
export const MAX_DESCRIPTION_LENGTH = 100_000;
/** The number of pending writes that one activity sends. */
export const WRITE_BATCH_SIZE = 20;

export type RunStatus = 'pulled' | 'in_progress' | 'in_review' | 'blocked' | 'failed' | 'done' | 'cancelled';

/** `done` is the `approve` command outside review, where it ends the run with its work unfinished. */
export const RUN_ACTIONS = ['resume', 'pause', 'approve', 'done', 'feedback', 'cancel'] as const;
export type RunAction = (typeof RUN_ACTIONS)[number];

export interface RunTicket extends TicketRef, TicketText {
  url: string | null;
  priority: Priority;
  type: TicketType;
  labels: string[];
  /** A description of the plan that the ticket belongs to, for prompts. */
  context?: string;
  /** The ticket's comments when the run started. */
  comments?: TicketCommentText[];
  /** The blockers that its prompts summarize, with their states when the run started. */
  blockedBy?: Pick<TicketBlocker, 'id' | 'state'>[];
}

/** The settings that control the workflow. They are read again at each refresh. */
export interface RunPolicy {
  concurrency: number;
  review: boolean;
  rounds: number;
  ticketUsd: number;
  /** Progress comments on the ticket: `summary` counts review findings, `full` lists them. */
  notes: 'off' | 'summary' | 'full';
  questionSeconds: number | null;
  /** Absent unless the setting is on. */
  planApproval?: boolean;
  /** Idle time after which the workflow continues as new, to keep its history short. */
  snapshotAfterSeconds: number;
  /** The server has forman's search attributes. */
  searchable: boolean;
}

export interface BranchTip {
  branch: string;
  commit: string;
}

/** Another ticket's branch that this one is stacked on. */
export interface ParentBranch {
  ticket: string;
  branch: string;
  /** The parent's tip when it was last merged into this branch. */
  commit: string | null;
  /** Set from when the parent is merged or closed until this branch has moved onto the parent's own target. */
  replacementBase: { ticket: string | null; branch: string } | null;
}

/** An agent session that has started and has no final result. Calling its activity again continues it. */
export interface OpenSession {
  name: string;
  /** The part of the session's cost that `costUsd` of the run already includes. */
  costUsd: number;
  /** The part of the session's counts that `usage` of the run already includes. */
  usage?: UsageCounts;
  /** The attempt number that the session started with. */
  attempt: number;
  canRetry: boolean;
  /** The failure of its first attempt has been recorded. */
  isRetried: boolean;
  /** It has had to wait for a usage limit, which a ticket comment has reported. */
  hasReachedUsageLimit: boolean;
  ticketRevision: number;
}

/** Feedback that arrived while sessions that can apply it were running or still due. */
export interface Feedback {
  id: string;
  author: string;
  text: string;
  /** The only task that it concerns. */
  taskId?: string;
  /** A task whose agent saw it is done. */
  isSeen: boolean;
  /** The tasks that were committed without it, and whose work no later task has taken over. */
  unawareTaskIds: string[];
  /** The task that is told to apply it to the work of `unawareTaskIds`. */
  assigneeId?: string;
  /** The build has ended, and needed no fix task for it. */
  isApplied: boolean;
}

/** The state of a run whose plans need the user's approval. The run stays in `planning` until it has that. */
export interface PlanApproval {
  /** The tasks of the latest plan, until it is approved. None of them has started. */
  proposedTaskIds: string[];
  /** A goal's tickets. They are written to no plan file before approval, because a plan file can be run. */
  split?: { tickets: PlanTicket[]; isApproved: boolean };
  /** The user's requests for changes since the last approval, oldest first. */
  revisionRequests: string[];
  /** The name of a planning session that started before the latest revision request. */
  outdatedSession?: string;
}

export interface PendingWrite {
  /** The idempotency key. */
  once: string;
  /** `report` rewrites the review report and the pull request's description. */
  write: TrackerWrite | { kind: 'report' };
  /** If set, the comment goes to this pull request instead of the ticket. */
  pullRequest?: number;
}

/** The mutable form of `Run`. Only the reducer's transitions receive one. */
export interface RunDraft {
  version: typeof RUN_VERSION;
  /** Distinguishes this run from other runs of the same ticket. */
  key: string;
  /** Increases with every change. */
  revision: number;
  repo: string;
  host: string;
  tracker: TrackerKind;
  ticket: RunTicket;
  /** Increases with every edit of the ticket's text. A result for an earlier value is stale. */
  ticketRevision: number;
  policy: RunPolicy;
  pulledAt: string;
  /** When it was first published for review. */
  readyAt: string | null;
  /** In order of recording. Absent until the first step, and in a run that an earlier release stored. */
  timeline?: RecordedSpan[];
  /** Set for the tickets and milestones of a plan. */
  membership: Membership | null;

  lifecycle: Lifecycle;
  phase: Phase;
  pause: Pause;
  blocker: Blocker;
  sync: BranchSync;
  pullRequest: PullRequestState;
  outbox: Outbox;
  activeStep: ActiveStep | null;
  wait: Wait | null;
  takeover?: Takeover;
  takeoverCount?: number;

  branch: string;
  base: BranchTip | null;
  parents: ParentBranch[];
  /** Subjects of the commits that an earlier run, whose state was lost, left on the branch. */
  inheritedCommits: string[];
  tasks: Task[];
  /** Set by `pull --plan-only`, or by the first plan under the `planApproval` setting. */
  planApproval?: PlanApproval;
  /** By task id, or by `plan` or `review`. */
  sessions: Record<string, OpenSession>;
  counters: {
    tasks: number;
    fixes: number;
    sessions: number;
    decisions: number;
    writes: number;
    commands: number;
    /** Each resume ends any timed wait early. */
    resumes: number;
    /** Consecutive pushes that found the remote branch moved, or that the pre-push hook rejected after the base moved. */
    pushRaces: number;
  };
  /** Fix rounds: `verify` since the last publication, `ci` and `conflict` since the last feedback. */
  rounds: { verify: number; ci: number; conflict: number; feedback: number };
  costUsd: number;
  /** Part of the cost was estimated from token counts. */
  costEstimated: boolean;
  /** One entry for each role. It lacks the part of `costUsd` that an earlier release recorded. */
  usage?: RoleUsage[];
  /** Set by `resume --budget`. */
  raisedBudgetUsd: number | null;

  inspection: Inspection | null;
  reviews: Review[];
  /** The latest known commit of the branch. Absent in a run that an earlier release stored. */
  head?: string;
  /** Set from when the target branch moves to `commit`, or conflicts with it, until the checks have run with it. */
  baseChange?: { commit: string; isConflicting: boolean };
  /** The names of the code host's checks that fail for `commit`. */
  ciFailures?: { commit: string; names: string[] };
  /** `times` has those of the last hour. `hasDelayedPublishing` lasts until the next publication. */
  recheck?: { times: string[]; isDue: boolean; hasDelayedPublishing?: boolean };
  /** The id of the task that was asked for a test that fails on the base. A run has at most one. */
  proofTask?: string;
  /** The level that the ticket was last told, and a summary of what the pull request says. */
  reportedVerdict?: { level: VerdictLevel; summary: string };
  /**
   * The commit that the last review approved for the ticket's current text, or a later one that adds only commits from
   * people or from the base.
   */
  approvedCommit: string | null;
  /** The user chose to publish despite failed checks or findings. */
  isDraft: boolean;
  /** A step has run without a sandbox. It is never reset. */
  isUnconfined?: boolean;
  publishedCommit: string | null;
  /** Ids of the tasks that the next publication reports in a pull request comment. */
  tasksAwaitingReply: string[];
  /** This ticket and those whose branches conflict with it, in the suggested order. Empty without a conflict. */
  mergeOrder: string[];

  decisions: Decision[];
  answers: { question: string; answer: string; byDeadline: boolean; byResume?: boolean }[];
  /** Text from `resume --note`, which every agent receives. */
  guidance: string[];
  /** Oldest first. An entry is removed if it becomes a fix task. */
  feedback?: Feedback[];
  /** Information for the user that does not block the run. */
  notes: string[];
  pendingWrites: PendingWrite[];
  lastHaltComment: string | null;
  handledEventIds: string[];
}

/** The whole state of a ticket workflow, as plain JSON: its input, its snapshot and the source of its files. */
export type Run = ReadonlyState<RunDraft>;
