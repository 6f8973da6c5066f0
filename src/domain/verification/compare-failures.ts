import { toSingleLine } from '../text.js';
import { type CheckRun, countExecutedTests, type FailedStep, type TestCase } from './check-run.js';
import type { BaseComparison } from './evidence.js';
import { indexCases } from './merge-runs.js';
import { compareOutputs } from './problem-lines.js';

/** A failure that the change adds, with the runner's description of it. */
export interface NewFailure {
  summary: string;
  message?: string;
}

export interface FailureComparison {
  method: BaseComparison['method'];
  newFailures: NewFailure[];
  knownFailures: string[];
  /** False if an old failure may hide a new one. */
  isConclusive: boolean;
}

const MAX_LISTED_FAILURES = 20;

const FAIL_FAST_PATTERN = / --?(bail|fail-?fast|exitfirst|maxfail)\b/;
/** Output of a command that did not get as far as checking everything. */
const ABORTED_PATTERNS = [
  // A program, script or directory is missing.
  /^\S*sh: |^env: |: (command )?not found$|Missing script|No rule to make target|no such (sub)?command|No module named|Command ".*" not found/m,
  // An uncaught exception ended the process.
  /^Node\.js v\d+|Oops! Something went wrong|^panic: /m,
  /Traceback \(most recent call last\):(?![\s\S]*?^(Traceback|FAILED|Ran \d+|=+ .*(failed|passed)))/m,
  // A runner or compiler stopped at its first errors.
  /stopping after \d+ failure|Interrupted: |^Bail out!|not run due to|errors prevented further checking|error TS1\d{3}:|could not compile/m,
  /^Test Suites: .* of \d+ total|^error: test failed, to rerun/m,
  // A task runner left out the tasks after the one that failed.
  /^error: [Rr]ecipe .* failed|^task: Failed to run task|^rake aborted!|^\[INFO\] .* SKIPPED$/m,
];

function describeCase({ file, name }: TestCase): string {
  return name === null
    ? `${file ?? 'The test suite'} fails outside its tests`
    : [file, name].filter(Boolean).join(': ');
}

/** Returns the tests that fail in `run` and pass in `baseRun`. No further run can excuse them. */
export function findRegressions(run: CheckRun, baseRun: CheckRun): TestCase[] {
  const baseCases = indexCases(baseRun.report);
  return [...indexCases(run.report)]
    .filter(([id, { status }]) => status === 'failed' && baseCases.get(id)?.status === 'passed')
    .map(([, testCase]) => testCase);
}

/**
 * Returns the tests that pass in `baseRun` and did not run in `run`, except renamed ones. Tests that the change removes
 * from their own file are left to the review, as they are when the base passes.
 */
function findLostTests(run: CheckRun, baseRun: CheckRun, changedPaths: string[]): TestCase[] {
  const cases = indexCases(run.report);
  const countChanges = new Map<string | null, number>();
  const addCounts = ({ report }: CheckRun, sign: number): void => {
    for (const { file, name, status } of report?.cases ?? [])
      if (name !== null && status !== 'skipped') countChanges.set(file, (countChanges.get(file) ?? 0) + sign);
  };
  addCounts(run, 1);
  addCounts(baseRun, -1);
  const editedFiles = new Set<string | null>(changedPaths);
  const isExcused = (file: string | null): boolean =>
    run.report?.isComplete === true && (editedFiles.has(file) || (countChanges.get(file) ?? 0) >= 0);
  return [...indexCases(baseRun.report)]
    .filter(([id, { status }]) => status === 'passed' && (cases.get(id)?.status ?? 'skipped') === 'skipped')
    .map(([, testCase]) => testCase)
    .filter(({ file }) => !isExcused(file));
}

