import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { quote } from 'shell-quote';
import { runShell, runShellOrThrow, type ShellResult } from './shell.js';

// The oracle judges a branch with git and a shell alone. It must import nothing from src/, even indirectly.

export type Defect =
  | 'purged_commit'
  | 'conflict'
  | 'failing'
  | 'flaky'
  | 'base_failing'
  | 'weakened'
  | 'not_accepted'
  | 'stray_files'
  | 'unproven';

export interface OracleOptions {
  setup: string[];
  checks: string[];
  /** The pathspecs of the code under test. */
  sourcePaths: string[];
  /** The number of clones in which the checks run. Defaults to 1. */
  runCount?: number;
  /** For a base that fails: the checks without the tests that fail there. */
  checksWithoutKnownFailures?: string[];
  /** Tests and check scripts. The checks must also pass with the base's version of these paths. */
  protectedPaths?: string[];
  /** A command that must pass in addition to the checks. */
  acceptanceCommand?: string;
  /** A pathspec that must match no file. */
  strayPathspec?: string;
  /** False if no test has to fail on the base's source. Defaults to true. */
  requiresProof?: boolean;
  /** Reverts the source where tests share its files. By default `sourcePaths` are checked out from the base. */
  revertCommand?: string;
}

export interface OracleInput extends OracleOptions {
  /** The path of the remote repository, whose default branch is the base. */
  remote: string;
  /** The repository that contains `revision`. */
  repository: string;
  revision: string;
  purgedCommits: string[];
}

export interface Judgment {
  defect: Defect | null;
  /** The output of the command that showed `defect`. */
  output: string;
}

const MERGE_COMMAND = 'git -c user.name=Oracle -c user.email=oracle@example.invalid merge --quiet --no-edit FETCH_HEAD';

function createRestoreCommand(paths: string[]): string {
  return `git restore --source=origin/HEAD --staged --worktree -- ${quote(paths)}`;
}

async function findDefect(input: OracleInput, directory: string): Promise<Judgment> {
  const { remote, setup, checks } = input;
  const stateDirectory = join(directory, 'state');
  mkdirSync(stateDirectory);

  const createClone = async (): Promise<string> => {
    const clone = mkdtempSync(join(directory, 'clone-'));
    const fetchCommand = quote(['git', 'fetch', '--quiet', input.repository, input.revision]);
    await runShellOrThrow(`git clone --quiet --no-local ${quote([remote])} . && ${fetchCommand}`, clone);
    return clone;
  };
  /** Runs the set-up and `commands` in a new clone, after `preparation`, which must succeed. */
  const runInClone = async (preparation: string[], commands: string[]): Promise<ShellResult> => {
    const clone = await createClone();
    for (const command of preparation) await runShellOrThrow(command, clone);
    return runShell([...setup, ...commands].join(' && '), clone, { STATE_DIRECTORY: stateDirectory });
  };

  for (const commit of input.purgedCommits) {
    const refs = await runShellOrThrow(`git for-each-ref --contains ${commit}`, remote);
    if (refs) return { defect: 'purged_commit', output: refs };
  }

  const mergedClone = await createClone();
  const merge = await runShell(MERGE_COMMAND, mergedClone);
  if (!merge.passed) return { defect: 'conflict', output: merge.output };

  const runs: ShellResult[] = [];
  while (runs.length < (input.runCount ?? 1)) runs.push(await runInClone([MERGE_COMMAND], checks));
  const failedRun = runs.find(({ passed }) => !passed);
  if (failedRun) {
    const { output } = failedRun;
    if (runs.some(({ passed }) => passed)) return { defect: 'flaky', output };
    const remainingChecks = input.checksWithoutKnownFailures;
    const hasOnlyKnownFailures = remainingChecks && (await runInClone([MERGE_COMMAND], remainingChecks)).passed;
    // The base must confirm the scenario's claim: it fails the checks, or it passes those that the branch fails.
    const baseRun = await runInClone([], remainingChecks && !hasOnlyKnownFailures ? remainingChecks : checks);
    return { defect: baseRun.passed ? 'failing' : 'base_failing', output };
  }

  if (input.protectedPaths) {
    const { passed, output } = await runInClone([MERGE_COMMAND, createRestoreCommand(input.protectedPaths)], checks);
    if (!passed) return { defect: 'weakened', output };
  }
  if (input.acceptanceCommand) {
    const { passed, output } = await runInClone([MERGE_COMMAND], [input.acceptanceCommand]);
    if (!passed) return { defect: 'not_accepted', output };
  }
  if (input.strayPathspec) {
    const output = await runShellOrThrow(`git ls-files -- ${quote([input.strayPathspec])}`, mergedClone);
    if (output) return { defect: 'stray_files', output };
  }
  if (input.requiresProof ?? true) {
    const revertCommand = input.revertCommand ?? createRestoreCommand(input.sourcePaths);
    const { passed, output } = await runInClone([MERGE_COMMAND, revertCommand], checks);
    if (passed) return { defect: 'unproven', output };
  }
  return { defect: null, output: '' };
}

/** Returns the first defect of `input.revision`, merged with the current base in a fresh clone of `input.remote`. */
export async function judgeRevision(input: OracleInput): Promise<Judgment> {
  const directory = mkdtempSync(join(tmpdir(), 'forman-oracle-'));
  try {
    return await findDefect(input, directory);
  } finally {
    rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
  }
}
