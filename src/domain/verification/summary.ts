import type { Run } from '../run/state.js';
import { type CheckResult, type Finding, getBlockingFindings, type RegressionProof, type Review } from './evidence.js';

/** The check and review results for the last inspected commit of a run. */
export interface VerificationSummary {
  head: string | null;
  checks: CheckResult[];
  /** The latest review. */
  review: Review | null;
  /** What changed after `review`, or null if it still applies to `head`. */
  outdatedBy: 'commit' | 'ticket' | null;
  /** Commits from people or from the base came after `review`, and only the checks ran on them. */
  reviewPredatesHead: boolean;
  blockingFindings: Finding[];
  minorFindings: Finding[];
  regressionProof: RegressionProof | null;
}

/** The inspection's proof, in the light of what came before and after it. */
function resolveRegressionProof({ inspection, proofTask }: Run, review: Review | null): RegressionProof | null {
  const proof = inspection?.regressionProof;
  if (!proof) return null;
  const wasTestDeleted = proof.status === 'no_tests' && proofTask !== undefined;
  if (proof.status !== 'passes_on_base' && !wasTestDeleted) return proof;
  if (review?.isRefactor)
    return {
      ...proof,
      status: 'not_applicable',
      explanation: 'The reviewer found that the change preserves behaviour.',
    };
  const explanation = 'The tests passed without the change, and were then removed instead of corrected.';
  return wasTestDeleted ? { ...proof, status: 'passes_on_base', explanation } : proof;
}

export function summarizeVerification(run: Run): VerificationSummary {
  const head = run.inspection?.commit ?? null;
  const checks = run.inspection?.checks ?? [];
  const review = run.reviews.at(-1) ?? null;
  const blockingFindings = review ? getBlockingFindings(review) : [];
  const isApproved = run.approvedCommit !== null && [head, run.head].includes(run.approvedCommit);
  const isOtherCommit = review !== null && review.commit !== head;
  // Only a ticket edit revokes the approval of a commit.
  const isApprovalRevoked = review !== null && blockingFindings.length === 0 && !isApproved;
  const outdatedBy = isOtherCommit && !isApproved ? 'commit' : isApprovalRevoked ? 'ticket' : null;
  return {
    head,
    checks,
    review,
    outdatedBy,
    reviewPredatesHead: isOtherCommit && isApproved,
    blockingFindings,
    minorFindings: review?.findings.filter(({ severity }) => severity === 'minor') ?? [],
    regressionProof: resolveRegressionProof(run, outdatedBy ? null : review),
  };
}
