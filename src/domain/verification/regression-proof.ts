import { formatCount } from '../text.js';
import { getCheckKind, hasOnlyStaticErrors } from './check-kinds.js';
import type { CheckRun, FailedStep } from './check-run.js';
import type { ProofCase, RegressionProof } from './evidence.js';
import {
  type CaseContext,
  type CheckObservation,
  listReportedCases,
  listUnreportedCases,
  mentionsTestFile,
} from './proof/proof-cases.js';
import type { ChangedTestFile, ProofPlan } from './proof/proof-plan.js';
import { matchesDeclaredName } from './proof/test-declarations.js';
import { isRefactorTicket, mentionsFailingTest, type ProofTicket } from './proof/ticket-intent.js';

const MAX_LISTED_ITEMS = 50;

export interface ProofRuns {
  branchRuns: CheckRun[];
  /** On the base's source with the branch's tests. A failure in them has occurred twice. */
  overlayRuns: CheckRun[];
  /** On the unchanged base. Null until `needsBaseRuns` is true. */
  baseRuns: CheckRun[] | null;
}

export const isProofCase = ({ before, after }: ProofCase): boolean => before === 'failed' && after === 'passed';

function createProof(
  status: RegressionProof['status'],
  explanation: string,
  paths: string[] = [],
  cases: ProofCase[] = [],
): RegressionProof {
  const getRank = (proofCase: ProofCase): number =>
    isProofCase(proofCase) ? 0 : proofCase.before === 'failed' ? 1 : 2;
  return {
    status,
    tests: [...new Set(paths)].slice(0, MAX_LISTED_ITEMS),
    cases: cases.toSorted((a, b) => getRank(a) - getRank(b)).slice(0, MAX_LISTED_ITEMS),
    explanation,
  };
}

const NO_TESTS_EXPLANATION = 'The source changed, and no test was added or edited.';

function runsTests(command: string, runs: CheckRun[]): boolean {
  return getCheckKind(command) === 'test' || runs.some((run) => run.command === command && run.report !== null);
}

/** Returns the checks that run tests, and the builds before them. */
export function selectProofCommands(commands: string[], branchRuns: CheckRun[]): string[] {
  const lastTestIndex = commands.findLastIndex((command) => runsTests(command, branchRuns));
  return commands
    .slice(0, lastTestIndex + 1)
    .filter((command) => runsTests(command, branchRuns) || getCheckKind(command) === 'build');
}

/** Returns the proof if it is known without running a check, and otherwise null. */
export function decideWithoutRunning(
  { hasSourceChange, testFiles }: Omit<ProofPlan, 'overlay'>,
  ticket: ProofTicket,
  checks: { commands: string[]; proofCommands: string[] },
): RegressionProof | null {
  const paths = testFiles.map(({ path }) => path);
  if (!hasSourceChange) return createProof('not_applicable', 'Only tests, documentation or tooling changed.');
  if (isRefactorTicket(ticket)) return createProof('not_applicable', 'The ticket says that behaviour does not change.');
  if (checks.commands.length === 0) return createProof('no_tests', 'There are no checks, so no test ran.', paths);
  const canRunTests = checks.proofCommands.length > 0;
  if (paths.length === 0)
    return canRunTests && mentionsFailingTest(ticket) ? null : createProof('no_tests', NO_TESTS_EXPLANATION);
  return canRunTests
    ? null
    : createProof(
        'passes_on_base',
        'No check runs tests, so the changed tests never ran.',
        paths,
        listUnrunCases(testFiles),
      );
}

function listUnrunCases(testFiles: ChangedTestFile[]): ProofCase[] {
  return testFiles.map(({ path }) => ({ file: path, name: null, before: 'not_run', after: 'not_run' }));
}

const hasFailedTest = ({ report }: CheckRun): boolean =>
  report?.cases.some(({ status }) => status === 'failed') ?? false;

/** True if a check that runs tests has no report or fails on the branch, so that its exit status says too little. */
export function isExitStatusAmbiguous(proofCommands: string[], branchRuns: CheckRun[]): boolean {
  return branchRuns.some(
    ({ command, passed, report }) =>
      proofCommands.includes(command) && runsTests(command, branchRuns) && !(passed && report),
  );
}

/** True if a check failed without a failed test, as when a lint step before the tests fails. */
export function mayHaveSkippedTests(overlayRuns: CheckRun[], branchRuns: CheckRun[]): boolean {
  return overlayRuns.some(
    (run) => !run.passed && !run.isSetup && runsTests(run.command, branchRuns) && !hasFailedTest(run),
  );
}

/** Returns `run` as if its lint, type check and build steps had passed. */
function discountNonTestSteps(run: CheckRun): CheckRun {
  const { failedSteps = [] } = run;
  const testSteps = failedSteps.filter(
    ({ command, output }) =>
      command === run.command || (getCheckKind(command) === 'test' && !hasOnlyStaticErrors(output ?? '')),
  );
  if (testSteps.length === failedSteps.length) return run;
  const output = run.report ? run.output : testSteps.map((step) => step.output ?? '').join('\n');
  return { ...run, output, passed: testSteps.length === 0 && !hasFailedTest(run) };
}

