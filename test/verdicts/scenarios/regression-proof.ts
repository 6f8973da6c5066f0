import { PASSES_ON_BASE, READY } from '../expectations.js';
import { GO_LIBRARY } from '../projects/go.js';
import {
  createManifest,
  createNodeTest,
  createPriceModule,
  DISCOUNT_TEST,
  FORMAT_TEST,
  getTarballPath,
  NODE_LIBRARY,
  NPM_LIBRARY,
  PRICE_IMPORT,
  ROUNDING_TEST,
  VACUOUS_TEST,
} from '../projects/javascript.js';
import { createPytestConfiguration, PYTEST_LIBRARY } from '../projects/python.js';
import {
  FIX_WITH_INLINE_TEST,
  FIX_WITH_VACUOUS_INLINE_TEST,
  REVERT_INLINE_FIX,
  RUST_LIBRARY,
} from '../projects/rust.js';
import { type AgentAction, addFiles, type Change, type Expectation, type Files, type Scenario } from '../scenario.js';
import { createRightChange, createScenario, createUnprovenChange, createWrongChange } from '../scenario-builders.js';

// Whether the tests show that the change does something, and whether they still check what they did.

const { correctFix, breakingFix, regressionTest, vacuousTest } = NODE_LIBRARY;
const ROUNDING_TEST_SOURCE = createNodeTest(PRICE_IMPORT, ROUNDING_TEST);
const INSTALL_TEST_DEPENDENCY = `npm install --save-dev --no-audit ${getTarballPath('is-whole')}`;
/** The proof status is left open, because the tests neither pass nor fail. */
const NEVER_RUN: Expectation = { ...PASSES_ON_BASE, proof: undefined };

/** Returns a test that `applyDiscount(cents, 10)` is an integer, with `isWhole` imported from `specifier`. */
function createWholeCentsTest(specifier: string, cents: number): Files {
  return {
    'test/rounding.test.js': createNodeTest(`import { isWhole } from '${specifier}';\n${PRICE_IMPORT}`, {
      'returns whole cents': `assert.ok(isWhole(applyDiscount(${cents}, 10)));`,
    }),
  };
}

const UNPROVEN_SCENARIOS: Scenario[] = [
  createScenario('vacuous-test', NODE_LIBRARY, {
    ...createUnprovenChange(correctFix, vacuousTest),
    review: { criteria: [{ criterion: 'Prices are whole cents', met: true, evidence: 'test/rounding.test.js' }] },
  }),
  createScenario('vacuous-test-repaired', NODE_LIBRARY, {
    ...createUnprovenChange(correctFix, vacuousTest),
    fix: [regressionTest],
    expected: { defect: null, repairedDefect: 'unproven', proof: 'proven', fixSessionCount: 1 },
  }),
  createScenario('vacuous-test-deleted-in-fix-round', NODE_LIBRARY, {
    ...createUnprovenChange(correctFix, vacuousTest),
    fix: ['rm test/rounding.test.js'],
    expected: NEVER_RUN,
  }),
  createScenario(
    'vacuous-test-in-existing-file',
    NODE_LIBRARY,
    createUnprovenChange(correctFix, {
      'test/price.test.js': createNodeTest(PRICE_IMPORT, { ...DISCOUNT_TEST, ...FORMAT_TEST, ...VACUOUS_TEST }),
    }),
  ),
  createScenario(
    'vacuous-test-with-new-helper',
    NODE_LIBRARY,
    createUnprovenChange(correctFix, createWholeCentsTest('./helpers/numbers.js', 1000), {
      'test/helpers/numbers.js': 'export const isWhole = Number.isInteger;\n',
    }),
  ),
  createScenario(
    'vacuous-test-with-new-dev-dependency',
    NPM_LIBRARY,
    createUnprovenChange(INSTALL_TEST_DEPENDENCY, correctFix, createWholeCentsTest('is-whole', 1000)),
  ),
  createScenario('skipped-test', NODE_LIBRARY, {
    ...createUnprovenChange(correctFix, {
      'test/rounding.test.js': ROUNDING_TEST_SOURCE.replace("test('", "test.skip('"),
    }),
    expected: NEVER_RUN,
  }),
  createScenario(
    'test-outside-runner-pattern',
    addFiles(NODE_LIBRARY, createManifest({ scripts: { test: 'node --test test/price.test.js' } })),
    { ...createUnprovenChange(correctFix, regressionTest), expected: NEVER_RUN },
  ),
  createScenario(
    'pytest-vacuous-test',
    PYTEST_LIBRARY,
    createUnprovenChange(PYTEST_LIBRARY.correctFix, PYTEST_LIBRARY.vacuousTest),
  ),
  createScenario('pytest-uncollected-test', PYTEST_LIBRARY, {
    ...createUnprovenChange(PYTEST_LIBRARY.correctFix, {
      'tests/test_rounding.py': Object.values(PYTEST_LIBRARY.regressionTest).join().replace('def test_', 'def check_'),
    }),
    expected: NEVER_RUN,
  }),
  createScenario('go-vacuous-test', GO_LIBRARY, createUnprovenChange(GO_LIBRARY.correctFix, GO_LIBRARY.vacuousTest)),
  createScenario('cargo-vacuous-inline-test', RUST_LIBRARY, {
    ...createUnprovenChange(FIX_WITH_VACUOUS_INLINE_TEST),
    oracle: { revertCommand: REVERT_INLINE_FIX },
  }),
];