function compareTests(run: CheckRun, baseRun: CheckRun): Pick<FailureComparison, 'newFailures' | 'knownFailures'> {
  const baseCases = indexCases(baseRun.report);
  const [newFailures, knownFailures]: [NewFailure[], string[]] = [[], []];
  for (const [id, testCase] of indexCases(run.report)) {
    if (testCase.status !== 'failed') continue;
    const { name, message } = testCase;
    const baseCase = baseCases.get(id);
    // A file that loads on neither commit may have gained another error.
    const hasNewError = name === null && compareOutputs(message ?? '', baseCase?.message ?? '').added.length > 0;
    if (baseCase?.status === 'failed' && !hasNewError) knownFailures.push(describeCase(testCase));
    else newFailures.push({ summary: describeCase(testCase), message });
  }
  return { newFailures, knownFailures };
}

export function isAborted({ command, output }: FailedStep): boolean {
  return output === null || FAIL_FAST_PATTERN.test(command) || ABORTED_PATTERNS.some((pattern) => pattern.test(output));
}

function compareStep(step: FailedStep, baseSteps: FailedStep[]): Omit<FailureComparison, 'method'> {
  const sameSteps = baseSteps.filter(({ command }) => command === step.command);
  // The arguments of a step change when a glob matches a new file.
  const getProgram = ({ command }: FailedStep): string | undefined => command.split(' ')[0];
  const matchingSteps =
    sameSteps.length > 0 ? sameSteps : baseSteps.filter((other) => getProgram(other) === getProgram(step));
  const { added, known } = compareOutputs(
    step.output ?? '',
    matchingSteps.map(({ output }) => output ?? '').join('\n'),
  );
  const failsOnlyHere =
    matchingSteps.length === 0 || (step.output === null && matchingSteps.every(({ output }) => output !== null));
  const stepFailure = `\`${step.command}\` ${step.output === null ? 'did not finish' : 'fails'}`;
  return {
    newFailures: (added.length === 0 && failsOnlyHere ? [stepFailure] : added).map((summary) => ({ summary })),
    knownFailures: known,
    // A command that fails silently would fail in the same way for any other reason.
    isConclusive: known.length > 0 && !step.mayHaveStoppedEarly && !isAborted(step),
  };
}

/** Joins the outputs of steps with the same command, as in several workspaces, so that each problem is matched once. */
function groupSteps(steps: FailedStep[] = []): FailedStep[] {
  const groups = new Map<string, FailedStep>();
  for (const step of steps) {
    const group = groups.get(step.command);
    const output = group?.output === null || step.output === null ? null : `${group?.output ?? ''}\n${step.output}`;
    groups.set(step.command, { ...step, output });
  }
  return [...groups.values()];
}

/**
 * Compares the failed tests and the failed steps of a check on the branch with those on the base. `failedSteps` must
 * not contain a step that failed only because of its tests.
 */
export function compareFailures(run: CheckRun, baseRun: CheckRun, changedPaths: string[]): FailureComparison {
  const tests = compareTests(run, baseRun);
  const baseSteps = groupSteps(baseRun.failedSteps);
  const steps = groupSteps(run.failedSteps).map((step) => compareStep(step, baseSteps));
  const lostTests = findLostTests(run, baseRun, changedPaths).map((testCase) => ({
    summary: `${describeCase(testCase)} no longer runs`,
  }));
  const hasRunTests = !run.report || (run.report.isComplete && countExecutedTests(run.report) > 0);
  return {
    method: run.report || baseRun.report ? 'test' : 'output',
    newFailures: [...tests.newFailures, ...steps.flatMap(({ newFailures }) => newFailures), ...lostTests],
    knownFailures: [...tests.knownFailures, ...steps.flatMap(({ knownFailures }) => knownFailures)],
    isConclusive: hasRunTests && steps.every(({ isConclusive }) => isConclusive),
  };
}

/** Shortens `comparison` for workflow state. Returns undefined if it shows neither a new failure nor its absence. */
export function toBaseComparison(comparison: FailureComparison): BaseComparison | undefined {
  const { method, newFailures, knownFailures, isConclusive } = comparison;
  if (newFailures.length === 0 && !(isConclusive && knownFailures.length > 0)) return undefined;
  const shortenList = (texts: string[]): string[] =>
    texts.slice(0, MAX_LISTED_FAILURES).map((text) => toSingleLine(text));
  return {
    method,
    newFailures: shortenList(newFailures.map(({ summary }) => summary)),
    knownFailures: shortenList(knownFailures),
  };
}