/** Returns the builds that failed on the overlay, as a whole check or as a step, in checks that pass on the branch. */
function listFailedBuilds({ overlayRuns, branchRuns }: ProofRuns): FailedStep[] {
  return overlayRuns
    .filter((run) => !run.passed && branchRuns.some(({ command, passed }) => passed && command === run.command))
    .flatMap((run): FailedStep[] =>
      runsTests(run.command, branchRuns)
        ? (run.failedSteps ?? []).filter(({ command }) => command !== run.command && getCheckKind(command) === 'build')
        : [run],
    );
}

function listCases(testFiles: ChangedTestFile[], runs: ProofRuns, ticket: ProofTicket): ProofCase[] {
  const { branchRuns, overlayRuns, baseRuns } = runs;
  const findRun = (candidates: CheckRun[] | null, command: string): CheckRun | null =>
    candidates?.findLast((run) => run.command === command && !run.isSetup) ?? null;
  const observations = overlayRuns.flatMap((overlay): CheckObservation[] => {
    const branch = findRun(branchRuns, overlay.command);
    const isTestRun = branch !== null && runsTests(overlay.command, branchRuns);
    return isTestRun
      ? [{ branch, overlay: discountNonTestSteps(overlay), base: findRun(baseRuns, overlay.command) }]
      : [];
  });
  const fixesFailingTest = mentionsFailingTest(ticket);
  const context: CaseContext = {
    testFiles,
    fixesFailingTest,
    hasUnrelatedBuildFailure: listFailedBuilds(runs).some(({ output }) => !mentionsTestFile(output ?? '', testFiles)),
  };
  const cases = [
    ...observations.flatMap((observation) => listReportedCases(observation, context)),
    ...listUnreportedCases(observations, context),
  ];
  // Several checks may run one test. The last entry of a key is kept.
  const sortedCases = [...cases, ...cases.filter(isProofCase)];
  return [...new Map(sortedCases.map((item) => [JSON.stringify([item.file, item.name]), item])).values()];
}

/** False if nothing failed on the overlay, or if a test that is declared as new or edited failed there by name. */
export function needsBaseRuns(testFiles: ChangedTestFile[], runs: ProofRuns, ticket: ProofTicket): boolean {
  const isDeclared = ({ file, name }: ProofCase): boolean =>
    testFiles.some(
      ({ path, changedNames }) =>
        path === file && changedNames.some((declaredName) => matchesDeclaredName(name ?? '', declaredName)),
    );
  const provenCases = listCases(testFiles, { ...runs, baseRuns: null }, ticket).filter(isProofCase);
  return runs.overlayRuns.some(({ passed }) => !passed) && !(provenCases.length > 0 && provenCases.every(isDeclared));
}

function explainProof(provenCases: ProofCase[], { overlayRuns }: ProofRuns): string {
  if (provenCases.some(({ name }) => name === null))
    return "The changed tests failed on the base's source and passed on the branch.";
  const hasNamedFailure = overlayRuns.some(({ report }) =>
    report?.cases.some(({ name, status }) => name !== null && status === 'failed'),
  );
  const failure = hasNamedFailure ? 'failed' : 'failed to load or compile';
  return `${formatCount(provenCases.length, 'test')} ${failure} on the base's source and passed on the branch.`;
}

function explainMissingProof(cases: ProofCase[], { overlayRuns, branchRuns }: ProofRuns): string {
  if (overlayRuns.some(({ isSetup }) => isSetup))
    return "The set-up failed on the base's source with the changed tests, so they did not run there.";
  if (cases.length > 0 && cases.every(({ after }) => after === 'not_run') && branchRuns.every(({ passed }) => passed))
    return 'The checks skip the changed tests, or never run them.';
  if (cases.some(({ before, name }) => before === 'passed' && name !== null))
    return "The changed tests pass on the base's source too, so they do not show that the change works.";
  return overlayRuns.every(({ passed }) => passed)
    ? "The checks pass on the base's source too: the changed tests do not need the change, or no check runs them."
    : "No changed test was seen to fail on the base's source and to pass on the branch.";
}

/** Decides whether a new or edited test fails without the change and passes with it. */
export function decideProof(testFiles: ChangedTestFile[], runs: ProofRuns, ticket: ProofTicket): RegressionProof {
  const paths = testFiles.map(({ path }) => path);
  const hasSetupFailure = runs.overlayRuns.some(({ isSetup }) => isSetup);
  if (hasSetupFailure && paths.length > 0 && runs.baseRuns?.some(({ isSetup }) => isSetup))
    return createProof('not_applicable', 'The set-up fails on the base, so no test can run there.', paths);
  const cases = hasSetupFailure
    ? listUnrunCases(testFiles).map(
        (item): ProofCase => ({ ...item, after: getBranchOutcome(item.file, runs.branchRuns) }),
      )
    : listCases(testFiles, runs, ticket);
  const provenCases = cases.filter(isProofCase);
  if (provenCases.length > 0) {
    const explanation = explainProof(provenCases, runs);
    return createProof(
      'proven',
      explanation,
      provenCases.map(({ file }) => file),
      cases,
    );
  }
  if (paths.length === 0) return createProof('no_tests', NO_TESTS_EXPLANATION);
  return createProof('passes_on_base', explainMissingProof(cases, runs), paths, cases);
}

function getBranchOutcome(path: string, branchRuns: CheckRun[]): ProofCase['after'] {
  const cases = branchRuns.flatMap(({ report }) => report?.cases ?? []).filter(({ file }) => file === path);
  if (cases.some(({ status }) => status === 'failed')) return 'failed';
  return cases.some(({ status }) => status === 'passed') ? 'passed' : 'not_run';
}
