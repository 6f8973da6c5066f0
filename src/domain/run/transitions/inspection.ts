import { createChecksFixBrief, createProofFixBrief, describeFailedCheck } from '../../task/fix-briefs.js';
import { NO_CHANGE_REASON } from '../../task/session-outcome.js';
import { joinParagraphs } from '../../text.js';
import { addsNoFailure, type CheckResult, type Inspection } from '../../verification/evidence.js';
import { acceptBaseFailure, getSkipFixReason } from '../../verification/skip-fix.js';
import { detectTicketEvents } from '../external-events.js';
import { isRechecking } from '../recheck.js';
import { getPullRequest, getTargetBranch, isMilestone, isRunHalted, isRunOpen, needsReview } from '../selectors.js';
import type { RunDraft } from '../state.js';
import type { InspectedBranch } from '../step-results.js';
import { blockOnRoundLimit, blockOnStepFailure, consumeFixRound } from './blockers.js';
import { requireRefresh } from './branch-sync.js';
import { applyBaseConflict, applyExternalEvent } from './external-events.js';
import { addFixTask } from './fixes.js';
import { reportVerdict } from './report.js';

const SKIPPED_FIX_ADVICE =
  'Fix it on this machine or on the base branch, or change "checks" in the settings, and then try again. Or open the pull request as a draft.';

function blockOnEmptyDiff(run: RunDraft, now: string): void {
  for (const task of run.tasks.filter(({ commit, isSkipped }) => commit === null && !isSkipped)) {
    task.status = 'pending';
    task.failures = 0;
    task.reason = NO_CHANGE_REASON;
  }
  const hasPendingTask = run.tasks.some(({ status }) => status === 'pending');
  run.phase = hasPendingTask ? { kind: 'building' } : { kind: 'planning', supersededText: null };
  const cause = isMilestone(run) ? 'Its tickets are all in or dropped' : 'The agents reported done';
  const reason = `${cause}, but the branch changes nothing, so there is no pull request to open.`;
  blockOnStepFailure(run, 'failed', reason, now);
}

/** Ends any recheck. Returns false if a command or an event has made the step's result stale. */
function acceptResult(run: RunDraft): boolean {
  if ((run.phase.kind !== 'verifying' && !isRechecking(run)) || isRunHalted(run) || !isRunOpen(run)) return false;
  if (run.recheck) run.recheck.isDue = false;
  return true;
}

/** Checks of such a commit start no round that a new commit would get, so that a moved base or a push costs nothing. */
function isVerifiedBefore(run: RunDraft, { commit }: Inspection): boolean {
  return commit === run.approvedCommit || commit === run.publishedCommit;
}

/** Interprets the results of `inspection` with what the run has seen before. */
function interpretChecks(run: RunDraft, inspection: Inspection, previousChecks: CheckResult[]): CheckResult[] {
  // A check that was flaky on a commit stays so, even if a recheck of that commit passes at once.
  const flakyChecks =
    run.inspection?.commit === inspection.commit ? run.inspection.checks.filter(({ isFlaky }) => isFlaky) : [];
  const canFix = run.rounds.verify < run.policy.rounds && !isVerifiedBefore(run, inspection);
  return inspection.checks.map((check) =>
    check.passed
      ? (flakyChecks.find(({ command }) => command === check.command) ?? check)
      : acceptBaseFailure(check, previousChecks, canFix),
  );
}

function requestChecksFix(run: RunDraft, inspection: Inspection, previousChecks: CheckResult[], now: string): void {
  const failedChecks = inspection.checks.filter((check) => !addsNoFailure(check));
  const details = joinParagraphs(...failedChecks.map(describeFailedCheck));
  const skipReason = getSkipFixReason(failedChecks, previousChecks);
  const mergedBase =
    inspection.target && inspection.target.commit !== inspection.base ? inspection.target.branch : null;
  // The agent needs the files that the checks ran on. After a skipped fix, the base may have been repaired.
  if (mergedBase || skipReason) requireRefresh(run, { mergeBase: true });
  // A resume after either blocker runs the checks again.
  run.phase = { kind: 'verifying', stage: 'checks' };
  if (skipReason) return blockOnRoundLimit(run, joinParagraphs(skipReason, SKIPPED_FIX_ADVICE, details), now);
  if (!consumeFixRound(run, 'verify', { problem: 'The checks still fail', details }, now)) return;
  const { id } = addFixTask(run, createChecksFixBrief(failedChecks, mergedBase));
  if (inspection.commit === run.publishedCommit) run.tasksAwaitingReply.push(id);
}

function canRequestProof(run: RunDraft, inspection: Inspection): boolean {
  return run.proofTask === undefined && run.policy.rounds > 0 && !run.isDraft && !isVerifiedBefore(run, inspection);
}

export function applyInspection(run: RunDraft, result: InspectedBranch, now: string): void {
  const { ticket, conflictingBase } = result;
  for (const event of ticket ? detectTicketEvents(run, ticket) : []) applyExternalEvent(run, event, now);
  if (!acceptResult(run)) return;
  if (result.inspection.fileCount === 0) return blockOnEmptyDiff(run, now);

  // A resume or feedback resets the rounds, after which only an accepted failure counts as tried.
  const previousChecks = run.inspection?.checks.filter((check) => run.rounds.verify > 0 || addsNoFailure(check)) ?? [];
  const inspection = { ...result.inspection, checks: interpretChecks(run, result.inspection, previousChecks) };
  // An interrupted review cannot be continued on another commit.
  if (inspection.commit !== run.inspection?.commit) delete run.sessions.review;
  run.inspection = inspection;
  run.head = inspection.commit;
  if (conflictingBase) run.baseChange = { commit: conflictingBase, isConflicting: true };
  else delete run.baseChange;
  reportVerdict(run);

  if (!run.isDraft && !inspection.checks.every(addsNoFailure))
    return requestChecksFix(run, inspection, previousChecks, now);
  if (run.phase.kind === 'awaitingReview') return;
  const proof = inspection.regressionProof;
  if (proof?.status === 'passes_on_base' && canRequestProof(run, inspection))
    run.proofTask = addFixTask(run, createProofFixBrief(proof)).id;
  else run.phase = needsReview(run) ? { kind: 'verifying', stage: 'review' } : { kind: 'publishing' };
}

export function applyInspectedConflict(run: RunDraft, baseCommit: string, now: string): void {
  if (acceptResult(run)) applyBaseConflict(run, now, baseCommit);
}

/** The code host decides whether a pull request is merged, so a run that has one waits for the next poll. */
export function applyAlreadyInBase(run: RunDraft, baseCommit: string, now: string): void {
  if (!acceptResult(run) || !run.inspection) return;
  const { branch } = getTargetBranch(run);
  run.inspection.target = { branch, commit: baseCommit };
  delete run.baseChange;
  if (getPullRequest(run)) reportVerdict(run, { isSilent: true });
  else applyExternalEvent(run, { kind: 'merged', into: branch }, now);
}
