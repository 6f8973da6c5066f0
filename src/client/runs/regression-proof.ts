import { readSnapshot } from '../../adapters/storage/runs.js';
import type { RegressionProof } from '../../domain/verification/evidence.js';
import { summarizeVerification } from '../../domain/verification/summary.js';
import type { ClientContext } from '../context.js';

/** Reads the whole proof, with the outcomes of each test, which `state.json` omits. */
export function readRegressionProof({ workspace }: ClientContext, ticket: string): RegressionProof | null {
  const run = readSnapshot(workspace, ticket);
  return run && summarizeVerification(run).regressionProof;
}
