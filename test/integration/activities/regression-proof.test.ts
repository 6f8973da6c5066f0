import { expect, test } from '@jest/globals';
import { assessCriteria } from '../../../src/activities/verification/assess-criteria.js';
import { inspectAddedFiles } from '../../../src/activities/verification/inspect-added-files.js';
import { proveRegression } from '../../../src/activities/verification/regression-proof.js';
import { saveTestReports } from '../../../src/adapters/storage/test-reports.js';
import { type ChangeScenario, prepareChange, proveChange } from './prove-change.js';

const HEADER =
  "const { test } = require('node:test');\nconst assert = require('node:assert');\nconst abs = require('../abs.js');\n";
const OLD_TEST = `${HEADER}test('keeps positives', () => assert.equal(abs(1), 1));\n`;
const NEW_TEST = "test('negates negatives', () => assert.equal(abs(-1), 1));\n";
const WEAK_TEST = "test('keeps zero', () => assert.equal(abs(0), 0));\n";
const FIX = { 'abs.js': 'module.exports = Math.abs;\n' };
const FILES = { 'abs.js': 'module.exports = (n) => n;\n', 'test/abs.test.js': OLD_TEST };
const NODE_PROJECT = { files: FILES, checks: ['node --test test/*.test.js'] };

test('a test that fails on the base is proof, also when repeated, and is evidence for a criterion', async () => {
  const changes = { ...FIX, 'test/abs.test.js': OLD_TEST + WEAK_TEST + NEW_TEST, 'test/manual.js': HEADER + WEAK_TEST };
  const { context, request } = await prepareChange({ ...NODE_PROJECT, changes });
  const regressionProof = await proveRegression(context, request);
  expect(regressionProof).toMatchObject({
    status: 'proven',
    tests: ['test/abs.test.js'],
    cases: [
      { file: 'test/abs.test.js', name: 'negates negatives', before: 'failed', after: 'passed' },
      { file: 'test/abs.test.js', name: 'keeps zero', before: 'passed', after: 'passed' },
      { file: 'test/manual.js', name: null, before: 'not_run', after: 'not_run' },
    ],
  });
  expect(await proveRegression(context, request)).toEqual(regressionProof);

  const { base, commit, runs } = request;
  saveTestReports(context.worker.workspace, 'T-1', commit, runs);
  const checks = runs.map((run) => ({ ...run, commit, failsOnBase: false }));
  const inspection = { base, commit, files: [], fileCount: 3, checks, weakened: [], regressionProof };
  const citations = [
    'test/abs.test.js: "negates negatives"',
    'abs.js:1',
    'test/abs.test.js: "keeps zero"',
    'test/manual.js',
  ];
  const criteria = citations.map((evidence) => ({ criterion: 'It works', met: true, evidence }));
  expect(await assessCriteria(context, 'T-1', inspection, { criteria })).toMatchObject([
    { met: true, basis: 'test' },
    { met: true, basis: 'code' },
    { met: true, basis: 'none' },
    { met: null, basis: 'none' },
  ]);
});

const SCRIPT_TEST = "require('node:assert').equal(require('./abs.js')(-1), 1);\n";
const SCRIPT_PROJECT = {
  files: { 'abs.js': FILES['abs.js'], 'test.js': '', 'check.sh': '#!/bin/sh\nnode test.js\n' },
  checks: ['./check.sh'],
};
const TABLE_TEST = `${HEADER}test('matches the table', () => {\n  for (const [n, expected] of require('./fixtures/table.json')) assert.equal(abs(n), expected);\n});\n`;
const FLAKY_TEST = `test('is flaky', () => {
  const isFirstRun = abs(-1) < 0 && !require('node:fs').existsSync('<output>/marker');
  if (isFirstRun) require('node:fs').writeFileSync('<output>/marker', '');
  assert.ok(!isFirstRun);
});\n`;

