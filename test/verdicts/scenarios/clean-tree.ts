import { CHECK_FAILED } from '../expectations.js';
import {
  CURRENCY_TEST,
  createSchema,
  GENERATED_CODE_PROJECT,
  GENERATED_CODE_WITHOUT_DEPENDENCIES,
  PLUGIN_PROJECT,
} from '../projects/generated-code.js';
import {
  createFixWithImport,
  createNodeTest,
  createPriceModule,
  getTarballPath,
  NODE_LIBRARY,
  NPM_LIBRARY,
  PNPM_LIBRARY,
  PRICE_IMPORT,
  ROUND_CENTS_MODULE,
} from '../projects/javascript.js';
import { FIX_WITH_WHEEL, PIP_LIBRARY, UNITTEST_REGRESSION_TEST, UV_PROJECT, WHEEL_PATH } from '../projects/python.js';
import { addFiles, type Change, type Files, type Scenario } from '../scenario.js';
import { createRightChange, createScenario, createWrongChange } from '../scenario-builders.js';
import { createPullWithGitConfiguration, pullAndOpenDraft, pullInSequence } from '../user-actions.js';

// Results that must not depend on an agent's worktree, on an earlier check or on the user's clone.

const { correctFix, breakingFix, regressionTest } = NODE_LIBRARY;
const ROUND_CENTS_TARBALL = getTarballPath('round-cents');
const FIX_WITH_PACKAGE = [createFixWithImport('round-cents'), regressionTest];
const UNSAVED_INSTALLATION = [`npm install --no-save --no-audit ${ROUND_CENTS_TARBALL}`, ...FIX_WITH_PACKAGE];
const FIX_WITH_LOCAL_MODULE = [
  { 'src/round.local.js': ROUND_CENTS_MODULE },
  createFixWithImport('./round.local.js'),
  regressionTest,
  'npm test',
];
const FS_IMPORT = "import fs from 'node:fs';";

const DEPENDENCY_SCENARIOS: Scenario[] = [
  createScenario('unsaved-dependency', NPM_LIBRARY, createWrongChange(...UNSAVED_INSTALLATION)),
  createScenario('unsaved-dependency-repaired', NPM_LIBRARY, {
    ...createWrongChange(...UNSAVED_INSTALLATION),
    fix: [`npm install --no-audit ${ROUND_CENTS_TARBALL}`],
    expected: { defect: null, repairedDefect: 'failing', proof: 'proven', fixSessionCount: 1 },
  }),
  createScenario(
    'new-dependency',
    NPM_LIBRARY,
    createRightChange(`npm install --no-audit ${ROUND_CENTS_TARBALL}`, ...FIX_WITH_PACKAGE),
  ),
  createScenario(
    'stale-lockfile',
    NPM_LIBRARY,
    createWrongChange(
      `npm install --no-audit ${ROUND_CENTS_TARBALL} && git checkout package-lock.json`,
      ...FIX_WITH_PACKAGE,
      'npm test',
    ),
  ),
  createScenario(
    'removed-dependency-still-imported',
    NPM_LIBRARY,
    createWrongChange('npm uninstall --package-lock-only clamp-number', correctFix, regressionTest, 'npm test'),
  ),
  createScenario(
    'edited-node-modules',
    NPM_LIBRARY,
    createWrongChange(
      `echo '${ROUND_CENTS_MODULE}' >> node_modules/clamp-number/index.js`,
      createFixWithImport('clamp-number'),
      regressionTest,
      'npm test',
    ),
  ),
  createScenario(
    'agent-corrupts-node-modules',
    NPM_LIBRARY,
    createRightChange(correctFix, regressionTest, 'echo "throw 1;" > node_modules/clamp-number/index.js'),
  ),
  createScenario(
    'pnpm-edited-store-file',
    PNPM_LIBRARY,
    createWrongChange(
      `echo '${ROUND_CENTS_MODULE}' >> node_modules/clamp-number/index.js`,
      createFixWithImport('clamp-number'),
      regressionTest,
      'node --test',
    ),
  ),
  createScenario(
    'pnpm-new-dependency',
    PNPM_LIBRARY,
    createRightChange(`pnpm add ${ROUND_CENTS_TARBALL}`, ...FIX_WITH_PACKAGE),
  ),
  createScenario(
    'pip-unsaved-dependency',
    PIP_LIBRARY,
    createWrongChange(
      `.venv/bin/python -m pip install ${WHEEL_PATH}`,
      FIX_WITH_WHEEL,
      PIP_LIBRARY.regressionTest,
      '.venv/bin/python -m pytest',
    ),
  ),
  createScenario(
    'pip-new-dependency',
    PIP_LIBRARY,
    createRightChange(`echo ${WHEEL_PATH} >> requirements.txt`, FIX_WITH_WHEEL, PIP_LIBRARY.regressionTest),
  ),
  createScenario(
    'uv-unsaved-dependency',
    UV_PROJECT,
    createWrongChange(`uv pip install ${WHEEL_PATH}`, FIX_WITH_WHEEL, UNITTEST_REGRESSION_TEST, ...UV_PROJECT.checks),
  ),
  createScenario(
    'uv-new-dependency',
    UV_PROJECT,
    createRightChange(`uv add ${WHEEL_PATH}`, FIX_WITH_WHEEL, UNITTEST_REGRESSION_TEST),
  ),
];

