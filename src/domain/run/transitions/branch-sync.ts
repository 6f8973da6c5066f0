import { createMergeBrief } from '../../task/fix-briefs.js';
import { formatCount } from '../../text.js';
import { addNote } from '../../versioned-state.js';
import { PUSHED_EVENT_PREFIX } from '../external-events.js';
import type { BranchSync } from '../regions.js';
import { getTargetBranch, needsReview } from '../selectors.js';
import type { RunDraft } from '../state.js';
import type { PreparedBranch, RefreshedBranch } from '../step-results.js';
import { addFixTask, dropTasks } from './fixes.js';
import { enqueueWrite } from './outbox.js';
import { recheckIfOutdated, recordBaseConflict } from './recheck.js';
import { reportVerdict } from './report.js';
import { applyHandBack } from './takeover.js';

type RefreshRequest = Omit<Extract<BranchSync, { kind: 'refreshRequired' }>, 'kind'>;

/** Makes a refresh the next step. What `request` leaves out is kept from any earlier request. */
export function requireRefresh(run: RunDraft, request: Partial<RefreshRequest> = {}): void {
  const { sync } = run;
  run.sync = {
    kind: 'refreshRequired',
    mergeBase: request.mergeBase ?? (sync.kind !== 'current' && sync.mergeBase),
    newParent: request.newParent ?? (sync.kind === 'refreshRequired' ? sync.newParent : null),
  };
}

export function applyPreparedBranch(run: RunDraft, result: PreparedBranch): void {
  const { branch, preferredBranch = run.branch, base, parents, inheritedCommits } = result;
  if (inheritedCommits.length > 0) {
    const commits = formatCount(inheritedCommits.length, 'commit');
    addNote(
      run,
      `An earlier run's record is gone, but its ${commits} on ${branch} are kept. Only the rest is planned.`,
    );
  } else if (branch !== preferredBranch) {
    const cause = branch.startsWith(preferredBranch)
      ? `The branch ${preferredBranch} already exists and is left alone`
      : `Git cannot store ${preferredBranch} while a branch is named like one of its directories`;
    addNote(run, `${cause}, so this run uses ${branch}.`);
  }
  run.branch = branch;
  run.base = base;
  run.parents = parents;
  run.inheritedCommits = inheritedCommits;
  run.phase = { kind: 'planning', supersededText: null };
  const hasNewParent = run.sync.kind === 'refreshRequired' && run.sync.newParent !== null;
  if (inheritedCommits.length > 0 || parents.length > 1 || hasNewParent) requireRefresh(run);
  else run.sync = { kind: 'current' };
  enqueueWrite(run, { kind: 'move', event: 'started' });
}

/** `newParent` is applied only here, because the result of a refresh in progress would overwrite it. */
export function startRefresh(run: RunDraft): void {
  if (run.sync.kind !== 'refreshRequired') return;
  const { mergeBase, newParent } = run.sync;
  if (newParent) {
    run.parents = [{ ...newParent, commit: null, replacementBase: null }];
    if (run.phase.kind === 'awaitingReview') run.phase = { kind: 'publishing' };
  }
  run.sync = { kind: 'refreshing', mergeBase };
}

/** Commits from people or from the base need the checks, but no further review. */
function refreshRunInReview(
  run: RunDraft,
  { head, pushed }: RefreshedBranch,
  hasTargetChanged: boolean,
  now: string,
): void {
  if (head !== run.publishedCommit) {
    if (run.approvedCommit === run.publishedCommit) run.approvedCommit = head;
    // A person may push a commit again that they have since replaced.
    run.handledEventIds = run.handledEventIds.filter((id) => !id.startsWith(PUSHED_EVENT_PREFIX));
  }
  if (head === pushed) run.publishedCommit = head;
  const mustResolveConflict = run.baseChange?.isConflicting && !run.isDraft;
  if (head !== run.publishedCommit || hasTargetChanged || mustResolveConflict)
    run.phase = { kind: 'verifying', stage: 'checks' };
  else recheckIfOutdated(run, getTargetBranch(run).commit, true, now);
}

/** Returns to the earliest phase whose result the refresh has invalidated. */
function rewindPhase(run: RunDraft, result: RefreshedBranch, hasTargetChanged: boolean, now: string): void {
  const { kind } = run.phase;
  const { head } = result;
  if (kind === 'awaitingReview') return refreshRunInReview(run, result, hasTargetChanged, now);
  // An approved commit is not reviewed again, so a return to `checks` would skip its test plan.
  const isTestPlanCurrent = 'reviewSession' in run.phase && head === run.approvedCommit;
  if (kind === 'verifying' && !isTestPlanCurrent) run.phase = { kind, stage: 'checks' };
  if (kind !== 'publishing' && kind !== 'mergingIntoMilestone') return;
  const isOutdated =
    head !== run.inspection?.commit || hasTargetChanged || (run.baseChange?.isConflicting && !run.isDraft);
  if (isOutdated) run.phase = { kind: 'verifying', stage: 'checks' };
  else run.phase = needsReview(run) ? { kind: 'verifying', stage: 'review' } : { kind: 'publishing' };
}

/** Commits from the base need the checks, but no further review. */
function carryOverReview(run: RunDraft, head: string): void {
  const review = run.reviews.at(-1);
  if (run.approvedCommit === run.inspection?.commit) run.approvedCommit = head;
  else if (run.isDraft && review && review.commit === run.inspection?.commit) review.commit = head;
}

export function applyRefreshedBranch(run: RunDraft, result: RefreshedBranch, now: string): void {
  const { conflict } = result;
  const previousTarget = getTargetBranch(run).branch;
  const wasInReview = run.phase.kind === 'awaitingReview';
  // A parent may have ended during the refresh. Its `replacementBase` is kept for the next one.
  run.parents = result.parents.map((parent) => ({
    ...parent,
    replacementBase: run.parents.find(({ ticket }) => ticket === parent.ticket)?.replacementBase ?? null,
  }));
  run.policy = result.policy;
  run.base = result.base;
  run.head = result.head;
  if (result.branch && result.branch !== run.branch) {
    addNote(run, `The branch ${run.branch} was refused or taken, so its work is now on ${result.branch}.`);
    run.branch = result.branch;
  }
  for (const task of run.tasks) task.commit &&= result.taskCommits?.[task.id] ?? task.commit;
  for (const task of run.tasks) task.commit ??= result.skippedTaskCommits?.[task.id] ?? null;
  if (result.isBaseUpdate && run.phase.kind === 'publishing') carryOverReview(run, result.head);
  // In any other state, another refresh was requested meanwhile.
  if (run.sync.kind === 'refreshing')
    run.sync = conflict ? { kind: 'conflicted', mergeBase: run.sync.mergeBase } : { kind: 'current' };

  dropTasks(run, (task) => task.role === 'resolve' && task.merge !== conflict?.commit);
  const target = getTargetBranch(run);
  if (conflict?.source === target.branch) recordBaseConflict(run, target.commit);
  if (!conflict) rewindPhase(run, result, target.branch !== previousTarget, now);
  else if (run.tasks.some(({ merge }) => merge === conflict.commit)) rewindPhase(run, result, false, now);
  else {
    const { id } = addFixTask(run, createMergeBrief(conflict.source), conflict.commit);
    if (run.publishedCommit) run.tasksAwaitingReply.push(id);
  }
  if (result.handBack) applyHandBack(run, result.handBack);
  // The new head may fail its checks and never be published.
  if (wasInReview && run.phase.kind !== 'awaitingReview') reportVerdict(run, { isSilent: true });
}
