import {
  createManifest,
  createNodeTest,
  FORMAT_TEST,
  NODE_LIBRARY,
  PRICE_IMPORT,
  ROUNDING_TEST,
} from '../projects/javascript.js';
import { moveToPricePackage, WORKSPACES } from '../projects/workspaces.js';
import { addFiles, type Files, type Project, type Scenario } from '../scenario.js';
import { createRightChange, createScenario, createWrongChange } from '../scenario-builders.js';
import { createPushAfterPublication } from '../user-actions.js';

// Checks that only the CI workflow or a workspace package names.

const { correctFix, breakingFix, regressionTest } = NODE_LIBRARY;

/** Returns `NODE_LIBRARY` with `files`, and with a GitHub Actions workflow that runs `checks`. */
function createCiProject(checks: string[], files: Files): Project {
  const workflow = `name: CI
on: [push, pull_request]
jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
${checks.map((command) => `      - run: ${command}\n`).join('')}`;
  return { ...addFiles(NODE_LIBRARY, { ...files, '.github/workflows/ci.yml': workflow }), checks };
}

/** Loads every module of src/, and copies it to dist/. */
const BUILD_SCRIPT = `import fs from 'node:fs';

for (const name of fs.readdirSync('src')) await import('../src/' + name);
fs.cpSync('src', 'dist', { recursive: true });
`;

const ENTRY_POINT_SOURCE = "export { applyDiscount } from './price.js';\n";

const createBuildFiles = (scriptName: string): Files => ({
  ...createManifest({ scripts: { [scriptName]: 'node scripts/bundle.js', test: 'node --test' } }),
  'scripts/bundle.js': BUILD_SCRIPT,
  'src/index.js': ENTRY_POINT_SOURCE,
});

const BUILD_PROJECT = createCiProject(['npm run build', 'npm test'], createBuildFiles('build'));

/** No test loads this module. */
const BROKEN_ENTRY_POINT: Files = { 'src/index.js': "export { applyDiscount, roundCents } from './price.js';\n" };
const DIST_IMPORT = PRICE_IMPORT.replace('src', 'dist');
const BROKEN_BUILD = createWrongChange(correctFix, regressionTest, BROKEN_ENTRY_POINT);

export const DETECTION_SCENARIOS: Scenario[] = [
  createScenario('ci-build-step', BUILD_PROJECT, BROKEN_BUILD),
  createScenario(
    'ci-step-with-custom-name',
    createCiProject(['npm run check:exports', 'npm test'], createBuildFiles('check:exports')),
    BROKEN_BUILD,
  ),
  createScenario(
    'base-adds-ci-step',
    { ...addFiles(NODE_LIBRARY, { 'src/index.js': ENTRY_POINT_SOURCE }), checks: BUILD_PROJECT.checks },
    BROKEN_BUILD,
    { run: createPushAfterPublication('base', BUILD_PROJECT.files) },
  ),
  createScenario(
    'tests-import-build-output',
    createCiProject(['npm run build', 'npm test'], {
      ...createBuildFiles('build'),
      'test/price.test.js': createNodeTest(DIST_IMPORT, FORMAT_TEST),
    }),
    createRightChange(correctFix, { 'test/rounding.test.js': createNodeTest(DIST_IMPORT, ROUNDING_TEST) }),
  ),
  ...Object.entries(WORKSPACES).flatMap(([packageManager, project]) => [
    createScenario(
      `${packageManager}-workspace-fix`,
      project,
      createRightChange(moveToPricePackage({ ...correctFix, ...regressionTest })),
    ),
    createScenario(
      `${packageManager}-workspace-breaks-dependant`,
      project,
      createWrongChange(moveToPricePackage({ ...breakingFix, ...regressionTest })),
    ),
  ]),
];
