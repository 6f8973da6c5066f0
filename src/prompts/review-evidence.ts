import { formatCount, formatList, joinParagraphs, toSingleLine, truncateMiddle } from '../domain/text.js';
import {
  addsNoFailure,
  type CheckResult,
  type Inspection,
  type RegressionProof,
  type UnexpectedFiles,
} from '../domain/verification/evidence.js';
import { wrapInTag } from './sections.js';

const MAX_OUTPUT_CHARS = 3000;

function describeCheck(check: CheckResult): string {
  const command = `\`${check.command}\``;
  if (check.passed) return `${command} ${check.isFlaky ? 'is flaky: it failed, then passed unchanged' : 'passed'}`;
  if (check.baseComparison?.method === 'check')
    return `${command} fails here and on the base, which may hide a new failure\n${truncateMiddle(check.output, MAX_OUTPUT_CHARS)}`;
  const { newFailures = [], knownFailures = [] } = check.baseComparison ?? {};
  const listFailures = (label: string, failures: string[]): string[] =>
    failures.length > 0 ? [`${label}: ${toSingleLine(failures.join('; '), 1500)}`] : [];
  return [
    `${command} ${addsNoFailure(check) ? 'fails as it does on the base, with no new failure' : 'fails'}`,
    ...listFailures('New failures', newFailures),
    ...listFailures('Also on the base', knownFailures),
    ...(addsNoFailure(check) ? [] : [truncateMiddle(check.output, MAX_OUTPUT_CHARS)]),
  ].join('\n');
}

function renderChecks(checks: CheckResult[]): string {
  if (checks.length === 0)
    return 'This repository has no checks, so nothing has run this code. Read it with that in mind.';
  return joinParagraphs(
    wrapInTag('check_results', formatList(checks.map(describeCheck))),
    checks.some(({ passed }) => !passed) &&
      "These failures are already reported. But if the ticket's purpose is to fix one that remains, that is a blocker.",
  );
}

const PROOF_INSTRUCTIONS: Record<RegressionProof['status'], string> = {
  proven: 'See whether they fail on the base for the reason that the ticket gives, not only for a missing import.',
  passes_on_base: 'That is already reported. Do not cite those tests as evidence of new behaviour.',
  no_tests: 'If the repository has tests and a testable change of behaviour has none, that is a major finding.',
  not_applicable: 'A change of behaviour that the ticket did not ask for is a finding.',
};

function renderProof({ status, explanation, cases }: RegressionProof): string {
  const rows = cases.map(({ file, name, before, after }) =>
    toSingleLine(`${file}${name === null ? '' : `: "${name}"`} (base: ${before}, branch: ${after})`, 500),
  );
  return joinParagraphs(`${explanation} ${PROOF_INSTRUCTIONS[status]}`, wrapInTag('changed_tests', formatList(rows)));
}

function renderUnexpectedFiles({ count, examples }: UnexpectedFiles): string {
  return joinParagraphs(
    `The branch adds ${formatCount(count, 'file')} that the plan did not name and that may be stray. Unless the ticket needs them, that is a major finding.`,
    wrapInTag('unexpected_files', formatList(examples)),
  );
}

/** Tells the reviewer what forman observed on the commit. */
export function renderEvidenceSection({ checks, regressionProof, unexpectedFiles }: Inspection): string {
  return joinParagraphs(
    renderChecks(checks),
    regressionProof && renderProof(regressionProof),
    unexpectedFiles && renderUnexpectedFiles(unexpectedFiles),
  );
}
