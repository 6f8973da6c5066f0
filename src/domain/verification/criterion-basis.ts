import { toSingleLine } from '../text.js';
import { getCheckKind } from './check-kinds.js';
import type { CheckRun, TestCase } from './check-run.js';
import { type Citation, extractCitations } from './citations.js';
import type { CheckResult, Criterion, RegressionProof } from './evidence.js';
import { getTestFileKind, isReportedFile, isTestFile } from './test-files.js';

/** What forman saw of the reviewed commit. */
export interface ObservedEvidence {
  trackedPaths: string[];
  /** The files that the branch changes, including those that it deletes. */
  changedPaths: string[];
  /** The text of each cited test file. */
  testTexts: Map<string, string>;
  checks: Pick<CheckResult, 'command' | 'passed'>[];
  /** A check that is absent here is known only by its exit status. */
  reports: Pick<CheckRun, 'command' | 'report'>[];
  proof: RegressionProof | null;
}

/** `weak` is a test that passed, but shows nothing about the change. A `problem` makes the evidence invalid. */
type Assessment = 'test' | 'code' | 'weak' | { problem: string };

const MIN_UNQUOTED_TITLE_LENGTH = 12;

/** Runners and reviewers join a suite and its test with different separators. */
const normalizeName = (name: string): string =>
  ` ${name
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, ' ')
    .trim()} `;
const getLeafName = (name: string): string => name.split(/ > | › |::/).at(-1) ?? name;

function isNamedBy({ name }: TestCase, citedName: string): boolean {
  return name !== null && normalizeName(name).includes(normalizeName(getLeafName(citedName)));
}

function listReportedCases({ reports }: ObservedEvidence): TestCase[] {
  return reports.flatMap(({ report }) => report?.cases ?? []);
}

function passesOnBase({ file, name }: TestCase, { proof }: ObservedEvidence): boolean {
  return (proof?.cases ?? []).some(
    (item) => item.before === 'passed' && item.name === name && (file === null || isReportedFile(file, item.file)),
  );
}

function assessCases(label: string, cases: TestCase[], observed: ObservedEvidence): Assessment {
  const passedCases = cases.filter(({ status }) => status === 'passed');
  if (passedCases.length === 0)
    return { problem: `${label} ${cases.some(({ status }) => status === 'failed') ? 'failed' : 'was skipped'}` };
  return passedCases.some((testCase) => !passesOnBase(testCase, observed)) ? 'test' : 'weak';
}

function assessTestFile(path: string, testName: string | null, observed: ObservedEvidence): Assessment {
  const { proof, checks, reports, testTexts } = observed;
  const text = normalizeName(testTexts.get(path) ?? '');
  const fileCases = listReportedCases(observed).filter(({ file, name }) =>
    file === null ? name !== null && text.includes(normalizeName(getLeafName(name))) : isReportedFile(file, path),
  );
  const namedCases = testName === null ? [] : fileCases.filter((testCase) => isNamedBy(testCase, testName));
  if (namedCases.length > 0) return assessCases(`"${testName}"`, namedCases, observed);
  if (testName !== null && !text.includes(normalizeName(getLeafName(testName))))
    return { problem: `${path} has no test "${testName}"` };

  // The file's old tests do not vouch for its changed ones.
  const proofCases = proof?.cases.filter(({ file }) => file === path) ?? [];
  const isUnproven =
    (proof?.status === 'passes_on_base' && proof.tests.includes(path)) ||
    (proofCases.length > 0 && proofCases.every(({ before }) => before === 'passed'));
  if (fileCases.length > 0) {
    const assessment = assessCases(path, fileCases, observed);
    return assessment === 'test' && isUnproven ? 'weak' : assessment;
  }
  if (proofCases.some(({ before, after }) => before === 'failed' && after === 'passed')) return 'test';
  const opaqueChecks = checks.filter(
    ({ command }) => getCheckKind(command) === 'test' && !reports.some((run) => run.command === command && run.report),
  );
  if (opaqueChecks.length === 0) return { problem: `no check ran ${path}` };
  if (!opaqueChecks.some(({ passed }) => passed)) return { problem: `the checks that could run ${path} failed` };
  return isUnproven ? 'weak' : 'test';
}

