import type { Run } from '../run/state.js';
import { formatCount } from '../text.js';
import type { VerificationSummary } from '../verification/summary.js';
import { assessRun } from '../verification/verdict.js';
import { joinSpans, type ReportVerdict, type Span } from './document.js';

// Missing evidence is not described here, because the verdict's reasons state it.

function describeChecks({ head, checks }: VerificationSummary): Span[] {
  if (!head || checks.length === 0) return [];
  const currentChecks = checks.filter(({ commit }) => commit === head);
  const failedCount = currentChecks.filter(({ passed }) => !passed).length;
  const count = formatCount(currentChecks.length, 'check');
  const result = failedCount > 0 ? `${failedCount} of ${count} failed` : `${count} passed`;
  const outdatedCount = checks.length - currentChecks.length;
  const outdatedNote = outdatedCount > 0 ? ` ${formatCount(outdatedCount, 'check')} ran on another commit.` : '';
  return [currentChecks.length > 0 ? result : 'No checks ran', ' on ', { commit: head }, `.${outdatedNote}`];
}

function describeReview(verification: VerificationSummary): Span[] {
  const { checks, review, outdatedBy, reviewPredatesHead, blockingFindings } = verification;
  if (!review || outdatedBy === 'ticket') return [];
  if (outdatedBy === 'commit') return ['The last review was of another commit, ', { commit: review.commit }, '.'];
  const outcome =
    blockingFindings.length > 0
      ? `has ${formatCount(blockingFindings.length, 'open objection')} to`
      : 'found nothing blocking in';
  if (reviewPredatesHead) {
    const note = '. Commits by people or from the base came later, and only the checks ran on them.';
    return [`The review agent ${outcome} `, { commit: review.commit }, note];
  }
  return [`The review agent ${outcome} `, checks.length > 0 ? 'that commit' : { commit: review.commit }, '.'];
}

function describeProof({ regressionProof }: VerificationSummary): Span[] {
  if (regressionProof?.status === 'proven') return ['A test fails without the change and passes with it.'];
  return regressionProof?.status === 'no_tests' ? ['No test proves the change.'] : [];
}

export function buildReportVerdict(run: Run, verification: VerificationSummary): ReportVerdict {
  const { tone, headline, reasons } = assessRun(run);
  const sentences = [describeChecks, describeReview, describeProof].map((describe) => describe(verification));
  return {
    tone,
    headline,
    reasons,
    explanation: joinSpans(
      sentences.filter(({ length }) => length > 0),
      ' ',
    ),
  };
}
