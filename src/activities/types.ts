import type { Selection } from '../domain/dispatch/selection.js';
import type { PauseCause, PickingOptions } from '../domain/dispatch/state.js';
import type { Filing } from '../domain/filing/state.js';
import type { PlanPollResult } from '../domain/plan/events.js';
import type { PlanTicket } from '../domain/plan/plan.js';
import type { MemberStart } from '../domain/plan/schedule.js';
import type { MilestoneTarget } from '../domain/plan/state.js';
import type {
  BranchNameInput,
  InspectInput,
  PlanRevision,
  ReviewContext,
  SessionInput,
} from '../domain/run/activity-inputs.js';
import type { RunIdentity } from '../domain/run/identifiers.js';
import type { PullRequestState, TicketText } from '../domain/run/regions.js';
import type { BranchTip, ParentBranch, PendingWrite, Run } from '../domain/run/state.js';
import type {
  BranchMoved,
  GoalSplit,
  InspectionResult,
  MilestoneMergeResult,
  PreparedBranch,
  ProposedSplit,
  PublishResult,
  PullRequestEnded,
  RefreshedBranch,
  StartedGoalPlan,
  TrackerWriteResult,
} from '../domain/run/step-results.js';
import type { HandBackRequest } from '../domain/run/takeover.js';
import type { PlanResult, ReviewResult, SessionReport, TaskResult } from '../domain/task/session-outcome.js';
import type { SiblingTask, Task } from '../domain/task/task.js';
import type { TicketRef, TrackerKind } from '../domain/ticket/ticket.js';
import type { Inspection, TestStep } from '../domain/verification/evidence.js';

// The contract between workflows and activities. Every value is plain JSON, and none is a credential or a command.

/** A service did not respond. The workflow waits on a timer and calls the activity again. */
export interface Outage {
  kind: 'outage';
  reason: string;
  retryAt: number | null;
}

export interface PrepareInput extends BranchNameInput {
  /** Other runs will target the branch, so it is pushed at once, while a refused name can still be changed. */
  isMilestone?: boolean;
  parents: ParentBranch[];
  /** For a plan's ticket: the milestone whose branch is its base. */
  targetMilestone?: MilestoneTarget | null;
}

export interface RefreshInput extends PrepareInput {
  base: BranchTip;
  mergeBase: boolean;
  /** Absent in an activity that an earlier release scheduled. */
  pullRequest?: PullRequestState;
  skippedTaskIds?: string[];
  /** Set if the user's work in a takeover must be collected first. */
  handBack?: HandBackRequest;
}

export interface PlanInput extends SessionInput {
  finishedWork: string[];
  supersededText: TicketText | null;
  revision?: PlanRevision;
}

export interface SplitInput extends SessionInput {
  /** The tickets are returned as a proposal, and no plan file is written. */
  needsApproval?: boolean;
  revision?: PlanRevision;
  /** If set, these tickets are written, and no agent starts. */
  approvedTickets?: PlanTicket[];
}

export interface CleanUpInput {
  run: RunIdentity;
  merged: boolean;
  /** Set for a run of a plan. */
  plan?: { slug: string; isMilestone: boolean } | undefined;
}

export interface TaskInput extends SessionInput {
  task: Task;
  siblings: SiblingTask[];
}

export interface ReviewInput extends SessionInput, ReviewContext {
  inspection: Inspection;
}

export interface MilestoneMergeInput {
  run: RunIdentity;
  title: string;
  /** The verified commit. */
  commit: string;
  targetMilestone: MilestoneTarget;
}

export interface GoalPlanInput {
  run: RunIdentity;
  ticket: TicketRef;
  tracker: TrackerKind;
  slug: string;
}

export interface TrackerWritesInput {
  tracker: TrackerKind;
  ticket: TicketRef;
  writes: PendingWrite[];
}

export interface TicketActivities {
  prepareBranch(input: PrepareInput): Promise<PreparedBranch | Outage>;
  refreshBranch(input: RefreshInput): Promise<RefreshedBranch | PullRequestEnded | Outage>;
  planTasks(input: PlanInput): Promise<SessionReport<PlanResult>>;
  splitGoal(input: SplitInput): Promise<SessionReport<GoalSplit | ProposedSplit>>;
  startGoalPlan(input: GoalPlanInput): Promise<StartedGoalPlan | Outage>;
  runTask(input: TaskInput): Promise<SessionReport<TaskResult>>;
  inspectBranch(input: InspectInput): Promise<InspectionResult | Outage>;
  reviewBranch(input: ReviewInput): Promise<SessionReport<ReviewResult>>;
  /** Runs the free steps of the named review session. The commands come from its journal, never from the input. */
  runTestPlan(input: { run: RunIdentity; session: string }): Promise<TestStep[]>;
  publishBranch(run: Run): Promise<PublishResult | Outage>;
  mergeIntoMilestone(input: MilestoneMergeInput): Promise<MilestoneMergeResult | BranchMoved | Outage>;
  sendTrackerWrites(input: TrackerWritesInput): Promise<TrackerWriteResult>;
  /** Returns a warning if the run's branch lacks some of its commits. */
  cleanUpRun(input: CleanUpInput): Promise<string | null>;
}

export interface MemberRunsInput {
  /** The plan's `repo`, which its members share. Absent in an activity that an earlier build scheduled. */
  repo?: string;
  slug: string;
  /** The digest of the files that `starts` were selected from. */
  filesDigest: string | null;
  tracker: TrackerKind;
  starts: MemberStart[];
}

export type MemberRuns =
  /** `runs` may omit some starts, to stay under Temporal's payload limit. `existingKeys` are runs that already exist. */
  | { kind: 'prepared'; runs: Run[]; existingKeys: string[] }
  /** The files or the day's spending have changed, so the plan must poll before it starts anything. */
  | { kind: 'outdated' };

export interface PlanActivities {
  pollPlan(input: { slug: string; filesDigest: string | null; runs: string[] }): Promise<PlanPollResult>;
  /** Builds the input of each child workflow. It starts nothing. */
  prepareMemberRuns(input: MemberRunsInput): Promise<MemberRuns>;
}

export interface PickResult {
  /** Tickets that were started, or were already in progress. */
  tickets: string[];
  pauseReason: string | null;
  pauseCause?: PauseCause;
  /** No ticket is ready, and no run in progress can make one ready. */
  exhausted: boolean;
  waiting: Selection['waiting'];
}

export interface DispatcherActivities {
  /** Signals each run whose ticket or pull request has changed. Returns the next poll interval and any read errors. */
  pollExternalState(input: { poll: boolean }): Promise<{ pollMs: number; errors: string[] }>;
  pickTickets(input: { picking: PickingOptions; fresh: boolean }): Promise<PickResult>;
}

export interface FilingResult extends Pick<TrackerWriteResult, 'warnings' | 'failure'> {
  created: Filing['created'];
}

export interface FilingActivities {
  fileTickets(filing: Filing): Promise<FilingResult>;
  withdrawTickets(filing: Filing): Promise<FilingResult>;
}

export type Activities = TicketActivities & PlanActivities & DispatcherActivities & FilingActivities;