function assessCitation({ text, paths, testName }: Citation, observed: ObservedEvidence): Assessment[] {
  if (paths.length === 0) {
    const isDeleted = observed.changedPaths.some((path) => `/${path}`.endsWith(`/${text}`));
    return [isDeleted ? 'code' : { problem: `${text} does not exist` }];
  }
  const assessments = paths.map((path): Assessment => {
    const kind = getTestFileKind(path);
    if (kind === 'test') return assessTestFile(path, testName, observed);
    return kind === 'support' && observed.proof?.status !== 'not_applicable' ? 'weak' : 'code';
  });
  // An ambiguous name is wrong only if it is wrong for every file that it can mean.
  const validAssessments = assessments.filter((assessment) => typeof assessment === 'string');
  return validAssessments.length > 0 ? validAssessments : assessments.slice(0, 1);
}

/** Assesses the tests that `evidence` names anywhere, in quotes or by a name that cannot be ordinary prose. */
function assessNamedTests(evidence: string, observed: ObservedEvidence): Assessment[] {
  const cases = listReportedCases(observed).filter(({ name }) => {
    const leafName = getLeafName(name ?? '').replace(/(?<=^\w+)[[/].*/s, '');
    if (leafName === '' || !evidence.includes(leafName)) return false;
    const isIdentifier = /^(test_|Test)\w+$|^\w+_\w+$/.test(leafName) && new RegExp(`\\b${leafName}\\b`).test(evidence);
    const isQuoted = ['""', "''", '“”'].some(([open, close]) => evidence.includes(`${open}${leafName}${close}`));
    return isIdentifier || isQuoted || (leafName.includes(' ') && leafName.length >= MIN_UNQUOTED_TITLE_LENGTH);
  });
  return cases.length > 0 ? [assessCases(`"${cases[0]?.name}"`, cases, observed)] : [];
}

function assessNamedChecks(evidence: string, { checks, proof }: ObservedEvidence): Assessment[] {
  // If the changed tests pass on the base, so does the check that runs them.
  const isInformative = (command: string): boolean =>
    proof?.status !== 'passes_on_base' || getCheckKind(command) !== 'test';
  return checks
    .filter(({ command, passed }) => passed && evidence.includes(/^\w+$/.test(command) ? `\`${command}\`` : command))
    .map(({ command }) => (isInformative(command) ? 'test' : 'weak'));
}

/** Returns the test files whose text `assessCriterion` needs. */
export function listCitedTestFiles(criteria: Criterion[], trackedPaths: string[]): string[] {
  const paths = criteria.flatMap(({ evidence }) =>
    extractCitations(evidence, trackedPaths).flatMap((item) => item.paths),
  );
  return [...new Set(paths)].filter((path) => getTestFileKind(path) === 'test');
}

/** Sets the `basis` of `criterion`. If it is met by evidence that does not exist or never ran, it becomes unknown. */
export function assessCriterion(criterion: Criterion, observed: ObservedEvidence): Criterion {
  const { evidence, met } = criterion;
  // A path that the criterion itself names may be an input or an output, or a file that must not exist.
  const citations = extractCitations(evidence, observed.trackedPaths).filter(
    ({ text, paths }) => paths.length > 0 || isTestFile(text) || !criterion.criterion.includes(text),
  );
  const remainingText = citations.reduce((text, { testName }) => text.replace(testName ?? '', ''), evidence);
  const assessments = [
    ...citations.flatMap((citation) => assessCitation(citation, observed)),
    ...assessNamedTests(remainingText, observed),
  ];
  const problems = assessments.flatMap((assessment) => (typeof assessment === 'string' ? [] : [assessment.problem]));
  // A check that passed does not make up for a wrong or weak citation of one of its tests.
  if (problems.length === 0 && !assessments.includes('weak'))
    assessments.push(...assessNamedChecks(evidence, observed));
  const basis = (['test', 'code'] as const).find((candidate) => assessments.includes(candidate)) ?? 'none';
  if (!met || problems.length === 0 || basis === 'test') return { ...criterion, basis };
  const reason = toSingleLine([...new Set(problems)].join('; '), 300);
  return { ...criterion, basis, met: null, evidence: `${evidence} (Not confirmed: ${reason}.)` };
}