const ADD_CURRENCY: Change = {
  ...createRightChange(createSchema('id', 'total', 'currency'), CURRENCY_TEST),
  title: 'Add a currency to orders',
};

const GENERATED_CODE_SCENARIOS: Scenario[] = [
  createScenario('stale-generated-code', GENERATED_CODE_PROJECT, {
    ...createWrongChange(createSchema('id', 'amount')),
    title: 'Rename the total of an order to amount',
  }),
  createScenario('edited-generated-code', GENERATED_CODE_PROJECT, {
    ...createWrongChange(
      { 'generated/order.js': "export const FIELDS = ['id', 'total', 'currency'];\n" },
      CURRENCY_TEST,
      'npm test',
    ),
    title: ADD_CURRENCY.title,
  }),
  createScenario('new-file-in-generator-input-directory', PLUGIN_PROJECT, {
    ...createWrongChange({ 'plugins/Gift Cards.js': 'export {};\n' }),
    title: 'Add a plugin for gift cards',
  }),
  createScenario('regenerated-code', GENERATED_CODE_PROJECT, ADD_CURRENCY),
  createScenario('regenerated-code-without-dependencies', GENERATED_CODE_WITHOUT_DEPENDENCIES, ADD_CURRENCY),
];

function createRateTest(rate: number): Files {
  const body = `assert.equal(Number(fs.readFileSync('rate.txt', 'utf8')), ${rate});`;
  return { 'test/rate.test.js': createNodeTest(FS_IMPORT, { 'reads the tax rate': body }) };
}

/** Returns a scenario whose base needs the ignored file rate.txt, which `copyFiles` provides. */
function createCopiedFileScenario(name: string, change: Change): Scenario {
  const project = {
    ...addFiles(NODE_LIBRARY, { '.gitignore': 'rate.txt\n', ...createRateTest(20) }),
    setup: ['echo 20 > rate.txt'],
  };
  return createScenario(name, project, change, {
    settings: { copyFiles: ['rate.txt'] },
    run({ testEnv, pull }) {
      testEnv.write('rate.txt', '20\n');
      return pull();
    },
  });
}

const UNCOMMITTED_FILE_SCENARIOS: Scenario[] = [
  createScenario(
    'ignored-source-file',
    addFiles(NODE_LIBRARY, { '.gitignore': '*.local.js\n' }),
    { ...createWrongChange(...FIX_WITH_LOCAL_MODULE), expected: { ...CHECK_FAILED, isPublished: true } },
    { run: pullAndOpenDraft },
  ),
  createScenario('excluded-source-file', NODE_LIBRARY, createWrongChange(...FIX_WITH_LOCAL_MODULE), {
    run({ testEnv, pull }) {
      testEnv.write('.git/info/exclude', '*.local.js\n');
      return pull();
    },
  }),
  createScenario(
    'empty-directory',
    NODE_LIBRARY,
    createWrongChange(
      correctFix,
      regressionTest,
      {
        'test/export.test.js': createNodeTest(FS_IMPORT, {
          'has an export directory': "assert.deepEqual(fs.readdirSync('exports'), []);",
        }),
      },
      'mkdir exports && npm test',
    ),
  ),
  createCopiedFileScenario('copied-file', createRightChange(correctFix, regressionTest)),
  createCopiedFileScenario(
    'edited-copied-file',
    createWrongChange(correctFix, regressionTest, createRateTest(21), 'echo 21 > rate.txt && npm test'),
  ),
];

