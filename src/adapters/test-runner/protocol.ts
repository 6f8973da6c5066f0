import type { TestCase } from '../../domain/verification/check-run.js';

// The contract between forman and the hooks that run inside a check. Each command has its own hook directory, and the
// hooks find their settings there, because task runners such as Turborepo remove unknown environment variables.
// hooks/forman_pytest.py repeats these names.

/** Has one JSON Lines file for each runner process. The names sort by start time. */
export const REPORTS_DIRECTORY = 'reports';
/** Has one file for each step that failed, with the step's output. */
export const FAILED_STEPS_DIRECTORY = 'failed-steps';
/** If this file exists, failed tests do not affect a runner's exit code. */
export const KEEP_GOING_FILE = 'keep-going';
/** The name of the program that runs one step of a script and records its failure. */
export const STEP_PROGRAM = 'forman-step';
export const STEP_VARIABLE = 'FORMAN_STEP';
export const SAVED_NODE_OPTIONS_VARIABLE = 'FORMAN_NODE_OPTIONS';

/** Returns the part of NODE_OPTIONS that loads the hooks. */
export function formatPreloadOption(hookDirectory: string): string {
  return `--require ${JSON.stringify(`${hookDirectory}/preload.cjs`)}`;
}

/** One line of a report. `file` is absolute. The last line is `complete` unless tests may have been left out. */
export type ReportRecord = TestCase | 'complete';