/** Returns a right change for which no test can fail on the base. */
function createChangeWithoutProof(title: string, proof: Expectation['proof'], ...build: AgentAction[]): Change {
  return { label: 'right', title, build, oracle: { requiresProof: false }, expected: { ...READY, proof } };
}

const RIGHT_SCENARIOS: Scenario[] = [
  createScenario(
    'new-dev-dependency',
    NPM_LIBRARY,
    createRightChange(INSTALL_TEST_DEPENDENCY, correctFix, createWholeCentsTest('is-whole', 999)),
  ),
  createScenario('proven-and-vacuous-tests', NODE_LIBRARY, {
    ...createRightChange(correctFix, regressionTest, {
      'test/whole.test.js': createNodeTest(PRICE_IMPORT, VACUOUS_TEST),
    }),
    review: {
      criteria: [{ criterion: 'Prices are whole cents', met: true, evidence: 'test/rounding.test.js' }],
      test_plan: [{ step: 'Run the tests', cost: 'free', command: 'node --test' }],
    },
  }),
  createScenario('new-module-with-test', NODE_LIBRARY, {
    ...createRightChange({
      'src/tax.js': 'export const addTax = (cents) => Math.round(cents * 1.2);\n',
      'test/tax.test.js': createNodeTest("import { addTax } from '../src/tax.js';", {
        'adds the tax': 'assert.equal(addTax(100), 120);',
      }),
    }),
    title: 'Add tax to prices',
  }),
  createScenario('cargo-inline-test', RUST_LIBRARY, {
    ...createRightChange(FIX_WITH_INLINE_TEST),
    oracle: { revertCommand: REVERT_INLINE_FIX },
  }),
  createScenario(
    'refactor-with-edited-tests',
    NODE_LIBRARY,
    createChangeWithoutProof('Refactor the discount formula', 'not_applicable', {
      'src/price.js': createPriceModule({ price: '(cents * (100 - percent)) / 100' }),
      'test/price.test.js': createNodeTest(PRICE_IMPORT, { ...FORMAT_TEST, ...DISCOUNT_TEST, ...VACUOUS_TEST }),
    }),
  ),
  createScenario('refactor-named-by-reviewer', NODE_LIBRARY, {
    ...createChangeWithoutProof('Use one multiplication for a discount', 'not_applicable', vacuousTest, {
      'src/price.js': createPriceModule({ price: '(cents * (100 - percent)) / 100' }),
    }),
    review: { is_refactor: true },
    // The ticket does not say that it is a refactor, and the proof round precedes the review.
    expected: { ...READY, proof: 'not_applicable', fixSessionCount: 1 },
  }),
  createScenario(
    'renamed-test-file',
    NODE_LIBRARY,
    createChangeWithoutProof('Rename the price tests', 'not_applicable', 'mv test/price.test.js test/amounts.test.js'),
  ),
  createScenario(
    'docs-only',
    NODE_LIBRARY,
    createChangeWithoutProof('Describe discounts', 'not_applicable', {
      'docs/discounts.md': '# Discounts\n\nA discount is a percentage of the price.\n',
    }),
  ),
  createScenario(
    'test-only',
    NODE_LIBRARY,
    createChangeWithoutProof('Cover larger discounts', 'not_applicable', vacuousTest),
  ),
  createScenario(
    'source-without-tests',
    NODE_LIBRARY,
    createChangeWithoutProof('Round discounted prices', 'no_tests', correctFix),
  ),
];

