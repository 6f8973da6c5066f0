import { getPatch } from '../../adapters/git/diff.js';
import { hasDependencyChanges } from '../../adapters/git/lockfiles.js';
import { addsNoFailure } from '../../domain/verification/evidence.js';
import { describeLostTests } from '../../domain/verification/lost-tests.js';
import { isDocumentationFile, isTestConfigFile, isTestFile } from '../../domain/verification/test-files.js';
import { findWeakenedTests, isCheckConfigFile, onlyAddsCommands } from '../../domain/verification/weakened-tests.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import { executeBaseChecks } from './execute-checks.js';
import type { CheckOutcome, CheckTarget } from './run-checks.js';

const MAX_COMPARED_FILES = 1000;
const MAX_DESCRIPTIONS = 50;

/** Runs the checks on the base only if the change can have stopped a test from running. */
async function findLostTests(
  context: ActivityContext,
  { run, base }: CheckTarget,
  changedPaths: string[],
  { results, runs }: CheckOutcome,
): Promise<string | null> {
  const isConfigChanged =
    hasDependencyChanges(changedPaths) ||
    changedPaths.some((path) => isCheckConfigFile(path) || isTestConfigFile(path));
  const mayHaveLostTests =
    runs.some(({ report }) => report !== null || isConfigChanged) && !changedPaths.every(isDocumentationFile);
  if (!mayHaveLostTests || !results.every(addsNoFailure)) return null;
  const log = context.createLogger(run.ticket, 'base checks');
  const commands = runs.map(({ command }) => command);
  return describeLostTests(runs, await executeBaseChecks(context, { run, commit: base, log }, commands));
}

/** Leaves out the shell scripts that only gain commands, which is how a project without a test runner adds a test. */
async function listRedefinedScripts(
  { git }: ActivityContext,
  { base, commit }: CheckTarget,
  paths: string[],
): Promise<string[]> {
  const redefinedPaths: string[] = [];
  for (const path of paths)
    if (!/\.(ba)?sh$/.test(path) || !onlyAddsCommands(await getPatch(git, base, commit, [path])))
      redefinedPaths.push(path);
  return redefinedPaths;
}

/** Describes the ways in which the branch may make the checks less strict than they are on the base. */
export async function findWeakenedChecks(
  context: ActivityContext,
  target: CheckTarget,
  changedPaths: string[],
  outcome: CheckOutcome,
): Promise<string[]> {
  const testPaths = changedPaths
    .filter((path) => isTestFile(path) || isCheckConfigFile(path))
    .slice(0, MAX_COMPARED_FILES);
  const patch = testPaths.length > 0 ? await getPatch(context.git, target.base, target.commit, testPaths) : '';
  const editedScripts = await listRedefinedScripts(context, target, outcome.editedScripts);
  const lostTests = await findLostTests(context, target, changedPaths, outcome);
  return [
    ...(lostTests ? [context.redact(lostTests)] : []),
    ...findWeakenedTests(patch),
    ...editedScripts.map((path) => `${path}, which defines a check, was changed`),
  ].slice(0, MAX_DESCRIPTIONS);
}
