import { createFindingsFixBrief } from '../../task/fix-briefs.js';
import { formatList } from '../../text.js';
import {
  describeFinding,
  type Finding,
  getBlockingFindings,
  type Review,
  type TestStep,
} from '../../verification/evidence.js';
import { formatReviewComment } from '../comments.js';
import type { StepResultEvent } from '../events.js';
import { listSkippedBuildTasks, omitSkippedWork } from '../skip.js';
import type { RunDraft } from '../state.js';
import { consumeFixRound } from './blockers.js';
import { addFixTask } from './fixes.js';
import { enqueueProgressComment } from './outbox.js';

const MAX_REVIEWS = 30;

/** Does nothing if feedback or an edit has already moved the run to an earlier phase. */
function finishVerification(run: RunDraft): void {
  if (run.phase.kind === 'verifying') run.phase = { kind: 'publishing' };
}

/**
 * The findings of `review` that start a fix round. After a skip, any finding may only restate the absence of the skipped
 * work, which no round can fix, so a rejection that follows a fix round starts no other. The verdict reports the rest.
 */
function selectFindingsToFix(run: RunDraft, review: Review): Finding[] {
  const findings = getBlockingFindings(review);
  if (listSkippedBuildTasks(run).length === 0) return findings;
  const lastReview = run.reviews.at(-1);
  const followsFixRound =
    run.rounds.verify > 0 && lastReview && omitSkippedWork(run, getBlockingFindings(lastReview)).length > 0;
  return followsFixRound ? [] : omitSkippedWork(run, findings);
}

export function applyReview(
  run: RunDraft,
  { review, sessionName, ticketRevision }: Extract<StepResultEvent, { kind: 'reviewFinished' }>,
  now: string,
): void {
  if (ticketRevision !== run.ticketRevision) return;
  const findings = selectFindingsToFix(run, review);
  // Only the findings of earlier reviews are shown, so the rest is dropped to keep the state small.
  const earlierReviews = run.reviews.map((earlier) => ({ ...earlier, criteria: [], testPlan: [] }));
  run.reviews = [...earlierReviews, { ...review, ticketRevision }].slice(-MAX_REVIEWS);
  enqueueProgressComment(run, formatReviewComment(run, review, findings.length > 0));

  if (findings.length > 0) {
    const skippedTaskIds = listSkippedBuildTasks(run).map(({ id }) => id);
    const failure = { problem: 'The reviewer still objects', details: formatList(findings.map(describeFinding)) };
    if (run.isDraft) finishVerification(run);
    else if (consumeFixRound(run, 'verify', failure, now))
      addFixTask(run, createFindingsFixBrief(findings, skippedTaskIds));
    return;
  }
  run.approvedCommit = review.commit;
  const hasFreeSteps = review.testPlan.some(({ cost, command }) => cost === 'free' && command);
  if (!hasFreeSteps) finishVerification(run);
  else if (run.phase.kind === 'verifying')
    run.phase = { kind: 'verifying', stage: 'testPlan', reviewSession: sessionName };
}

export function applyTestPlan(run: RunDraft, testPlan: TestStep[]): void {
  const review = run.reviews.at(-1);
  if (review && testPlan.length > 0) review.testPlan = testPlan;
  finishVerification(run);
}
