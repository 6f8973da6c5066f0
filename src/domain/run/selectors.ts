import type { Decision } from '../decision/decision.js';
import type { PullRequestRef } from './pull-request.js';
import type { OutboxFailure, RunOutcome } from './regions.js';
import type { BranchTip, Run, RunStatus } from './state.js';

export const isRunOpen = ({ lifecycle }: Run): boolean => lifecycle.kind === 'open';

/** The run's work is over and its disk space is freed. Tracker writes may remain. */
export const isRunClosed = ({ lifecycle }: Run): boolean =>
  lifecycle.kind === 'flushingOutbox' || lifecycle.kind === 'closed';

export const isRunPaused = ({ pause }: Run): boolean => pause.kind !== 'none';

export const isPausedByPlan = ({ pause }: Run): boolean => pause.kind !== 'none' && pause.isByPlan === true;

/** Paused or blocked: no new step starts. */
export const isRunHalted = (run: Run): boolean => isRunPaused(run) || run.blocker.kind !== 'none';

/** Whether running activities must be cancelled. A blocker lets them finish. */
export const shouldCancelStep = (run: Run): boolean =>
  !isRunOpen(run) || isRunPaused(run) || run.activeStep?.isOutdated === true;

export const isAwaitingReview = (run: Run): boolean => run.phase.kind === 'awaitingReview' && !isRunClosed(run);

export const isRefreshPending = ({ sync }: Run): boolean =>
  sync.kind === 'refreshRequired' || sync.kind === 'refreshing';

export const isMilestone = ({ membership }: Pick<Run, 'membership'>): boolean => membership?.targetMilestone === null;

/** Temporal deduplicates an Update's id only within one execution, so the state covers a retry after a continue-as-new. */
export function isRequestHandled({ handledEventIds }: Run, requestId: string | undefined): boolean {
  return requestId !== undefined && handledEventIds.includes(requestId);
}

export function getRunOutcome({ lifecycle }: Run): RunOutcome | null {
  return lifecycle.kind === 'open' ? null : lifecycle.outcome;
}

export function getRunStatus(run: Run): RunStatus {
  const outcome = getRunOutcome(run);
  if (outcome && isRunClosed(run)) return outcome.status;
  if (run.blocker.kind !== 'none') return run.blocker.status;
  if (isRunPaused(run)) return 'blocked';
  if (run.phase.kind === 'awaitingReview') return 'in_review';
  return run.phase.kind === 'preparing' ? 'pulled' : 'in_progress';
}

/** A person merged it. A plan's ticket is only merged into its milestone, which does not count. */
export function isShipped(run: Run): boolean {
  return Boolean(getRunOutcome(run)?.merged && !run.membership?.targetMilestone);
}

export function getPullRequest({ pullRequest }: Run): PullRequestRef | null {
  return 'number' in pullRequest ? { number: pullRequest.number, url: pullRequest.url } : null;
}

/** False once the state describes only a later commit, whose publication writes the report. */
export function describesPublishedCommit({ publishedCommit, inspection, head }: Run): boolean {
  return publishedCommit !== null && [inspection?.commit, head].includes(publishedCommit);
}

/** The branch that the pull request targets: the first parent, or else the base. */
export function getTargetBranch(run: Pick<Run, 'base' | 'parents'>): BranchTip {
  const [parent] = run.parents;
  if (parent?.commit) return { branch: parent.branch, commit: parent.commit };
  if (!run.base) throw new Error('run.base is null, because the branch has not been prepared.');
  return run.base;
}

/** A draft's commit is reviewed once, because its findings start no fix round. */
export function needsReview({ policy, inspection, approvedCommit, isDraft, reviews }: Run): boolean {
  const isReviewedDraft = isDraft && reviews.at(-1)?.commit === inspection?.commit;
  return policy.review && approvedCommit !== inspection?.commit && !isReviewedDraft;
}

export function getRunBudget(run: Run): number {
  return Math.max(run.policy.ticketUsd, run.raisedBudgetUsd ?? 0);
}

export const isBudgetSpent = (run: Run): boolean => run.costUsd >= getRunBudget(run);

/** The tracker failure to show to the user, if there is one. */
export function getReportedOutboxFailure({ outbox }: Run): OutboxFailure | null {
  return outbox.kind !== 'idle' && outbox.failure?.isReported ? outbox.failure : null;
}

/** The open question whose deadline is earliest. */
export function getNextDeadline(run: Run): Decision | undefined {
  const questions = isRunOpen(run) ? run.decisions.filter(({ deadline }) => deadline !== null) : [];
  return questions.sort((a, b) => Date.parse(a.deadline ?? '') - Date.parse(b.deadline ?? ''))[0];
}