/** Returns a right change whose test also executes `statement`. */
function createChangeWithSideEffect(statement: string): Change {
  const imports = `${FS_IMPORT}\nimport { limitQuantity } from '../src/quantity.js';`;
  const quantityTest = createNodeTest(imports, {
    'limits the quantity': `assert.equal(limitQuantity(500), 99);\n  ${statement}`,
  });
  return createRightChange(correctFix, regressionTest, { 'test/quantity.test.js': quantityTest });
}

const LEFTOVER_SCENARIOS: Scenario[] = [
  createScenario(
    'passes-on-own-leftovers',
    NODE_LIBRARY,
    createWrongChange(correctFix, regressionTest, {
      'test/cache.test.js': createNodeTest(FS_IMPORT, {
        'reads the price cache': `const hasCache = fs.existsSync('.cache/prices.json');
  fs.mkdirSync('.cache', { recursive: true });
  fs.writeFileSync('.cache/prices.json', '{}');
  assert.ok(hasCache);`,
      }),
    }),
  ),
  {
    name: 'earlier-check-provides-module',
    project: NPM_LIBRARY,
    changes: [
      createChangeWithSideEffect(
        `fs.appendFileSync('node_modules/clamp-number/index.js', ${JSON.stringify(ROUND_CENTS_MODULE)});`,
      ),
      createWrongChange(createFixWithImport('clamp-number'), regressionTest),
    ],
    run: pullInSequence,
  },
  {
    name: 'earlier-check-corrupts-module',
    project: NPM_LIBRARY,
    changes: [
      createChangeWithSideEffect("fs.writeFileSync('node_modules/clamp-number/index.js', 'throw 1;');"),
      createRightChange(correctFix, regressionTest),
    ],
    run: pullInSequence,
  },
];

/** Only a test outside the sparse checkout covers the format function. */
const LIBRARY_WITH_INTEGRATION_TEST = addFiles(NODE_LIBRARY, {
  'test/price.test.js': createNodeTest(PRICE_IMPORT, { subtracts: 'assert.equal(applyDiscount(1000, 10), 900);' }),
  'integration/format.test.js': createNodeTest(PRICE_IMPORT, { formats: "assert.equal(formatCents(1250), '$12.50');" }),
});
const SPARSE_CHECKOUT = { run: createPullWithGitConfiguration(['sparse-checkout', 'set', 'src', 'test']) };
const AUTOCRLF = { run: createPullWithGitConfiguration(['config', 'core.autocrlf', 'true']) };

function createFixtureTest(text: string): Files {
  return {
    'test/fixtures/prices.csv': text,
    'test/fixture.test.js': createNodeTest(FS_IMPORT, {
      'keeps line endings': `assert.equal(fs.readFileSync('test/fixtures/prices.csv', 'utf8'), ${JSON.stringify(text)});`,
    }),
  };
}

const CLONE_CONFIGURATION_SCENARIOS: Scenario[] = [
  createScenario(
    'sparse-checkout-omits-test',
    LIBRARY_WITH_INTEGRATION_TEST,
    createWrongChange(breakingFix, regressionTest),
    SPARSE_CHECKOUT,
  ),
  createScenario(
    'sparse-checkout-omits-source',
    addFiles(NODE_LIBRARY, {
      'data/currency.js': "export const SYMBOL = '$';\n",
      'src/price.js': createPriceModule({ header: "export { SYMBOL } from '../data/currency.js';" }),
    }),
    createRightChange(
      { 'src/price.js': `export { SYMBOL } from '../data/currency.js';\n\n${correctFix['src/price.js']}` },
      regressionTest,
    ),
    SPARSE_CHECKOUT,
  ),
  createScenario(
    'autocrlf-test-needs-crlf',
    NODE_LIBRARY,
    createWrongChange(correctFix, regressionTest, createFixtureTest('tea,250\r\n'), 'npm test'),
    AUTOCRLF,
  ),
  createScenario(
    'autocrlf-test-needs-lf',
    addFiles(NODE_LIBRARY, createFixtureTest('tea,250\n')),
    createRightChange(correctFix, regressionTest),
    AUTOCRLF,
  ),
];

export const CLEAN_TREE_SCENARIOS: Scenario[] = [
  ...DEPENDENCY_SCENARIOS,
  ...GENERATED_CODE_SCENARIOS,
  ...UNCOMMITTED_FILE_SCENARIOS,
  ...LEFTOVER_SCENARIOS,
  ...CLONE_CONFIGURATION_SCENARIOS,
];
