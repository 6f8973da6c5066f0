import { createSyntheticCommit } from '../../adapters/git/synthetic-commit.js';
import type { RunIdentity } from '../../domain/run/identifiers.js';
import { formatCount, joinParagraphs, truncateMiddle } from '../../domain/text.js';
import { type CheckRun, countExecutedTests } from '../../domain/verification/check-run.js';
import { type NewFailure, toBaseComparison } from '../../domain/verification/compare-failures.js';
import { addsNoFailure, type CheckResult } from '../../domain/verification/evidence.js';
import { mergeRuns } from '../../domain/verification/merge-runs.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import { findEditedCheckScripts } from './check-scripts.js';
import { type ComparedRun, type ComparisonRequest, compareWithBase } from './compare-with-base.js';
import { executeBaseChecks, executeChecks, listCommandsUpTo } from './execute-checks.js';

export interface CheckTarget {
  run: RunIdentity;
  head: string;
  /** The commit under test: `head` merged with `base`. */
  commit: string;
  /** The current tip of the base. */
  base: string;
}

export interface CheckOutcome {
  results: CheckResult[];
  /** The run of each command on the commit under test, or only that of a failed set-up. */
  runs: CheckRun[];
  /** The paths of the files that define a check, and that the branch changed. */
  editedScripts: string[];
}

type VerificationRequest = ComparisonRequest & { head: string };

const MAX_DESCRIBED_FAILURES = 20;
const MAX_MESSAGE_LENGTH = 1500;
const MAX_DESCRIPTION_LENGTH = 4000;

function createResult({ command, passed, ms, output }: CheckRun, head: string): CheckResult {
  return { command, passed, commit: head, ms, output: passed ? '' : output, failsOnBase: false };
}

function createFlakyResult(failedRun: CheckRun, head: string): CheckResult {
  return { ...createResult(failedRun, head), passed: true, isFlaky: true };
}

/** The old failures may fill the part of the output that is kept, so the new ones are described before it. */
function describeNewFailures(failures: NewFailure[]): string {
  if (failures.length === 0) return '';
  const descriptions = failures
    .slice(0, MAX_DESCRIBED_FAILURES)
    .map(
      ({ summary, message }) =>
        `${summary}${message ? `\n${truncateMiddle(message.trim(), MAX_MESSAGE_LENGTH)}\n` : ''}`,
    );
  const heading = `This check fails on the base too, but the branch adds ${formatCount(failures.length, 'failure')}:`;
  return joinParagraphs(heading, truncateMiddle(descriptions.join('\n').trim(), MAX_DESCRIPTION_LENGTH), 'Output:');
}

function createComparedResult(result: CheckResult, { comparison }: ComparedRun): CheckResult {
  const baseComparison = comparison && toBaseComparison(comparison);
  const description = describeNewFailures(comparison?.newFailures ?? []);
  const output = joinParagraphs(description, result.output);
  return { ...result, output, failsOnBase: true, ...(baseComparison && { baseComparison }) };
}

function hasRunNoTests({ passed, report }: CheckRun): boolean {
  return passed && report !== null && countExecutedTests(report) === 0;
}

function createNoTestsResult(run: CheckRun, baseRun: CheckRun | undefined, head: string): CheckResult | null {
  const baseTestCount = countExecutedTests(baseRun?.report);
  if (!hasRunNoTests(run) || baseTestCount === 0) return null;
  const explanation = `The command succeeded, but ran no tests. On the base, it runs ${formatCount(baseTestCount, 'test')}.`;
  return { ...createResult(run, head), passed: false, output: joinParagraphs(explanation, run.output) };
}

