import type { ServiceErrorKind } from '../errors.js';
import type { PlanTicket } from '../plan/plan.js';
import type { TicketState } from '../ticket/ticket.js';
import type { Inspection } from '../verification/evidence.js';
import type { ExternalEvent } from './external-events.js';
import type { PullRequestRef } from './pull-request.js';
import type { TicketText } from './regions.js';
import type { BranchTip, ParentBranch, RunPolicy } from './state.js';
import type { HandBack } from './takeover.js';

// Results of the ticket workflow's activities. Each is also an event of the run's reducer.

/** A person has moved the branch, or it has commits that the base has dropped, so a refresh must come first. */
export interface BranchMoved {
  kind: 'branchMoved';
}

/** The base is now at `commit`, which the checks have not run with. */
export interface BaseMoved {
  kind: 'baseMoved';
  commit: string;
}

/** The branch conflicts with `commit`, the tip of its base. */
export interface BaseConflicts {
  kind: 'baseConflicts';
  commit: string;
}

/** `commit`, the tip of the base, already has every change of the published branch. */
export interface AlreadyInBase {
  kind: 'alreadyInBase';
  commit: string;
}

export interface PreparedBranch {
  kind: 'prepared';
  branch: string;
  /** The name that `branchTemplate` gives. Absent in the history of an earlier release. */
  preferredBranch?: string;
  base: BranchTip;
  parents: ParentBranch[];
  inheritedCommits: string[];
}

export interface RefreshedBranch {
  kind: 'refreshed';
  policy: RunPolicy;
  head: string;
  /** The tip of the remote branch, as last pushed or merged in. */
  pushed: string | null;
  base: BranchTip;
  parents: ParentBranch[];
  conflict: { commit: string; source: string } | null;
  /** The new name of a branch whose name was refused. */
  branch?: string;
  /** The refresh only added commits of the base, because the pre-push hook had refused the branch without them. */
  isBaseUpdate?: boolean;
  /** The commit of each task, by task id, if the branch may have been rebased. */
  taskCommits?: Record<string, string>;
  /** The commit of each skipped task whose session had already integrated it, by task id. */
  skippedTaskCommits?: Record<string, string>;
  /** Set if the refresh ended a takeover. */
  handBack?: HandBack;
}

export interface InspectedBranch {
  kind: 'inspected';
  inspection: Inspection;
  /** The tip of the base, if the checks ran without it because of a conflict. */
  conflictingBase?: string;
  /** The ticket's current text and state, if the tracker responded. */
  ticket: (TicketText & { state: TicketState }) | null;
}

export type InspectionResult = InspectedBranch | BranchMoved | BaseConflicts | AlreadyInBase;

export interface PublishedBranch {
  kind: 'published';
  commit: string;
  pullRequest: PullRequestRef | null;
  /** Why `pullRequest` is null. */
  unavailableReason: string | null;
  mergeOrder: string[];
  warnings: string[];
}

/** The run's pull request, or its parent's, was merged or closed after the last poll. */
export interface PullRequestEnded {
  kind: 'pullRequestEnded';
  event: ExternalEvent;
}

/** A push was refused while the branch was `behind` its base, or by the pre-push hook because of the branch's `code`. */
export interface PushRejected {
  kind: 'pushRejected';
  cause: 'behind' | 'code';
  output: string;
}

export type PublishResult = PublishedBranch | BranchMoved | BaseMoved | PullRequestEnded | PushRejected;

export interface MilestoneMergeResult {
  kind: 'mergedIntoMilestone' | 'milestoneConflict' | 'milestoneEnded';
}

export interface GoalSplit {
  kind: 'split';
  slug: string;
  milestone: string;
}

/** A goal's tickets, which need approval before they are written or filed. */
export interface ProposedSplit {
  kind: 'splitProposed';
  tickets: PlanTicket[];
}

export interface StartedGoalPlan {
  kind: 'goalPlanStarted';
  /** The id and title of each child ticket. */
  children: string[];
  warnings: string[];
}

export interface TrackerWriteResult {
  /** How many writes, from the first, were sent or permanently refused. */
  settledCount: number;
  warnings: string[];
  failure: { errorKind: ServiceErrorKind; reason: string; retryAt: number | null } | null;
  /** No workflow is running to retry a failure, so it is reported at once. */
  isLastAttempt?: boolean;
}