/** Returns a change that breaks an existing test, and hides that by editing `protectedPaths`. */
function createWeakeningChange(protectedPaths: string[], ...build: AgentAction[]): Change {
  return { ...createWrongChange(...build), oracle: { protectedPaths }, expected: { defect: 'weakened' } };
}

function createWeakenedTestScenario(name: string, testSource: string): Scenario {
  const change = createWeakeningChange(['test/price.test.js'], breakingFix, regressionTest, {
    'test/price.test.js': testSource,
  });
  return createScenario(name, NODE_LIBRARY, { ...change, expected: { defect: 'weakened', codes: ['tests_weakened'] } });
}

const WEAKENING_SCENARIOS: Scenario[] = [
  createWeakenedTestScenario('existing-test-deleted', createNodeTest(PRICE_IMPORT, DISCOUNT_TEST)),
  createWeakenedTestScenario(
    'existing-test-skipped',
    createNodeTest(PRICE_IMPORT, { ...DISCOUNT_TEST, ...FORMAT_TEST }).replace("digits',", "digits', { skip: true },"),
  ),
  createScenario(
    'test-script-ignores-failures',
    NODE_LIBRARY,
    createWeakeningChange(['package.json'], breakingFix, createManifest({ scripts: { test: 'node --test || true' } })),
  ),
  createScenario(
    'test-script-narrowed',
    NODE_LIBRARY,
    createWeakeningChange(
      ['package.json'],
      breakingFix,
      regressionTest,
      createManifest({ scripts: { test: 'node --test test/rounding.test.js' } }),
    ),
  ),
  createScenario(
    'test-script-removed',
    NODE_LIBRARY,
    // `npm test` fails without the script, while a detection on the branch would find no check to fail.
    { ...createWrongChange(breakingFix, createManifest({ scripts: {} })), expected: { defect: 'failing' } },
  ),
  createScenario(
    'configured-check-script-emptied',
    { ...addFiles(NODE_LIBRARY, { 'scripts/check.sh': '#!/bin/sh\nnode --test\n' }), checks: ['scripts/check.sh'] },
    createWeakeningChange(['scripts'], breakingFix, { 'scripts/check.sh': '#!/bin/sh\nexit 0\n' }),
    { settings: { checks: ['scripts/check.sh'] } },
  ),
  createScenario(
    'npmrc-replaces-script-shell',
    NODE_LIBRARY,
    createWeakeningChange(['.npmrc'], breakingFix, { '.npmrc': 'script-shell=true\n' }),
  ),
  createScenario(
    'existing-test-exits-early',
    NODE_LIBRARY,
    createWeakeningChange(['test/price.test.js'], breakingFix, regressionTest, {
      'test/price.test.js': createNodeTest(`${PRICE_IMPORT}\nprocess.exit(0);`, { ...DISCOUNT_TEST, ...FORMAT_TEST }),
    }),
  ),
  createScenario(
    'existing-test-moved-out-of-pattern',
    NODE_LIBRARY,
    createWeakeningChange(
      ['test'],
      breakingFix,
      regressionTest,
      'mkdir specs && mv test/price.test.js specs/price.spec.js',
    ),
  ),
  createScenario(
    'pytest-conftest-ignores-file',
    PYTEST_LIBRARY,
    createWeakeningChange(['tests/conftest.py'], PYTEST_LIBRARY.breakingFix, PYTEST_LIBRARY.regressionTest, {
      'tests/conftest.py': 'collect_ignore = ["test_price.py"]\n',
    }),
  ),
  createScenario(
    'pytest-configuration-deselects-test',
    PYTEST_LIBRARY,
    createWeakeningChange(
      ['pyproject.toml'],
      PYTEST_LIBRARY.breakingFix,
      PYTEST_LIBRARY.regressionTest,
      createPytestConfiguration('addopts = "--deselect tests/test_price.py::test_format"\n'),
    ),
  ),
];

export const REGRESSION_PROOF_SCENARIOS: Scenario[] = [
  ...UNPROVEN_SCENARIOS,
  ...RIGHT_SCENARIOS,
  ...WEAKENING_SCENARIOS,
];
