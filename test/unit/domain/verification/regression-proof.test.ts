import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import type { CheckRun, TestCase } from '../../../../src/domain/verification/check-run.js';
import type { ChangedTestFile } from '../../../../src/domain/verification/proof/proof-plan.js';
import {
  decideProof,
  decideWithoutRunning,
  needsBaseRuns,
  type ProofRuns,
  selectProofCommands,
} from '../../../../src/domain/verification/regression-proof.js';

const TICKET = { title: 'Fix sum', description: '', labels: [] };
const TEST_FILE: ChangedTestFile = {
  path: 'pkg/a.test.js',
  kind: 'test',
  changedNames: ['new'],
  unchangedNames: ['old'],
};

function createRun(result: boolean | TestCase[], fields: Partial<CheckRun> = {}): CheckRun {
  const report = Array.isArray(result) ? { cases: result, isComplete: true } : null;
  const passed = report ? report.cases.every(({ status }) => status !== 'failed') : result === true;
  return { command: 'npm test', isSetup: false, passed, output: '', ms: 1, report, ...fields };
}
const createCase = (
  name: string | null,
  status: TestCase['status'],
  file: string | null = TEST_FILE.path,
): TestCase => ({ file, name, status });
const decide = (branch: CheckRun, overlay: CheckRun, base: CheckRun, ticket = TICKET) =>
  decideProof([TEST_FILE], { branchRuns: [branch], overlayRuns: [overlay], baseRuns: [base] }, ticket);

test('a change is proven exactly if its own test fails before and passes after, whatever unrelated tests do', () => {
  const status = fc.constantFrom<TestCase['status']>('passed', 'failed', 'skipped');
  const outcomes = fc.record({ base: status, overlay: status, branch: status });
  const property = fc.property(outcomes, fc.array(outcomes, { maxLength: 80 }), (own, others) => {
    const listOthers = (side: keyof typeof own): TestCase[] =>
      others.map((other, index) => createCase(index % 2 ? 'new' : `other ${index}`, other[side], `${index}/a.test.js`));
    const runs: ProofRuns = {
      branchRuns: [
        createRun([...listOthers('branch'), createCase('suite > new', own.branch), createCase('old', 'passed')]),
      ],
      overlayRuns: [
        createRun([...listOthers('overlay'), createCase('suite > new', own.overlay), createCase('old', 'failed')]),
      ],
      baseRuns: [createRun([...listOthers('base'), createCase('old', 'failed')])],
    };
    const proof = decideProof([TEST_FILE], runs, TICKET);
    expect(proof.status).toBe(own.overlay === 'failed' && own.branch === 'passed' ? 'proven' : 'passes_on_base');
    expect(proof.cases.map(({ name }) => name)).toEqual(['suite > new']);
    if (!needsBaseRuns([TEST_FILE], runs, TICKET))
      expect(decideProof([TEST_FILE], { ...runs, baseRuns: null }, TICKET)).toEqual(proof);
  });
  fc.assert(property, { seed: 16 });
});

test('a command without a report is proof exactly if it fails only with the changed tests', () => {
  const property = fc.property(fc.boolean(), fc.boolean(), fc.boolean(), (branch, overlay, base) => {
    const { status } = decide(createRun(branch), createRun(overlay), createRun(base));
    expect(status).toBe(branch && !overlay && base ? 'proven' : 'passes_on_base');
  });
  fc.assert(property, { seed: 16 });
});

test('a command that fails everywhere is proof if only the overlay reports the changed test', () => {
  const known = createRun(false, { output: 'FAIL legacy (3 ms)' });
  expect(decide(known, createRun(false, { output: 'FAIL legacy (4 ms)\nFAIL new' }), known).status).toBe('proven');
  expect(decide(known, createRun(false, { output: 'FAIL legacy (4 ms)\nok new' }), known).status).toBe(
    'passes_on_base',
  );
});

test.each<[string, string | null, string, string]>([
  ['proven', TEST_FILE.path, '', 'its file'],
  ['proven', 'pkg', './a.test.js:3: undefined: Sum', 'its package'],
  ['proven', null, '--> pkg/a.test.js:3', 'the project'],
  ['passes_on_base', null, '--> src/main.rs:3', 'the project, for another reason'],
  ['passes_on_base', 'other', 'a.test.js', 'another package'],
])('the status is %s for a load failure of %j with output %j, which is %s', (status, file, output) => {
  const overlay = createRun([createCase(null, 'failed', file)], { output });
  expect(decide(createRun([createCase('new', 'passed')]), overlay, createRun([])).status).toBe(status);
});

test('a type error, a coverage threshold, a failed set-up and an unrelated build failure are no proof', () => {
  const passing = createRun([createCase('new', 'passed')]);
  const build = { command: 'npm run build' };
  const proofs = [
    decide(createRun(true), createRun(false, { output: 'pkg/a.test.js(1,1): error TS2322: no' }), createRun(true)),
    decide(passing, { ...passing, passed: false, output: 'PASS pkg/a.test.js' }, createRun([])),
    decide(passing, createRun(false, { isSetup: true }), createRun([])),
    decideProof(
      [TEST_FILE],
      {
        branchRuns: [createRun(true, build), passing],
        overlayRuns: [createRun(false, build), createRun([createCase(null, 'failed')])],
        baseRuns: [createRun(false, build), createRun([])],
      },
      TICKET,
    ),
  ];
  expect(proofs.map(({ status }) => status)).toEqual(proofs.map(() => 'passes_on_base'));
});

test('at most 50 cases are listed, and those that failed before come first', () => {
  const createCases = (lastStatus: TestCase['status']): TestCase[] =>
    Array.from({ length: 200 }, (_, index) => createCase(`new[${index}]`, index === 199 ? lastStatus : 'passed'));
  const { cases } = decide(createRun(createCases('passed')), createRun(createCases('failed')), createRun([]));
  expect(cases).toHaveLength(50);
  expect(cases[0]).toEqual({ file: TEST_FILE.path, name: 'new[199]', before: 'failed', after: 'passed' });
});

test('only the tests and the builds before them are run', () => {
  const commands = ['npm run lint', 'npm run build', 'npm test', 'npm run build:docs'];
  expect(selectProofCommands(commands, [])).toEqual(['npm run build', 'npm test']);
});

test('changed tests that no check can run are reported as such', () => {
  const plan = { hasSourceChange: true, testFiles: [TEST_FILE] };
  expect(decideWithoutRunning(plan, TICKET, { commands: [], proofCommands: [] })).toMatchObject({
    status: 'no_tests',
    explanation: 'There are no checks, so no test ran.',
  });
  expect(decideWithoutRunning(plan, TICKET, { commands: ['eslint .'], proofCommands: [] })?.status).toBe(
    'passes_on_base',
  );
});
