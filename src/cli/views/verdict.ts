import { getReviewVerdict, type ProofView, type RunView } from '../../domain/run/view.js';
import { formatCount, toSingleLine } from '../../domain/text.js';
import type { VerdictLevel } from '../../domain/verification/evidence.js';
import { VERDICT_LABELS, type Verdict } from '../../domain/verification/verdict.js';
import { color } from '../output.js';

const MAX_REASON_LENGTH = 500;
const MAX_LISTED_TESTS = 3;

export const VERDICT_COLORS: Record<VerdictLevel, (text: string) => string> = {
  ready: color.green,
  needs_attention: color.yellow,
  draft: color.red,
};

export function formatVerdictLabel(verdict: Verdict | null): string {
  return verdict ? VERDICT_COLORS[verdict.level](VERDICT_LABELS[verdict.level]) : '';
}

export function formatVerdictReasons(verdict: Verdict | null, indent = '  '): string[] {
  return (verdict?.reasons ?? []).map(({ message }) => `${indent}- ${toSingleLine(message, MAX_REASON_LENGTH)}`);
}

function formatTestPaths(tests: string[]): string {
  const listed = tests.slice(0, MAX_LISTED_TESTS).map((path) => toSingleLine(path, 100));
  const omittedCount = tests.length - listed.length;
  return `${listed.join(', ')}${omittedCount > 0 ? ` and ${formatCount(omittedCount, 'more file')}` : ''}`;
}

export function describeProof({ status, tests }: ProofView): string {
  const paths = tests.length > 0 ? `: ${formatTestPaths(tests)}` : '.';
  return {
    proven: `Regression proof: failing before the change, passing after${paths}`,
    passes_on_base: `No regression proof. The tests pass without the change${paths}`,
    no_tests: 'No regression proof. No test was shown to fail without the change.',
    not_applicable: 'Regression proof: not applicable to this change.',
  }[status];
}

export function formatProofSummary(state: RunView): string[] {
  return state.regression_proof && getReviewVerdict(state) ? [describeProof(state.regression_proof)] : [];
}
