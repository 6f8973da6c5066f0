import { hasUninspectedHead, isRechecking, MAX_RECHECKS_PER_HOUR } from '../run/recheck.js';
import { isRunHalted } from '../run/selectors.js';
import { listSkippedTasks } from '../run/skip.js';
import type { Run } from '../run/state.js';
import { formatCount, toSingleLine } from '../text.js';
import { getCriterionStatus } from './criteria.js';
import { addsNoFailure, type CheckResult, type VerdictLevel } from './evidence.js';
import { summarizeVerification, type VerificationSummary } from './summary.js';

/** Evidence of a defect. Every other code stands for missing evidence, or for a point that a person must weigh. */
const FAILURE_CODES = [
  'check_failed',
  'base_conflict',
  'base_failing',
  'flaky_check',
  'ci_failed',
  'blocker_finding',
  'major_finding',
  'test_plan_failed',
  'unfinished_subtask',
  'published_as_draft',
] as const;

export const VERDICT_CODES = [
  ...FAILURE_CODES,
  'skipped_subtask',
  'no_checks',
  'base_moved',
  'unverified_commits',
  'tests_pass_on_base',
  'review_skipped',
  'review_outdated',
  'test_plan_pending',
  'unconfined',
  'tests_weakened',
  'unexpected_files',
  'criteria_unconfirmed',
  'empty_subtask',
  'unanswered_question',
] as const;
export type VerdictCode = (typeof VERDICT_CODES)[number];

const DRAFT_CODES: VerdictCode[] = ['check_failed', 'blocker_finding', 'published_as_draft'];
const MAX_LIST_LENGTH = 200;

export interface Verdict {
  level: VerdictLevel;
  /** At most one per code, most important first. Empty only if `level` is `ready`. */
  reasons: { code: VerdictCode; message: string }[];
}

/** A verdict with its presentation in the review report. */
export interface Assessment extends Verdict {
  tone: 'good' | 'warn' | 'bad';
  headline: string;
}

type Reason = Verdict['reasons'][number];

function createCountedReason(code: VerdictCode, count: number, noun: string, predicate: string): Reason[] {
  return count > 0 ? [{ code, message: `${formatCount(count, noun)} ${predicate}.` }] : [];
}

function createReasonIf(isPresent: boolean, code: VerdictCode, message: string): Reason[] {
  return isPresent ? [{ code, message }] : [];
}

function createCheckReason(code: VerdictCode, checks: CheckResult[], predicate: string): Reason[] {
  const commands = toSingleLine(checks.map(({ command }) => command).join(', '), MAX_LIST_LENGTH);
  return createCountedReason(code, checks.length, 'check', `${predicate}: ${commands}`);
}

const getTargetName = ({ parents, base }: Run): string => parents[0]?.branch ?? base?.branch ?? 'its base';

function findFailures(run: Run, { head, checks, review, blockingFindings }: VerificationSummary): Reason[] {
  // Without a comparison, nothing shows that the change is at fault for a check that the base fails too.
  const brokenChecks = checks.filter((check) => !addsNoFailure(check) && (!check.failsOnBase || check.baseComparison));
  const baseFailures = checks.filter(({ passed, failsOnBase }) => !passed && failsOnBase);
  const isUncompared = baseFailures.some(({ baseComparison }) => baseComparison?.method === 'check');
  const caveat = isUncompared ? ', which may hide a new failure' : '';
  const flakyChecks = checks.filter(({ isFlaky }) => isFlaky);
  const ciFailures = run.ciFailures?.commit === head ? run.ciFailures.names : [];
  const blockerCount = blockingFindings.filter(({ severity }) => severity === 'blocker').length;
  const failedStepCount = review?.testPlan.filter(({ result }) => result?.passed === false).length ?? 0;
  const unfinishedCount = run.tasks.filter(({ status }) => status !== 'done').length;
  return [
    ...createCheckReason('check_failed', brokenChecks, 'failed'),
    ...createReasonIf(
      run.baseChange?.isConflicting === true,
      'base_conflict',
      `It conflicts with ${getTargetName(run)}.`,
    ),
    ...createCheckReason('base_failing', baseFailures, `failed here and on the base branch${caveat}`),
    ...createCheckReason('flaky_check', flakyChecks, 'failed, and then passed unchanged'),
    ...createReasonIf(
      ciFailures.length > 0,
      'ci_failed',
      `CI failed: ${toSingleLine(ciFailures.join(', '), MAX_LIST_LENGTH)}.`,
    ),
    ...createCountedReason('blocker_finding', blockerCount, 'blocker finding', 'remained open'),
    ...createCountedReason('major_finding', blockingFindings.length - blockerCount, 'major finding', 'remained open'),
    ...createCountedReason('test_plan_failed', failedStepCount, 'test plan step', 'failed'),
    ...createCountedReason('unfinished_subtask', unfinishedCount, 'sub-task', 'did not finish'),
    ...createReasonIf(run.isDraft, 'published_as_draft', 'A person chose to publish it with unresolved problems.'),
  ];
}

