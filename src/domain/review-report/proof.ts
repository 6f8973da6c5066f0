import { addsNoFailure, type ProofCase, type RegressionProof, type TestOutcome } from '../verification/evidence.js';
import { isProofCase } from '../verification/regression-proof.js';
import type { VerificationSummary } from '../verification/summary.js';
import type { Entry, Section, Span } from './document.js';

const OUTCOME_LABELS: Record<TestOutcome, string> = { passed: 'passing', failed: 'failing', not_run: 'not run' };

const STATUS_SENTENCES: Record<RegressionProof['status'], string> = {
  proven: 'Proven.',
  passes_on_base: 'Not proven.',
  no_tests: 'No tests.',
  not_applicable: 'Not applicable.',
};

export function describeOutcomes({ before, after }: ProofCase): string {
  return `${OUTCOME_LABELS[before]} before, ${OUTCOME_LABELS[after]} after`;
}

function createCaseEntry(testCase: ProofCase, { status }: RegressionProof): Entry {
  const { file, name } = testCase;
  const subject: Span[] = name ? [{ code: name }, ' in ', { code: file }] : [{ code: file }];
  const text = [...subject, `: ${describeOutcomes(testCase)}`];
  if (isProofCase(testCase)) return { tone: 'good', label: 'Proven', text };
  return { tone: status === 'passes_on_base' ? 'warn' : 'plain', label: 'No proof', text };
}

export function buildProofSections({ regressionProof: proof, checks }: VerificationSummary): Section[] {
  const section = { topic: 'proof', title: 'Regression proof' } as const;
  if (!proof)
    return checks.every(addsNoFailure) ? [] : [{ ...section, intro: ['Not run, because a check fails.'], entries: [] }];
  const intro = [`${STATUS_SENTENCES[proof.status]} `, proof.explanation];
  return [{ ...section, intro, entries: proof.cases.map((testCase) => createCaseEntry(testCase, proof)) }];
}

/** The "Look at first" entry for a change that should have a proof and has none. */
export function buildMissingProofEntries(proof: RegressionProof | null): Entry[] {
  if (proof?.status === 'passes_on_base') return [{ tone: 'warn', label: 'Not proven', text: [proof.explanation] }];
  return proof?.status === 'no_tests' ? [{ tone: 'plain', label: 'No tests', text: [proof.explanation] }] : [];
}
