import { expect, test } from '@jest/globals';
import { renderReviewReportPage } from '../../../../src/domain/review-report/html.js';
import { MAX_BODY_LENGTH, renderPullRequestBody } from '../../../../src/domain/review-report/markdown.js';
import { buildReviewReport } from '../../../../src/domain/review-report/report.js';
import { formatVerdictChangeComment } from '../../../../src/domain/run/comments.js';
import type { Run } from '../../../../src/domain/run/state.js';
import type {
  Criterion,
  Inspection,
  ProofCase,
  RegressionProof,
} from '../../../../src/domain/verification/evidence.js';
import {
  createCheckResult,
  createInspection,
  createPassingRun,
  createReview,
  HEAD_COMMIT,
  NOW,
  PREVIOUS_COMMIT,
} from './fixtures.js';

const buildReport = (fields: Partial<Inspection>, runFields: Partial<Run> = {}) =>
  buildReviewReport(createPassingRun({ inspection: createInspection(fields), ...runFields }), NOW);
const renderBody = (...args: Parameters<typeof buildReport>) => renderPullRequestBody(buildReport(...args), null);

const createProof = (status: RegressionProof['status'], ...cases: Partial<ProofCase>[]): RegressionProof => ({
  status,
  tests: ['a.test.ts'],
  cases: cases.map((fields) => ({ file: 'a.test.ts', name: null, before: 'failed', after: 'passed', ...fields })),
  explanation: 'The explanation.',
});
const createComparedCheck = (newFailures: string[], knownFailures: string[]) =>
  createCheckResult('npm test', {
    passed: false,
    failsOnBase: true,
    baseComparison: { method: 'test', newFailures, knownFailures },
  });

test('the report claims a clean checkout only if the inspection has a target', () => {
  expect(renderBody({ target: { branch: 'main', commit: PREVIOUS_COMMIT } })).toContain(
    'clean checkout of the branch, merged with `main` at 41d07be.',
  );
  expect(renderBody({})).not.toContain('clean checkout');
});

test('a flaky check is not reported as passed', () => {
  const body = renderBody({ checks: [createCheckResult('npm test', { isFlaky: true })] });
  expect(body).toMatch(/\*\*Flaky check:\*\* `npm test`.*\*\*Flaky:\*\* `npm test`/s);
  expect(body).not.toContain('**Passed:**');
});

test('the failures of a check that fails on the base are listed as new or known', () => {
  const body = renderBody({ checks: [createComparedCheck(['quotes'], ['dates', 'zones'])] });
  expect(body).toContain('**New failures:** `quotes`');
  expect(body).toContain('**Known failures:** `dates`, `zones`');
  expect(body).toContain('Not run, because a check fails.');
  expect(body).not.toContain('adds no failure');
  const knownOnlyBody = renderBody({ checks: [createComparedCheck([], ['dates'])] });
  expect(knownOnlyBody).toContain('the change adds no failure');
  expect(knownOnlyBody).not.toContain('New failures');
});

test.each<[RegressionProof, string]>([
  [createProof('proven', { name: 'quotes' }), '**Proven:** `quotes` in `a.test.ts`: failing before, passing after'],
  [createProof('proven', {}, { before: 'passed' }), '**No proof:** `a.test.ts`: passing before, passing after'],
  [createProof('passes_on_base', { before: 'passed' }), '**Not proven:** The explanation.'],
  [createProof('no_tests'), '**No tests:** The explanation.'],
  [createProof('not_applicable'), 'Not applicable. The explanation.'],
])('the report shows regression proof %#', (regressionProof, expectedText) => {
  expect(renderBody({ regressionProof })).toContain(expectedText);
});

test('the report counts unexpected files and gives examples', () => {
  expect(renderBody({ unexpectedFiles: { count: 1300, examples: ['tmp/1', 'tmp/2'] } })).toContain(
    '1300 files that the ticket is unlikely to need, such as `tmp/1`, `tmp/2`',
  );
});

test.each<[Criterion['basis'], RegressionProof['status'], string]>([
  ['test', 'proven', 'Met'],
  ['none', 'proven', 'Reviewer’s opinion'],
  ['code', 'passes_on_base', 'Unconfirmed'],
])('an approved criterion with the basis %s and the proof %s is labelled %s', (basis, status, label) => {
  const reviews = [createReview({ criteria: [{ criterion: 'a', met: true, evidence: 'b', basis }] })];
  const { sections } = buildReport({ regressionProof: createProof(status) }, { reviews });
  expect(sections.find(({ topic }) => topic === 'criteria')?.entries).toMatchObject([{ label }]);
});

test('test names stay text, and any number of them fits in the body', () => {
  const name = '`\n# <img src=x> fixes #1\u001b[31m';
  const createFields = (names: string[]): Partial<Inspection> => ({
    checks: [createComparedCheck(names, names)],
    regressionProof: createProof('proven', ...names.map((testName) => ({ name: testName }))),
  });
  const report = buildReport(createFields([name]));
  expect(renderReviewReportPage(report, null)).not.toContain('<img');
  expect(renderPullRequestBody(report, null)).toContain('`` ` # <img src=x> f\u2060ixes #1 `` in');
  expect(renderBody(createFields(Array(200).fill('x'.repeat(5000)))).length).toBeLessThan(MAX_BODY_LENGTH);
});

test('the comment for a changed verdict starts with the verdict and escapes its reasons', () => {
  const run = createPassingRun({
    publishedCommit: HEAD_COMMIT,
    inspection: createInspection({ checks: [createCheckResult('test <b>', { passed: false })] }),
  });
  const comment = formatVerdictChangeComment(run);
  expect(comment).toMatch(/^Branch `shop-42\/\S+` is a draft \(commit 9f3c2ab\)\n\n- .*test &lt;b>/);
  expect(comment).not.toMatch(/ready/i);
});
