import type { Criterion, RegressionProof } from './evidence.js';

export type CriterionStatus = 'met' | 'not_met' | 'unconfirmed' | 'reviewer_opinion';

/** Combines the reviewer's answer with what forman saw of its evidence. */
export function getCriterionStatus({ met, basis }: Criterion, proof: RegressionProof | null): CriterionStatus {
  if (met === null) return 'unconfirmed';
  if (!met) return 'not_met';
  if (basis === undefined || basis === 'test') return 'met';
  if (proof?.status === 'passes_on_base') return 'unconfirmed';
  return basis === 'code' ? 'met' : 'reviewer_opinion';
}
