import { listChangedFiles, listTrackedPaths, readFileAtCommit } from '../../adapters/git/diff.js';
import { loadTestReports } from '../../adapters/storage/test-reports.js';
import { assessCriterion, listCitedTestFiles } from '../../domain/verification/criterion-basis.js';
import { type Criterion, type Inspection, listChangedPaths, type Review } from '../../domain/verification/evidence.js';
import type { ActivityContext } from '../runtime/activity-context.js';

/** Compares the evidence of each criterion of `review` with the commit's files and with the tests that ran on it. */
export async function assessCriteria(
  { git, worker }: ActivityContext,
  ticket: string,
  { base, commit, checks, regressionProof }: Inspection,
  { criteria, isRefactor }: Pick<Review, 'criteria' | 'isRefactor'>,
): Promise<Criterion[]> {
  if (criteria.length === 0) return [];
  const [trackedPaths, changedFiles] = await Promise.all([
    listTrackedPaths(git, commit),
    listChangedFiles(git, base, commit),
  ]);
  const testTexts = new Map<string, string>();
  for (const path of listCitedTestFiles(criteria, trackedPaths))
    testTexts.set(path, (await readFileAtCommit(git, commit, path)) ?? '');
  const observed = {
    trackedPaths,
    changedPaths: listChangedPaths(changedFiles),
    testTexts,
    checks,
    reports: loadTestReports(worker.workspace, ticket, commit),
    // The tests of a refactor are expected to pass on the base.
    proof: isRefactor && regressionProof?.status === 'passes_on_base' ? null : (regressionProof ?? null),
  };
  return criteria.map((criterion) => assessCriterion(criterion, observed));
}