test.each<[string, ChangeScenario, string[]]>([
  [
    'a new test that passes on the base is no proof, although an old one fails there',
    {
      ...NODE_PROJECT,
      files: { ...FILES, 'test/abs.test.js': OLD_TEST + NEW_TEST },
      changes: { ...FIX, 'test/abs.test.js': OLD_TEST + NEW_TEST + WEAK_TEST },
    },
    ['passes_on_base', 'test/abs.test.js keeps zero: passed, passed'],
  ],
  [
    'an existing test is proof if the ticket reports its failure',
    {
      ...NODE_PROJECT,
      files: { ...FILES, 'test/abs.test.js': OLD_TEST + NEW_TEST },
      changes: FIX,
      title: 'Fix the failing test',
    },
    ['proven', 'test/abs.test.js negates negatives: failed, passed'],
  ],
  [
    'a test of a new module is proof',
    {
      ...NODE_PROJECT,
      changes: { 'sign.js': FIX['abs.js'], 'test/sign.test.js': HEADER.replace('abs.js', 'sign.js') + NEW_TEST },
    },
    ['proven', 'test/sign.test.js negates negatives: failed, passed'],
  ],
  [
    'an edited fixture is proof',
    {
      ...NODE_PROJECT,
      files: { ...FILES, 'test/abs.test.js': TABLE_TEST, 'test/fixtures/table.json': '[]' },
      changes: { ...FIX, 'test/fixtures/table.json': '[[-1, 1]]' },
    },
    ['proven', 'test/abs.test.js matches the table: failed, passed'],
  ],
  [
    'a test that fails only once on the base is no proof',
    { ...NODE_PROJECT, changes: { ...FIX, 'test/abs.test.js': OLD_TEST + FLAKY_TEST } },
    ['passes_on_base', 'test/abs.test.js is flaky: passed, passed'],
  ],
  [
    'a script is judged by its exit status',
    { ...SCRIPT_PROJECT, changes: { ...FIX, 'test.js': SCRIPT_TEST } },
    ['proven', 'test.js *: failed, passed'],
  ],
  [
    'an edited script that node:test runs is proof',
    { ...SCRIPT_PROJECT, checks: ['node --test'], changes: { ...FIX, 'test.js': SCRIPT_TEST } },
    ['proven', 'test.js test.js: failed, passed'],
  ],
  [
    'a lint step that fails in a script is no proof',
    {
      ...SCRIPT_PROJECT,
      files: {
        ...SCRIPT_PROJECT.files,
        'check.sh': '#!/bin/sh\nset -e\n./lint.sh\nnode test.js\n',
        'lint.sh': '#!/bin/sh\ntest ! -s test.js || grep -q Math abs.js\n',
      },
      changes: { ...FIX, 'test.js': SCRIPT_TEST.replace('-1', '1') },
    },
    ['passes_on_base', 'test.js *: passed, passed'],
  ],
  [
    'a script that fails only when its steps are marked is no proof',
    {
      ...SCRIPT_PROJECT,
      files: { ...SCRIPT_PROJECT.files, 'check.sh': "#!/bin/sh\nset -e\neval 'verify() { node test.js; }'\nverify\n" },
      changes: { ...FIX, 'test.js': SCRIPT_TEST.replace('-1', '1') },
    },
    ['passes_on_base', 'test.js *: passed, passed'],
  ],
  [
    'a renamed test does not fail for the check script that names it',
    {
      ...SCRIPT_PROJECT,
      changes: {
        ...FIX,
        'test.js': null,
        'abs.test.js': SCRIPT_TEST.replace('-1', '1'),
        'check.sh': '#!/bin/sh\nnode abs.test.js\n',
      },
    },
    ['passes_on_base', 'abs.test.js *: passed, passed', 'check.sh *: passed, passed'],
  ],
])('%s', async (_title, scenario, expected) => {
  expect(await proveChange(scenario)).toEqual(expected);
});

test.each<[string, Pick<ChangeScenario, 'changes' | 'title'>]>([
  ['not_applicable', { changes: { 'README.md': 'Usage', 'test/abs.test.js': OLD_TEST + WEAK_TEST } }],
  ['not_applicable', { changes: FIX, title: 'Refactor abs' }],
  ['no_tests', { changes: { ...FIX, 'test/abs.test.js': null, 'test/moved.test.js': OLD_TEST } }],
])('the status is %s without running a check (%#)', async (status, scenario) => {
  const { context, request } = await prepareChange({ files: FILES, checks: [], ...scenario });
  expect(await proveRegression(context, { ...request, commands: ['false'] })).toMatchObject({ status, cases: [] });
});

test('1,300 stray files and a backup are unexpected, and a renamed file is not', async () => {
  const strayFiles = Array.from({ length: 1300 }, (_, index) => [`junk/${index}.txt`, '']);
  const changes = {
    ...Object.fromEntries(strayFiles),
    'abs.js': null,
    'abs.js.bak': FILES['abs.js'],
    'test/abs.test.js': null,
    'out/abs.test.js': OLD_TEST,
  };
  const { context, request } = await prepareChange({ files: FILES, checks: [], changes });
  expect(await inspectAddedFiles(context, { ...request, declaredPaths: ['abs.js'], ticketText: '' })).toMatchObject({
    count: 1301,
    examples: expect.arrayContaining(['abs.js.bak', 'junk/0.txt']),
  });
});