function describeMovedBase(run: Run): string {
  const fact = `${getTargetName(run)} has moved since the checks ran.`;
  if (isRunHalted(run)) return `${fact} They run again after \`forman resume ${run.ticket.id}\`.`;
  if (isRechecking(run) || run.phase.kind !== 'awaitingReview') return `${fact} They are being run again.`;
  const limits = `They run again at most ${MAX_RECHECKS_PER_HOUR} times an hour, and only within the day's budget`;
  return `${fact} ${limits}; \`forman resume ${run.ticket.id}\` runs them now.`;
}

function findGaps(run: Run, { head, checks, review, outdatedBy, regressionProof }: VerificationSummary): Reason[] {
  const hasUnverifiedCommits =
    outdatedBy === 'commit' || hasUninspectedHead(run) || checks.some(({ commit }) => commit !== head);
  const skippedIds = listSkippedTasks(run).map(({ id }) => id);
  const skippedList = toSingleLine(skippedIds.join(', '), MAX_LIST_LENGTH);
  return [
    ...createCountedReason(
      'skipped_subtask',
      skippedIds.length,
      'sub-task',
      `${skippedIds.length > 1 ? 'were' : 'was'} skipped: ${skippedList}`,
    ),
    ...createReasonIf(checks.length === 0, 'no_checks', 'No checks ran.'),
    ...createReasonIf(run.baseChange?.isConflicting === false, 'base_moved', describeMovedBase(run)),
    ...createReasonIf(hasUnverifiedCommits, 'unverified_commits', 'A check or the review ran on an earlier commit.'),
    ...createReasonIf(
      regressionProof?.status === 'passes_on_base',
      'tests_pass_on_base',
      regressionProof?.explanation ?? '',
    ),
    ...createReasonIf(review === null, 'review_skipped', 'No review ran.'),
    ...createReasonIf(outdatedBy === 'ticket', 'review_outdated', 'The ticket was edited after the last review.'),
    ...createReasonIf('reviewSession' in run.phase, 'test_plan_pending', "The review's test plan has not run yet."),
  ];
}

function findWarnings(run: Run, { review, regressionProof }: VerificationSummary): Reason[] {
  const weakenedCount = run.inspection?.weakened.length ?? 0;
  const { count: unexpectedCount = 0, examples = [] } = run.inspection?.unexpectedFiles ?? {};
  const unexpectedList = toSingleLine(examples.join(', '), MAX_LIST_LENGTH);
  const unconfirmedCriteria =
    review?.criteria.filter((item) => getCriterionStatus(item, regressionProof) === 'unconfirmed') ?? [];
  const emptyTasks = run.tasks.filter(
    ({ id, status, commit, isSkipped }) => status === 'done' && !commit && !isSkipped && id !== run.proofTask,
  );
  const unansweredCount = run.answers.filter(({ byDeadline }) => byDeadline).length;
  return [
    ...createReasonIf(run.isUnconfined === true, 'unconfined', 'Agents, hooks or checks ran without a sandbox.'),
    ...createCountedReason('tests_weakened', weakenedCount, 'change', 'may have weakened the tests'),
    ...createCountedReason(
      'unexpected_files',
      unexpectedCount,
      'added file',
      `may not belong in the change: ${unexpectedList}`,
    ),
    ...createCountedReason('criteria_unconfirmed', unconfirmedCriteria.length, 'requirement', 'could not be confirmed'),
    ...createCountedReason('empty_subtask', emptyTasks.length, 'sub-task', 'changed nothing'),
    ...createCountedReason('unanswered_question', unansweredCount, 'question', 'got no answer before the deadline'),
  ];
}

function getVerdictLevel(reasons: Reason[]): VerdictLevel {
  if (reasons.length === 0) return 'ready';
  return reasons.some(({ code }) => DRAFT_CODES.includes(code)) ? 'draft' : 'needs_attention';
}

function selectTone(reasons: Reason[]): Assessment['tone'] {
  if (reasons.length === 0) return 'good';
  return reasons.some(({ code }) => FAILURE_CODES.some((failureCode) => failureCode === code)) ? 'bad' : 'warn';
}

/** Computes the verdict from the checks and reviews of `run`, for both the run view and the review report. */
export function assessRun(run: Run): Assessment {
  const verification = summarizeVerification(run);
  const reasons = [findFailures, findGaps, findWarnings].flatMap((findReasons) => findReasons(run, verification));
  const level = getVerdictLevel(reasons);
  return { level, reasons, tone: selectTone(reasons), headline: VERDICT_LABELS[level] };
}

export const VERDICT_LABELS: Record<VerdictLevel, string> = {
  ready: 'Ready for review',
  needs_attention: 'Needs attention',
  draft: 'Draft',
};

export function joinVerdictReasons({ reasons }: Verdict): string {
  return reasons.map(({ message }) => message).join(' ');
}
