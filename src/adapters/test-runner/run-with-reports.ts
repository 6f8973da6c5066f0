import { join } from 'node:path';
import { stripControlCharacters } from '../../domain/text.js';
import type { CheckRun } from '../../domain/verification/check-run.js';
import type { WorktreeShell } from '../git/worktree-shell.js';
import type { ShellResult } from '../process/shell.js';
import { installHooks } from './install-hooks.js';
import { markSteps } from './mark-steps.js';
import { readFailedSteps, readTestReport } from './read-reports.js';

export interface ReportingShell extends Pick<WorktreeShell, 'runCommand' | 'stopCommands'> {
  path: string;
  reportDirectory: string;
  env: Record<string, string>;
}

export interface ReportingOptions {
  /** Continues past failed tests and steps, to find the failures that they would hide. */
  keepsGoing: boolean;
  /** Variables that stay unset if they are. The shims on the PATH then set them for the runners that they start. */
  reservedVariables?: string[];
  redact(text: string): string;
  log(text: string): void;
}

const MAX_COMPARED_LENGTH = 4_000_000;
/** `node --test` starts no process that could report if it finds no test file. */
const EMPTY_NODE_TEST_PATTERN = /^[#ℹ] tests 0\n[#ℹ] suites 0$/m;
/** Node cannot load the hooks under its permission model, or in a container that inherits NODE_OPTIONS. */
const UNREADABLE_HOOK_PATTERN = /(Cannot find module|resource:) '.*\/check-\d+\/preload\.cjs'/;

async function runCapturingOutput(
  shell: ReportingShell,
  command: string,
  script: string,
  variables: Record<string, string>,
): Promise<{ result: ShellResult; fullOutput: string }> {
  let fullOutput = '';
  const result = await shell.runCommand(script, {
    variables,
    trustedSource: { paths: [], text: command },
    onOutput(text) {
      if (fullOutput.length <= MAX_COMPARED_LENGTH) fullOutput += text;
    },
  });
  return { result, fullOutput };
}

/** Runs `commands` in order, and collects the results of the test runners that they start. */
export async function runWithReports(
  shell: ReportingShell,
  commands: string[],
  { keepsGoing, reservedVariables = [], redact, log }: ReportingOptions,
): Promise<CheckRun[]> {
  const { reportDirectory, path: treePath } = shell;
  // All hooks are written first and all reports read last, because a check may leave a server running for the next one.
  const checks = commands.map((command, index) => {
    const name = `check-${index}`;
    const variables = installHooks(join(reportDirectory, name), shell.env, keepsGoing);
    for (const variable of reservedVariables) if (!shell.env[variable]) delete variables[variable];
    return { command, name, variables };
  });
  const executions: { command: string; name: string; result: ShellResult; fullOutput: string }[] = [];
  for (const { command, name, variables } of checks) {
    log(command);
    let { result, fullOutput } = await runCapturingOutput(
      shell,
      command,
      keepsGoing ? markSteps(command) : command,
      variables,
    );
    if (!result.passed && UNREADABLE_HOOK_PATTERN.test(fullOutput))
      ({ result, fullOutput } = await runCapturingOutput(shell, command, command, {}));
    if (!keepsGoing) log(`${command} ${result.passed ? 'passed' : 'failed'}`);
    executions.push({ command, name, result, fullOutput });
  }
  await shell.stopCommands();

  // These paths differ between the trees whose results are compared.
  const sanitize = (text: string): string =>
    redact(
      stripControlCharacters(text)
        .replaceAll(reportDirectory, '<hooks>')
        .replaceAll(`${treePath}/`, '')
        .replaceAll(treePath, '.'),
    );
  return executions.map(({ command, name, result, fullOutput }): CheckRun => {
    const source = { reportDirectory, name, treePath, sanitize };
    const emptyReport = EMPTY_NODE_TEST_PATTERN.test(result.output) ? { cases: [], isComplete: true } : null;
    const report = readTestReport(source) ?? emptyReport;
    const failedSteps = keepsGoing ? readFailedSteps(source) : [];
    if (!result.passed) {
      const isComparable = !result.hasTimedOut && fullOutput.length <= MAX_COMPARED_LENGTH;
      // If the command fails although it should keep going, the cause is a part that is not a step, such as `cd`.
      failedSteps.push({
        command,
        output: isComparable ? sanitize(fullOutput) : null,
        mayHaveStoppedEarly: keepsGoing,
      });
    }
    const hasIgnoredFailure = keepsGoing && report?.cases.some(({ status }) => status === 'failed');
    const passed = failedSteps.length === 0 && !hasIgnoredFailure;
    return { command, isSetup: false, passed, output: result.output, ms: result.ms, report, failedSteps };
  });
}
