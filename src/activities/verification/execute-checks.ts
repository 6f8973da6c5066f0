import { createSyntheticCommit } from '../../adapters/git/synthetic-commit.js';
import { runWithReports } from '../../adapters/test-runner/run-with-reports.js';
import type { CheckRun } from '../../domain/verification/check-run.js';
import { mergeRuns } from '../../domain/verification/merge-runs.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import { withBaseCache } from './base-cache.js';
import { findReservedVariables, type MarkedScripts, markCheckScripts } from './check-scripts.js';
import { type CleanTreeRequest, withCleanTree } from './clean-tree.js';

export interface ExecutionOptions {
  /**
   * Continues after a failed test or a failed step of a script, such as `a` in `a && b`. `failedSteps` then has only
   * the failures that are not tests.
   */
  keepsGoing?: boolean;
}

function flagEarlyExits(run: CheckRun, { mayExitEarly }: MarkedScripts): CheckRun {
  const failedSteps = run.failedSteps?.map((step) => ({
    ...step,
    mayHaveStoppedEarly: step.mayHaveStoppedEarly || mayExitEarly(step.command),
  }));
  return { ...run, failedSteps };
}

/** Runs `commands` in order in one clean tree. Returns a run for each, or only the set-up's if that failed. */
export async function executeChecks(
  context: ActivityContext,
  request: CleanTreeRequest,
  commands: string[],
  { keepsGoing = false }: ExecutionOptions = {},
): Promise<CheckRun[]> {
  const { git, redact } = context;
  const scripts = keepsGoing ? await markCheckScripts(git, request.commit, commands) : null;
  const commit = scripts ? await createSyntheticCommit(git, request.commit, scripts.files) : request.commit;
  const reservedVariables = await findReservedVariables(git, request.commit, commands);
  // The marks expand to nothing during the set-up.
  const equivalentCommit = commit === request.commit ? undefined : request.commit;
  return withCleanTree(context, { ...request, commit, equivalentCommit }, async (tree) => {
    if (tree.setupFailure) {
      const { command, output, ms } = tree.setupFailure;
      return [{ command, isSetup: true, passed: false, output, ms, report: null }];
    }
    const runs = await runWithReports(tree, commands, { keepsGoing, reservedVariables, redact, log: request.log });
    return scripts ? runs.map((run) => flagEarlyExits(run, scripts)) : runs;
  });
}

/** Returns the commands of `runs` up to the last that matches, because earlier ones may build what it needs. */
export function listCommandsUpTo(runs: CheckRun[], predicate: (run: CheckRun, index: number) => boolean): string[] {
  return runs.slice(0, runs.findLastIndex(predicate) + 1).map(({ command }) => command);
}

/**
 * Like `executeChecks`, with a cache, for a commit that several tickets check. A failure counts only if it occurs
 * twice, because a flaky failure on the base would excuse a real one on a branch.
 */
export function executeBaseChecks(
  context: ActivityContext,
  request: CleanTreeRequest,
  commands: string[],
  options: ExecutionOptions = {},
): Promise<CheckRun[]> {
  const execute = (subset: string[]): Promise<CheckRun[]> => executeChecks(context, request, subset, options);
  return withBaseCache(context, request.commit, [commands, Boolean(options.keepsGoing)], async () => {
    const firstAttempt = await execute(commands);
    const runs = firstAttempt[0]?.isSetup ? await execute(commands) : firstAttempt;
    // A timeout excuses nothing, and is slow to repeat.
    const hasTimedOut = (run: CheckRun): boolean =>
      !run.report && Boolean(run.failedSteps?.every(({ output }) => output === null));
    const failedCommands = listCommandsUpTo(runs, (run) => !run.passed && !run.isSetup && !hasTimedOut(run));
    const reruns = failedCommands.length > 0 ? await execute(failedCommands) : [];
    return reruns[0]?.isSetup ? reruns : runs.map((run, index) => mergeRuns(run, reruns[index] ?? run));
  });
}
