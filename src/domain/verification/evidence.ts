import type { SkippedTask } from '../task/task.js';

export const VERDICT_LEVELS = ['ready', 'needs_attention', 'draft'] as const;
export type VerdictLevel = (typeof VERDICT_LEVELS)[number];

/** How the failures of a check differ from those of the same check on the base. */
export interface BaseComparison {
  /**
   * `output` is for a command that reports no tests. `check` means that the failures could not be told apart, so the
   * old one may hide a new one.
   */
  method: 'test' | 'output' | 'check';
  /** Test names or output lines. The list may be shortened, but is empty only if the change adds no failure. */
  newFailures: string[];
  /** The failures that the base has too. The list may be shortened. */
  knownFailures: string[];
}

/** The result of one check command. */
export interface CheckResult {
  command: string;
  passed: boolean;
  /** The head of the branch. */
  commit: string;
  ms: number;
  /** The output of the failed run. Empty if there was none. */
  output: string;
  failsOnBase: boolean;
  /** `command` is the set-up, so no check ran. */
  isSetup?: boolean;
  /** It failed, and then passed unchanged. `passed` is true. */
  isFlaky?: boolean;
  /** Absent if the base passes, or if the comparison is inconclusive and a fix round may still help. */
  baseComparison?: BaseComparison;
}

/** True if the check passed, or has only failures that the base has too. */
export function addsNoFailure({ passed, baseComparison }: CheckResult): boolean {
  return passed || baseComparison?.newFailures.length === 0;
}

export const PROOF_STATUSES = ['proven', 'passes_on_base', 'no_tests', 'not_applicable'] as const;
export const TEST_OUTCOMES = ['passed', 'failed', 'not_run'] as const;
export type TestOutcome = (typeof TEST_OUTCOMES)[number];

/** One new or edited test, with its outcomes on the base's source and on the branch. */
export interface ProofCase {
  file: string;
  /** Null if the outcome is known only for the whole file or check. */
  name: string | null;
  before: TestOutcome;
  after: TestOutcome;
}

/** The result of running the change's new and edited tests against the base's source. */
export interface RegressionProof {
  status: (typeof PROOF_STATUSES)[number];
  /** The paths of the test files that `status` is about. */
  tests: string[];
  /** Those that failed before come first. The list may be shortened. */
  cases: ProofCase[];
  /** One sentence that gives the reason for `status`. */
  explanation: string;
}

/** Files that the branch adds, and that the ticket is unlikely to need. */
export interface UnexpectedFiles {
  count: number;
  examples: string[];
}

export type Severity = 'blocker' | 'major' | 'minor';

export interface Finding {
  severity: Severity;
  summary: string;
  file: string | null;
  line: number | null;
}

export interface Criterion {
  criterion: string;
  /** Null if the reviewer could not determine it. */
  met: boolean | null;
  evidence: string;
  /**
   * What forman saw of `evidence`: a test or command that it ran, a file of the commit, or nothing. Absent in a review
   * that an earlier release stored.
   */
  basis?: 'test' | 'code' | 'none';
}

export interface TestStep {
  step: string;
  cost: 'free' | 'paid' | 'do-not-run';
  estimateUsd: number | null;
  command: string | null;
  /** Null until forman has run the step. */
  result: { passed: boolean; output: string } | null;
}

export interface Review {
  commit: string;
  /** The merge base and the run's `ticketRevision` that it applies to. Absent if an earlier release stored it. */
  base?: string;
  ticketRevision?: number;
  verdict: 'approve' | 'changes';
  summary: string;
  findings: Finding[];
  criteria: Criterion[];
  testPlan: TestStep[];
  /** The reviewer found that the change preserves behaviour, so that no test can fail without it. */
  isRefactor?: boolean;
}

export interface LineTotals {
  added: number;
  removed: number;
}

export interface ChangedFile extends LineTotals {
  path: string;
  /** Set if the file is renamed. */
  oldPath?: string;
}

/** Includes both paths of a renamed file. */
export function listChangedPaths(files: readonly ChangedFile[]): string[] {
  return files.flatMap(({ path, oldPath }) => (oldPath ? [path, oldPath] : [path]));
}

/** The diff statistics and check results for one commit of the ticket's branch. */
export interface Inspection {
  commit: string;
  /** The merge base of the branch and its base branch. */
  base: string;
  /** The files with the largest diffs. `fileCount` is the total number of changed files. */
  files: ChangedFile[];
  fileCount: number;
  /** The totals of all changed files. Absent if an earlier release ran the checks. */
  lineTotals?: LineTotals;
  checks: CheckResult[];
  /** Descriptions of tests and check scripts that were deleted, reduced or disabled. */
  weakened: string[];
  /**
   * The tip of the target branch that `commit` was merged with for the checks. Absent if the two conflict, or if an
   * earlier release ran the checks.
   */
  target?: { branch: string; commit: string };
  /** Absent if a check has a new failure. */
  regressionProof?: RegressionProof;
  unexpectedFiles?: UnexpectedFiles;
  /** For a goal or a milestone: the tasks that were skipped in the tickets that it contains. */
  skippedMemberTasks?: SkippedTask[];
}

/**
 * Returns the findings that block approval. Findings take precedence over `review.verdict`; minor findings never block.
 */
export function getBlockingFindings(review: Review): Finding[] {
  const blocking = review.findings.filter((finding) => finding.severity !== 'minor');
  if (blocking.length > 0) return blocking;
  const createMajorFinding = (summary: string): Finding => ({ severity: 'major', summary, file: null, line: null });
  const unmetCriteria = review.criteria.filter(({ met }) => met === false);
  if (unmetCriteria.length > 0)
    return unmetCriteria.map(({ criterion, evidence }) => createMajorFinding(`Not met: ${criterion}. ${evidence}`));
  const isUnexplainedRejection = review.verdict === 'changes' && review.findings.length === 0;
  return isUnexplainedRejection
    ? [createMajorFinding(review.summary || 'The reviewer asked for changes and named none.')]
    : [];
}

export function describeFinding({ severity, summary, file, line }: Finding): string {
  return `${severity}: ${summary}${file ? ` (${file}${line ? `:${line}` : ''})` : ''}`;
}
