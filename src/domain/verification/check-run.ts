/** One test, as its runner reported it. */
export interface TestCase {
  /** Relative to the repository's root. Null if the runner does not tell. */
  file: string | null;
  /** The full name, which is the same in every run. Null for a file or package that failed to load or compile. */
  name: string | null;
  status: 'passed' | 'failed' | 'skipped';
  /** The runner's description of the failure. */
  message?: string;
}

export interface TestReport {
  cases: TestCase[];
  /** False if tests may have been left out, for example because a runner stopped at its first failure. */
  isComplete: boolean;
}

/** A command that failed: a whole check, or one step of its scripts. */
export interface FailedStep {
  command: string;
  /** The whole output. Null if it cannot be compared, as after a timeout. */
  output: string | null;
  /** The command is a script that may have exited before it ran all of its checks. */
  mayHaveStoppedEarly?: boolean;
}

/** One execution of a check command, or of the set-up if that failed. It is too large for workflow state. */
export interface CheckRun {
  command: string;
  isSetup: boolean;
  passed: boolean;
  output: string;
  ms: number;
  /** Null if the command ran no runner that forman can read. */
  report: TestReport | null;
  /** Absent for the set-up. */
  failedSteps?: FailedStep[];
}

export function countExecutedTests(report: TestReport | null | undefined): number {
  return report?.cases.filter(({ name, status }) => name !== null && status !== 'skipped').length ?? 0;
}
