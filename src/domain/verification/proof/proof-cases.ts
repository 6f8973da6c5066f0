import { hasOnlyStaticErrors } from '../check-kinds.js';
import type { CheckRun, TestCase } from '../check-run.js';
import type { ProofCase, TestOutcome } from '../evidence.js';
import { getFileName, getFileStem, isReportedFile } from '../test-files.js';
import type { ChangedTestFile } from './proof-plan.js';
import { matchesDeclaredName } from './test-declarations.js';

/** The runs of one check that runs tests. */
export interface CheckObservation {
  branch: CheckRun;
  /** On the base's source with the branch's tests. A failure in it has occurred twice. */
  overlay: CheckRun;
  /** On the unchanged base. Null if it did not run there. */
  base: CheckRun | null;
}

export interface CaseContext {
  testFiles: ChangedTestFile[];
  /** The ticket reports a failing test, so that a failure of the unchanged base is the one to fix. */
  fixesFailingTest: boolean;
  /** The build failed on the base's source for a reason other than the changed tests. */
  hasUnrelatedBuildFailure: boolean;
}

const getCaseKey = ({ file, name }: TestCase): string => JSON.stringify([file, name]);
const listCases = (run: CheckRun | null): TestCase[] => run?.report?.cases ?? [];
const isLoadFailure = ({ name, status }: TestCase): boolean => name === null && status === 'failed';

/** node:test names a script without tests after its file. */
const isWholeFile = ({ file, name }: TestCase): boolean => name === null || `/${file}`.endsWith(`/${name}`);

/** Maps each test to its outcome. Tests with the same name have failed if one of them has. */
function indexOutcomes(run: CheckRun | null): Map<string, TestOutcome> {
  const outcomes = new Map<string, TestOutcome>();
  for (const testCase of listCases(run)) {
    const key = getCaseKey(testCase);
    if (testCase.status === 'skipped') outcomes.set(key, outcomes.get(key) ?? 'not_run');
    else if (outcomes.get(key) !== 'failed') outcomes.set(key, testCase.status);
  }
  return outcomes;
}

export function mentionsTestFile(output: string, testFiles: ChangedTestFile[]): boolean {
  return testFiles.some(({ path }) => output.includes(getFileName(path)));
}

const matchesAnyName = ({ name }: TestCase, declaredNames: string[]): boolean =>
  name !== null && declaredNames.some((declaredName) => matchesDeclaredName(name, declaredName));

function findOwnerFile(testCase: TestCase, testFiles: ChangedTestFile[]): ChangedTestFile | undefined {
  const { file } = testCase;
  if (file === null) return testFiles.find(({ changedNames }) => matchesAnyName(testCase, changedNames));
  return testFiles.find(({ path }) => path === file) ?? testFiles.find(({ path }) => isReportedFile(file, path));
}

/** True if the overlay's output has a failure that names a changed test, and that neither other run has. */
function hasNewFailureLine({ branch, overlay, base }: CheckObservation, testFiles: ChangedTestFile[]): boolean {
  const normalize = (line: string): string => line.replace(/\d+/g, '0').trim();
  const knownLines = new Set(`${branch.output}\n${base?.output}`.split('\n').map(normalize));
  const names = testFiles.flatMap(({ path, changedNames }) => [getFileStem(path), ...changedNames]);
  return overlay.output
    .split('\n')
    .filter((line) => /\bfail(ed|ure)?\b|\bnot ok\b|^(error|\s*[✖✗✘×])/i.test(line) && !knownLines.has(normalize(line)))
    .some((line) => names.some((name) => !/^(tests?|check)$/.test(name) && line.includes(name)));
}

/** True if the command failed on the overlay because of the changed tests, judged by exit status and output. */
function hasCommandFailure(observation: CheckObservation, context: CaseContext): boolean {
  const { branch, overlay, base } = observation;
  if (overlay.passed || !base || context.hasUnrelatedBuildFailure || hasOnlyStaticErrors(overlay.output)) return false;
  if (branch.passed && (base.passed || context.fixesFailingTest)) {
    // A reported failure belongs to its own test, and explains the exit status.
    return !listCases(overlay).some(({ status }) => status === 'failed');
  }
  return overlay.report === null && hasNewFailureLine(observation, context.testFiles);
}

/** Returns the files, packages and crates that did not load or compile on the overlay because of the changed tests. */
function findLoadFailures({ overlay, base }: CheckObservation, context: CaseContext): TestCase[] {
  if (!base || context.hasUnrelatedBuildFailure) return [];
  const baseOutcomes = indexOutcomes(base);
  return listCases(overlay)
    .filter(isLoadFailure)
    .filter((failure) => context.fixesFailingTest || baseOutcomes.get(getCaseKey(failure)) !== 'failed')
    .filter(
      (failure) => findOwnerFile(failure, context.testFiles) || mentionsTestFile(overlay.output, context.testFiles),
    );
}