/** Runs the commands, and repeats a failed set-up and then the failed commands, each once and in a new clean tree. */
async function executeWithRerun(
  context: ActivityContext,
  request: VerificationRequest,
  commands: string[],
): Promise<{ runs: CheckRun[]; flakyRuns: CheckRun[] }> {
  const flakyRuns: CheckRun[] = [];
  const execute = async (subset: string[]): Promise<CheckRun[]> => {
    const runs = await executeChecks(context, request, subset);
    if (!runs[0]?.isSetup) return runs;
    request.log('repeating the set-up');
    const reruns = await executeChecks(context, request, subset);
    if (!reruns[0]?.isSetup && flakyRuns.length === 0) flakyRuns.push(runs[0]);
    return reruns;
  };
  const runs = await execute(commands);
  const failedCommands = listCommandsUpTo(runs, ({ passed, isSetup }) => !passed && !isSetup);
  if (failedCommands.length === 0) return { runs, flakyRuns };
  request.log('again, unchanged');
  const reruns = await execute(failedCommands);
  if (reruns[0]?.isSetup) return { runs, flakyRuns };
  const mergedRuns = runs.map((run, index) => {
    const rerun = reruns[index];
    if (rerun && rerun.passed !== run.passed) flakyRuns.push(run.passed ? rerun : run);
    return rerun ? mergeRuns(run, rerun) : run;
  });
  return { runs: mergedRuns, flakyRuns };
}

async function verifyCommit(
  context: ActivityContext,
  request: VerificationRequest,
  commands: string[],
): Promise<Pick<CheckOutcome, 'results' | 'runs'>> {
  const { head, base, log } = request;
  const { runs, flakyRuns } = await executeWithRerun(context, request, commands);
  const [setupRun] = runs.filter(({ isSetup }) => isSetup);
  const needsBase = runs.some((run) => !run.passed || hasRunNoTests(run));
  if (needsBase) log('trying the same on the base');
  const baseRuns = needsBase
    ? await executeBaseChecks(context, { ...request, commit: base }, setupRun ? [] : commands)
    : [];
  if (setupRun)
    return {
      runs,
      results: [{ ...createResult(setupRun, head), isSetup: true, failsOnBase: Boolean(baseRuns[0]?.isSetup) }],
    };
  const comparedRuns = await compareWithBase(context, request, runs, baseRuns);
  const results = runs.map((run, index) => {
    const comparedRun = comparedRuns.get(index);
    if (comparedRun) return createComparedResult(createResult(run, head), comparedRun);
    const flakyRun = flakyRuns.find(({ command, isSetup }) => !isSetup && run.passed && command === run.command);
    return (
      createNoTestsResult(run, baseRuns[index], head) ??
      (flakyRun ? createFlakyResult(flakyRun, head) : createResult(run, head))
    );
  });
  const setupResults = flakyRuns.filter(({ isSetup }) => isSetup).map((run) => createFlakyResult(run, head));
  return {
    results: [...setupResults, ...results],
    runs: runs.map((run, index) => ({ ...run, report: comparedRuns.get(index)?.run.report ?? run.report })),
  };
}

/** Runs `commands` on the commit under test, and determines for each failure whether the branch is at fault. */
export async function runChecks(
  context: ActivityContext,
  target: CheckTarget,
  commands: string[],
  changedPaths: string[],
): Promise<CheckOutcome> {
  if (commands.length === 0) return { results: [], runs: [], editedScripts: [] };
  const request = { ...target, changedPaths, log: context.createLogger(target.run.ticket, 'checks') };
  const originalScripts = await findEditedCheckScripts(context, target, commands, changedPaths);
  const editedScripts = [...originalScripts.keys()];
  const { results, runs } = await verifyCommit(context, request, commands);
  if (editedScripts.length === 0 || !results.every(addsNoFailure)) return { results, runs, editedScripts };

  // Rerun with the base's check scripts, so that a branch cannot pass by editing them.
  const editedPaths = editedScripts.join(', ');
  request.log(`again, with the base's ${editedPaths}`);
  const commit = await createSyntheticCommit(context.git, target.commit, originalScripts);
  const { results: originalResults } = await verifyCommit(context, { ...request, commit }, commands);
  const explanation = `It passes only because this branch edits ${editedPaths}. As the base branch defines the check, it fails:`;
  const failedResults = originalResults
    .filter((result) => !addsNoFailure(result))
    .map((result) => ({ ...result, output: joinParagraphs(explanation, result.output) }));
  const findResult = (candidates: CheckResult[], command: string): CheckResult | undefined =>
    candidates.find((result) => result.command === command);
  return {
    results: [
      ...failedResults.filter(({ command }) => !findResult(results, command)),
      ...results.map((result) => findResult(failedResults, result.command) ?? result),
    ],
    runs,
    editedScripts,
  };
}
