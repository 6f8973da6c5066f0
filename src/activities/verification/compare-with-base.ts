import type { CheckRun } from '../../domain/verification/check-run.js';
import {
  compareFailures,
  type FailureComparison,
  findRegressions,
} from '../../domain/verification/compare-failures.js';
import { discountFlakyTests, mergeRuns } from '../../domain/verification/merge-runs.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import { markCheckScripts } from './check-scripts.js';
import type { CleanTreeRequest } from './clean-tree.js';
import { executeBaseChecks, executeChecks, listCommandsUpTo } from './execute-checks.js';

export interface ComparisonRequest extends CleanTreeRequest {
  base: string;
  changedPaths: string[];
}

export interface ComparedRun {
  /** The run that `comparison` describes. */
  run: CheckRun;
  /** Null if the runs could not be repeated, because a set-up failed. */
  comparison: FailureComparison | null;
}

const KEEP_GOING = { keepsGoing: true };

/** True if the command is one program, which runs no tests, so that its output already shows all of its failures. */
async function isSingleStep({ git }: ActivityContext, commit: string, run: CheckRun): Promise<boolean> {
  if (run.report || /[;&|\n]/.test(run.command)) return false;
  const { files, mayExitEarly } = await markCheckScripts(git, commit, [run.command]);
  return files.size === 0 && !mayExitEarly(run.command);
}

/** Runs the checks at `indexes` on both commits again, and this time continues past their failures. */
async function compareCompleteRuns(
  context: ActivityContext,
  request: ComparisonRequest,
  runs: CheckRun[],
  indexes: number[],
): Promise<[index: number, ComparedRun][]> {
  request.log('again, continuing past the failures');
  const commands = listCommandsUpTo(runs, (_, index) => indexes.includes(index));
  const baseRuns = await executeBaseChecks(context, { ...request, commit: request.base }, commands, KEEP_GOING);
  const compareRuns = (completeRuns: CheckRun[]): [number, ComparedRun][] =>
    runs.flatMap((originalRun, index): [number, ComparedRun][] => {
      const [completeRun, baseRun] = [completeRuns[index], baseRuns[index]];
      if (!indexes.includes(index)) return [];
      if (!completeRun || !baseRun || completeRun.isSetup || baseRun.isSetup)
        return [[index, { run: originalRun, comparison: null }]];
      const run = { ...completeRun, report: discountFlakyTests(completeRun.report, originalRun.report) };
      return [[index, { run, comparison: compareFailures(run, baseRun, request.changedPaths) }]];
    });
  const firstRuns = await executeChecks(context, request, commands, KEEP_GOING);
  const comparedRuns = compareRuns(firstRuns);
  if (comparedRuns.every(([, { comparison }]) => !comparison?.newFailures.length)) return comparedRuns;
  // A failure that only this run reached has been seen once.
  const secondRuns = await executeChecks(context, request, commands, KEEP_GOING);
  if (secondRuns[0]?.isSetup) return comparedRuns;
  return compareRuns(firstRuns.map((run, index) => mergeRuns(run, secondRuns[index] ?? run)));
}

/** Compares each of `runs` that failed, and whose counterpart in `baseRuns` failed too. The keys are indexes. */
export async function compareWithBase(
  context: ActivityContext,
  request: ComparisonRequest,
  runs: CheckRun[],
  baseRuns: CheckRun[],
): Promise<Map<number, ComparedRun>> {
  const comparedRuns = new Map<number, ComparedRun>();
  const undecidedIndexes: number[] = [];
  for (const [index, run] of runs.entries()) {
    const baseRun = baseRuns[index];
    if (run.passed || !baseRun || baseRun.passed || baseRun.isSetup) continue;
    const hasRegression = findRegressions(run, baseRun).length > 0;
    const hasTimedOut = run.failedSteps?.some(({ output }) => output === null);
    if (hasRegression || hasTimedOut || (await isSingleStep(context, request.commit, run))) {
      // The output of a test runner is not comparable line by line.
      const failedSteps = run.failedSteps?.filter(({ output }) => !run.report || output === null);
      comparedRuns.set(index, {
        run,
        comparison: compareFailures({ ...run, failedSteps }, baseRun, request.changedPaths),
      });
    } else undecidedIndexes.push(index);
  }
  if (undecidedIndexes.length === 0) return comparedRuns;
  return new Map([...comparedRuns, ...(await compareCompleteRuns(context, request, runs, undecidedIndexes))]);
}
