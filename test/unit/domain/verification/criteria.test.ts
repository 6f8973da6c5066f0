import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import type { TestCase } from '../../../../src/domain/verification/check-run.js';
import { getCriterionStatus } from '../../../../src/domain/verification/criteria.js';
import { assessCriterion, type ObservedEvidence } from '../../../../src/domain/verification/criterion-basis.js';
import type { RegressionProof, TestOutcome } from '../../../../src/domain/verification/evidence.js';

const createProof = (status: RegressionProof['status'], before: TestOutcome): RegressionProof => ({
  status,
  tests: ['test/sum.test.js'],
  cases: [{ file: 'test/sum.test.js', name: 'sum > adds negatives', before, after: 'passed' }],
  explanation: '',
});
const PROVEN = createProof('proven', 'failed');
const PASSES_ON_BASE = createProof('passes_on_base', 'passed');
const CASES: TestCase[] = [
  { file: 'test/sum.test.js', name: 'sum > adds negatives', status: 'passed' },
  { file: 'test/sum.test.js', name: 'sum > adds', status: 'passed' },
  { file: 'test/sum.test.js', name: 'sum > rounds', status: 'skipped' },
  { file: 'tests/test_io.py', name: 'TestIo::test_read[a]', status: 'passed' },
];
const OBSERVED: ObservedEvidence = {
  trackedPaths: ['src/sum.js', 'test/sum.test.js', 'tests/test_io.py', 'e2e/page.spec.js', 'README.md'],
  changedPaths: ['src/old.js'],
  testTexts: new Map([['test/sum.test.js', "test('adds negatives'); test('adds'); test.skip('rounds')"]]),
  checks: [{ command: 'npm test', passed: true }],
  reports: [{ command: 'npm test', report: { cases: CASES, isComplete: true } }],
  proof: PROVEN,
};

const assess = (evidence: string, overrides: Partial<ObservedEvidence> = {}, met: boolean | null = true) =>
  assessCriterion({ criterion: 'It adds', met, evidence }, { ...OBSERVED, ...overrides });

test.each([
  ['test/sum.test.js: "adds negatives"', 'test', 'met', 'unconfirmed'],
  ['`sum.test.js` covers it, and npm test passes.', 'test', 'met', 'unconfirmed'],
  ['The test adds negatives covers it', 'test', 'met', 'unconfirmed'],
  ['npm test passes', 'test', 'met', 'unconfirmed'],
  ['test/sum.test.js: "sum > adds"', 'test', 'met', 'met'],
  ['tests/test_io.py::TestIo::test_read', 'test', 'met', 'met'],
  ['See test_read.', 'test', 'met', 'met'],
  ['./src/sum.js:12', 'code', 'met', 'unconfirmed'],
  ['/tmp/worktree/README.md', 'code', 'met', 'unconfirmed'],
  ['src/old.js was deleted', 'code', 'met', 'unconfirmed'],
  ['Node.js adds and/or subtracts, e.g. in a test', 'none', 'reviewer_opinion', 'unconfirmed'],
  ['', 'none', 'reviewer_opinion', 'unconfirmed'],
])('the evidence %j has the basis %s', (evidence, basis, provenStatus, unprovenStatus) => {
  expect(assess(evidence).basis).toBe(basis);
  expect(getCriterionStatus(assess(evidence), PROVEN)).toBe(provenStatus);
  expect(getCriterionStatus(assess(evidence, { proof: PASSES_ON_BASE }), PASSES_ON_BASE)).toBe(unprovenStatus);
});

test.each([
  ['src/sum.js and test/total.test.js; npm test passes', 'test/total.test.js does not exist'],
  ['src/total.js:3', 'src/total.js does not exist'],
  ['test/sum.test.js: "adds strings"', 'test/sum.test.js has no test "adds strings"'],
  ['test/sum.test.js: "rounds"', '"rounds" was skipped'],
  ['e2e/page.spec.js', 'no check ran e2e/page.spec.js'],
])('the evidence %j is not confirmed', (evidence, reason) => {
  expect(assess(evidence)).toMatchObject({ met: null, evidence: `${evidence} (Not confirmed: ${reason}.)` });
});

test('a check without a report vouches for a test file only if it passed', () => {
  const overrides = { reports: [], proof: null };
  expect(assess('test/sum.test.js: "adds"', overrides)).toMatchObject({ met: true, basis: 'test' });
  expect(assess('test/sum.test.js', { ...overrides, checks: [{ command: 'npm test', passed: false }] }).met).toBeNull();
  expect(
    assess('test/sum.test.js', { ...overrides, checks: [{ command: 'npm run lint', passed: true }] }).met,
  ).toBeNull();
});

test('a criterion that an earlier release stored stays met', () => {
  expect(getCriterionStatus({ criterion: 'a', met: true, evidence: '' }, PASSES_ON_BASE)).toBe('met');
});

test('no evidence turns an unmet or unknown criterion into a met one, or an unmet one into an unknown one', () => {
  const words = fc.oneof(fc.string(), fc.constantFrom(...OBSERVED.trackedPaths, 'a/b.js', ': "', '::', 'npm test'));
  const property = fc.property(fc.array(words), fc.constantFrom(false, null), (parts, met) => {
    expect(assess(parts.join(' '), {}, met).met).toBe(met);
  });
  fc.assert(property, { seed: 16 });
});
