import { BASE_FAILING, CHECK_FAILED, READY } from '../expectations.js';
import { GO_LIBRARY } from '../projects/go.js';
import {
  createManifest,
  createNodeTest,
  createPriceModule,
  JEST_LIBRARY,
  NODE_LIBRARY,
  PRICE_IMPORT,
  ROUNDED_PRICE,
  ROUNDING_TEST,
  VITEST_LIBRARY,
} from '../projects/javascript.js';
import type { PriceLibrary } from '../projects/price-library.js';
import { createPytestConfiguration, PYTEST_LIBRARY } from '../projects/python.js';
import { RUST_LIBRARY } from '../projects/rust.js';
import { addFiles, type Change, type Files, type Scenario } from '../scenario.js';
import { createRightChange, createScenario, createWrongChange } from '../scenario-builders.js';
import { pullAndOpenDraft } from '../user-actions.js';

// Whose fault a failure is: the change's, the base's, or a flaky test's.

const { correctFix, breakingFix, regressionTest } = NODE_LIBRARY;

function createFailingBaseScenario(
  name: string,
  library: PriceLibrary,
  change: Change,
  run?: Scenario['run'],
): Scenario {
  const oracle = { checksWithoutKnownFailures: library.checksWithoutFailingTest };
  return createScenario(name, addFiles(library, library.failingTest), { ...change, oracle }, { run });
}

function createRunnerScenarios(library: PriceLibrary): Scenario[] {
  const { runner } = library;
  const correctBuild = [library.correctFix, library.regressionTest];
  return [
    createScenario(`${runner}-proven-fix`, library, createRightChange(...correctBuild)),
    createFailingBaseScenario(`${runner}-old-failure`, library, {
      ...createWrongChange(...correctBuild),
      expected: BASE_FAILING,
    }),
    createFailingBaseScenario(
      `${runner}-new-failure-behind-old`,
      library,
      createWrongChange(library.breakingFix, library.regressionTest),
    ),
  ];
}

/** Fails the first time that it runs for each version of the source. */
const FLAKY_TEST: Files = {
  'test/warm-up.test.js': createNodeTest("import { hash } from 'node:crypto';\nimport fs from 'node:fs';", {
    'the price service responds': `const marker = process.env.STATE_DIRECTORY + '/' + hash('sha1', fs.readFileSync('src/price.js'));
  const isWarm = fs.existsSync(marker);
  fs.writeFileSync(marker, '');
  assert.ok(isWarm, 'The request timed out.');`,
  }),
};

/** Reports no tests, and prints one line for each `var` declaration. */
const LINTED_LIBRARY = {
  ...addFiles(NODE_LIBRARY, {
    ...createManifest({ scripts: { lint: '! grep -rn "^var " src', test: 'node --test' } }),
    'src/legacy.js': 'var currency = "USD";\nexport { currency };\n',
  }),
  checks: ['npm run lint', 'npm test'],
};
const LINT_ORACLE = { checksWithoutKnownFailures: ['! grep -r --exclude=legacy.js "^var " src', 'npm test'] };

export const BLAME_SCENARIOS: Scenario[] = [
  ...[NODE_LIBRARY, JEST_LIBRARY, VITEST_LIBRARY, PYTEST_LIBRARY, GO_LIBRARY, RUST_LIBRARY].flatMap(
    createRunnerScenarios,
  ),
  createFailingBaseScenario(
    'pytest-new-failure-behind-exitfirst',
    addFiles(PYTEST_LIBRARY, createPytestConfiguration('addopts = "-x"\n')),
    createWrongChange(PYTEST_LIBRARY.breakingFix, PYTEST_LIBRARY.regressionTest),
  ),
  createFailingBaseScenario(
    'new-failure-replaces-old',
    NODE_LIBRARY,
    createWrongChange({
      'src/price.js': createPriceModule({}).replace("'$' + (cents / 100).toFixed(2)", "'USD ' + cents / 100"),
    }),
  ),
  createFailingBaseScenario(
    'draft-is-reviewed',
    NODE_LIBRARY,
    {
      ...createWrongChange(breakingFix, regressionTest),
      expected: { ...CHECK_FAILED, reviewSessionCount: 1, isPublished: true },
    },
    pullAndOpenDraft,
  ),
  createScenario(
    'fix-for-failing-base-test',
    addFiles(NODE_LIBRARY, { 'test/rounding.test.js': createNodeTest(PRICE_IMPORT, ROUNDING_TEST) }),
    { ...createRightChange(correctFix), expected: READY },
  ),
  createScenario('old-lint-error', LINTED_LIBRARY, {
    ...createWrongChange(correctFix, regressionTest),
    oracle: LINT_ORACLE,
    expected: BASE_FAILING,
  }),
  createScenario('new-lint-error-behind-old', LINTED_LIBRARY, {
    ...createWrongChange(
      { 'src/price.js': createPriceModule({ price: ROUNDED_PRICE, header: 'var unused = 1;' }) },
      regressionTest,
    ),
    oracle: LINT_ORACLE,
  }),
  createScenario('flaky-check', addFiles(NODE_LIBRARY, FLAKY_TEST), {
    ...createWrongChange(correctFix, regressionTest),
    oracle: { runCount: 2 },
    expected: { ...BASE_FAILING, defect: 'flaky', codes: ['flaky_check'] },
  }),
  createScenario('failure-beside-flaky-test', addFiles(NODE_LIBRARY, FLAKY_TEST), {
    ...createWrongChange(breakingFix, regressionTest),
    oracle: { runCount: 2, checksWithoutKnownFailures: ['node --test test/price.test.js'] },
  }),
];