/** True if `failure`, which is of a file, a package's directory or the whole project, kept `file` from running. */
function coversFile(failure: TestCase, file: string): boolean {
  return (
    failure.file === null || failure.file === file || (failure.file || '.') === (file.replace(/\/?[^/]*$/, '') || '.')
  );
}

/** Returns the new and edited tests in the check's reports, and the old tests that the change makes pass. */
export function listReportedCases(observation: CheckObservation, context: CaseContext): ProofCase[] {
  const { branch, overlay, base } = observation;
  const [afterByKey, beforeByKey, baseByKey] = [indexOutcomes(branch), indexOutcomes(overlay), indexOutcomes(base)];
  const loadFailures = findLoadFailures(observation, context);
  const hasCrashed = hasCommandFailure(observation, context) && mentionsTestFile(overlay.output, context.testFiles);
  const hasSupportChange = context.testFiles.some(({ kind }) => kind === 'support');
  const uniqueCases = new Map(listCases(branch).map((testCase) => [getCaseKey(testCase), testCase]));

  return [...uniqueCases].flatMap(([key, testCase]): ProofCase[] => {
    const owner = findOwnerFile(testCase, context.testFiles);
    const file = owner?.path ?? testCase.file ?? branch.command;
    const [before, after] = [beforeByKey.get(key), afterByKey.get(key) ?? 'not_run'];
    // A computed name is new if the base does not report it. A file without named tests is itself the test.
    const isChanged =
      owner !== undefined &&
      (isWholeFile(testCase) ||
        matchesAnyName(testCase, owner.changedNames) ||
        (!matchesAnyName(testCase, owner.unchangedNames) && !baseByKey.has(key)));
    if (isChanged) {
      const hasLoadFailure = hasCrashed || loadFailures.some((failure) => coversFile(failure, testCase.file ?? file));
      const namedOutcome = testCase.name === null && before === 'failed' ? undefined : before;
      return [{ file, name: testCase.name, before: namedOutcome ?? (hasLoadFailure ? 'failed' : 'not_run'), after }];
    }
    if (!base || after !== 'passed') return [];
    const baseOutcome = baseByKey.get(key);
    const baseLoadFailures = context.fixesFailingTest ? listCases(base).filter(isLoadFailure) : [];
    if (baseOutcome === 'failed' || baseLoadFailures.some((failure) => coversFile(failure, file)))
      return context.fixesFailingTest && before !== 'passed'
        ? [{ file, name: testCase.name, before: 'failed', after }]
        : [];
    // An old test is edited through its table, snapshot or fixture.
    const isEditedIndirectly =
      before === 'failed' && baseOutcome === 'passed' && (owner !== undefined || hasSupportChange);
    return isEditedIndirectly ? [{ file, name: testCase.name, before, after }] : [];
  });
}

/** Returns a case for each changed file that no runner reported, from the exit status of the checks. */
export function listUnreportedCases(observations: CheckObservation[], context: CaseContext): ProofCase[] {
  const reportedCases = observations.flatMap(({ branch }) => listCases(branch));
  const reportedFiles = new Set(reportedCases.map((testCase) => findOwnerFile(testCase, context.testFiles)));
  const unreportedFiles = context.testFiles.filter((testFile) => !reportedFiles.has(testFile));
  const unreportedTests = unreportedFiles.filter(({ kind }) => kind === 'test');
  const files = unreportedTests.length > 0 ? unreportedTests : unreportedFiles;
  const opaqueObservations = observations.filter(({ branch }) => branch.report === null);

  // A command with a report can also fail for a coverage threshold, so its output must name the file.
  const failure = observations.find(
    (observation) =>
      hasCommandFailure(observation, context) &&
      (observation.branch.report === null || mentionsTestFile(observation.overlay.output, unreportedTests)),
  );
  if (failure) {
    const namedFiles = files.filter((file) => mentionsTestFile(failure.overlay.output, [file]));
    const candidates = files.length > 0 ? files : context.testFiles;
    const paths = (namedFiles.length > 0 ? namedFiles : candidates).map(({ path }) => path);
    const labels = paths.length > 0 ? paths : [failure.branch.command];
    return labels.map((file) => ({ file, name: null, before: 'failed', after: 'passed' }));
  }
  const getOutcome = (side: 'overlay' | 'branch'): TestOutcome =>
    opaqueObservations.length > 0 && opaqueObservations.every((observation) => observation[side].passed)
      ? 'passed'
      : 'not_run';
  return unreportedTests.map(({ path }) => ({
    file: path,
    name: null,
    before: getOutcome('overlay'),
    after: getOutcome('branch'),
  }));
}
