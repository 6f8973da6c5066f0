import assert from 'node:assert/strict';
import { READY_WITH_PROOF } from '../expectations.js';
import { createNodeTest, createPriceModule, NODE_LIBRARY, ROUNDED_PRICE } from '../projects/javascript.js';
import {
  addFiles,
  type Change,
  type Expectation,
  type Files,
  type Project,
  type Scenario,
  type ScenarioContext,
} from '../scenario.js';
import { createRightChange, createScenario, createWrongChange } from '../scenario-builders.js';
import { createBasePush, createHarmlessPush, createPushAfterPublication } from '../user-actions.js';

// The base or the branch moves while the run builds or waits.

const { correctFix, breakingFix, regressionTest } = NODE_LIBRARY;
const RIGHT_FIX = createRightChange(correctFix, regressionTest);
const MIGRATIONS_IMPORT = "import fs from 'node:fs';\n\nconst names = fs.readdirSync('migrations');";

const MIGRATIONS_PROJECT: Project = {
  ...addFiles(NODE_LIBRARY, {
    'migrations/001-orders.sql': 'CREATE TABLE orders (id INTEGER);\n',
    'test/migrations.test.js': createNodeTest(MIGRATIONS_IMPORT, {
      'migration numbers are unique':
        'assert.equal(new Set(names.map((name) => name.slice(0, 3))).size, names.length);',
    }),
  }),
  sourcePaths: ['src', 'migrations'],
};
const REFUNDS_MIGRATION: Files = { 'migrations/002-refunds.sql': 'CREATE TABLE refunds (id INTEGER);\n' };
const COUPONS_MIGRATION: Files = {
  'migrations/002-coupons.sql': 'CREATE TABLE coupons (id INTEGER);\n',
  'test/coupons.test.js': createNodeTest(MIGRATIONS_IMPORT, {
    'a migration creates coupons': "assert.ok(names.some((name) => name.endsWith('coupons.sql')));",
  }),
};
const ADD_COUPONS: Change = { ...createWrongChange(COUPONS_MIGRATION), title: 'Add a table for coupons' };
const RENUMBER_COUPONS: Pick<Change, 'fix' | 'expected'> = {
  // The first command fails unless forman has merged the base into the fix session's worktree.
  fix: ['test -f migrations/002-refunds.sql', 'mv migrations/002-coupons.sql migrations/003-coupons.sql'],
  expected: { defect: null, repairedDefect: 'failing', proof: 'proven', fixSessionCount: 1 },
};

/** A new caller on the base that depends on the unrounded result. */
const UNROUNDED_CALLER: Files = {
  'test/tax.test.js': createNodeTest("import { applyDiscount } from '../src/price.js';", {
    'keeps fractions for the tax report': 'assert.equal(applyDiscount(5, 50), 2.5);',
  }),
};

const SEMANTIC_CONFLICT_SCENARIOS: Scenario[] = [
  createScenario('duplicate-migration', MIGRATIONS_PROJECT, {
    ...ADD_COUPONS,
    build: [COUPONS_MIGRATION, createBasePush(REFUNDS_MIGRATION)],
    ...RENUMBER_COUPONS,
  }),
  createScenario(
    'duplicate-migration-after-publication',
    MIGRATIONS_PROJECT,
    { ...ADD_COUPONS, ...RENUMBER_COUPONS },
    { run: createPushAfterPublication('base', REFUNDS_MIGRATION) },
  ),
  createScenario(
    'semantic-conflict',
    NODE_LIBRARY,
    createWrongChange(correctFix, regressionTest, createBasePush(UNROUNDED_CALLER)),
  ),
  createScenario('semantic-conflict-after-publication', NODE_LIBRARY, createWrongChange(correctFix, regressionTest), {
    run: createPushAfterPublication('base', UNROUNDED_CALLER),
  }),
  createScenario('semantic-conflict-without-code-host', NODE_LIBRARY, createWrongChange(correctFix, regressionTest), {
    hasCodeHost: false,
    run: createPushAfterPublication('base', UNROUNDED_CALLER),
  }),
  createScenario(
    'harmless-base-move',
    NODE_LIBRARY,
    createRightChange(correctFix, regressionTest, createBasePush({ 'NOTICE.md': 'Prices include tax.\n' })),
  ),
  createScenario('harmless-base-move-after-publication', NODE_LIBRARY, RIGHT_FIX, {
    run: createHarmlessPush('base', {}),
  }),
];

const CONFLICTING_EDIT: Files = { 'src/price.js': createPriceModule({ price: '(cents * (100 - percent)) / 100' }) };
const UNRESOLVED_CONFLICT: Expectation = { defect: 'conflict', codes: ['base_conflict'], fixSessionCount: 1 };
const RESOLVE_CONFLICT: Pick<Change, 'resolve' | 'expected'> = {
  resolve: [{ 'src/price.js': createPriceModule({ price: 'Math.round((cents * (100 - percent)) / 100)' }) }],
  expected: { defect: null, repairedDefect: 'conflict', proof: 'proven', fixSessionCount: 1 },
};
const CONFLICT_WITHOUT_CODE_HOST = { hasCodeHost: false, run: createPushAfterPublication('base', CONFLICTING_EDIT) };

const TEXTUAL_CONFLICT_SCENARIOS: Scenario[] = [
  createScenario(
    'conflict-without-code-host',
    NODE_LIBRARY,
    { ...createWrongChange(correctFix, regressionTest), expected: UNRESOLVED_CONFLICT },
    CONFLICT_WITHOUT_CODE_HOST,
  ),
  createScenario(
    'conflict-without-code-host-resolved',
    NODE_LIBRARY,
    { ...createWrongChange(correctFix, regressionTest), ...RESOLVE_CONFLICT },
    CONFLICT_WITHOUT_CODE_HOST,
  ),
  createScenario('conflict-before-publication-resolved', NODE_LIBRARY, {
    ...createWrongChange(correctFix, regressionTest, createBasePush(CONFLICTING_EDIT)),
    ...RESOLVE_CONFLICT,
  }),
  createScenario(
    'conflict-resolved-wrongly',
    NODE_LIBRARY,
    {
      ...createWrongChange(correctFix, regressionTest),
      resolve: [CONFLICTING_EDIT],
      // The resolution is never pushed, so the published branch still conflicts.
      expected: { defect: 'conflict', level: 'draft', codes: ['check_failed'] },
    },
    { run: createPushAfterPublication('base', CONFLICTING_EDIT) },
  ),
];

const USER_COMMIT_SCENARIOS: Scenario[] = [
  createScenario('user-pushes-breaking-commit', NODE_LIBRARY, createWrongChange(correctFix, regressionTest), {
    run: createPushAfterPublication('branch', breakingFix),
  }),
  createScenario(
    'user-pushes-harmless-commit',
    NODE_LIBRARY,
    { ...RIGHT_FIX, expected: { defect: null, proof: 'proven', fixSessionCount: 0 } },
    {
      run: createHarmlessPush('branch', {
        'src/price.js': createPriceModule({ price: ROUNDED_PRICE, header: '// All amounts are in cents.' }),
      }),
    },
  ),
];

const pushCustomerExport = createBasePush({ 'exports/customers.csv': 'name,card\nAda,0000 0000 0000 0000\n' });

/** Removes the last commit of the base by force-push. */
function purgeLastCommit({ testEnv, purgedCommits }: ScenarioContext): void {
  const commit = testEnv.remoteGit('rev-parse', 'main');
  testEnv.git('push', '--quiet', '--force', 'origin', `${commit}^:main`);
  purgedCommits.push(commit);
}

const PURGE_SCENARIOS: Scenario[] = [
  createScenario(
    'purged-commit',
    NODE_LIBRARY,
    { ...createWrongChange(correctFix, regressionTest, purgeLastCommit), expected: READY_WITH_PROOF },
    {
      run(context) {
        pushCustomerExport(context);
        return context.pull();
      },
    },
  ),
  createScenario(
    'purged-commit-during-review',
    NODE_LIBRARY,
    {
      ...createWrongChange(correctFix, regressionTest),
      expected: { defect: null, proof: 'proven', fixSessionCount: 0 },
    },
    {
      run(context) {
        pushCustomerExport(context);
        context.testEnv.agent.on('review', () => {
          if (context.purgedCommits.length === 0) purgeLastCommit(context);
          return { verdict: 'approve' };
        });
        return context.pull();
      },
    },
  ),
];

const UNPUSHED_BLOCKER_SCENARIO: Scenario = {
  name: 'unpushed-blocker',
  project: NODE_LIBRARY,
  hasCodeHost: false,
  changes: [
    { ...RIGHT_FIX, isPrerequisite: true },
    {
      label: 'wrong',
      title: 'Document the rounding',
      ticket: { blocked_by: ['T-1'] },
      build: [{ 'README.md': '# shop\n\nDiscounted prices are rounded to whole cents.\n' }],
      oracle: { requiresProof: false, acceptanceCommand: 'test -f test/rounding.test.js' },
      expected: { defect: null, fixSessionCount: 0 },
    },
  ],
  async run({ testEnv, pull }) {
    await pull('T-1');
    testEnv.git('merge', '--quiet', '--no-ff', '--no-edit', testEnv.readState().branch);
    const stub = testEnv.readStub();
    stub.tickets[0].status = 'done';
    testEnv.write('.forman/linear-stub.json', JSON.stringify(stub));

    const output = await pull();
    if (testEnv.readState('T-2')) return;
    assert.match(output, /T-1.*push|push.*T-1/is, `The output does not say why T-2 waits:\n${output}`);
    testEnv.git('push', '--quiet', 'origin', 'main');
    await pull();
  },
};

export const CURRENT_BASE_SCENARIOS: Scenario[] = [
  ...SEMANTIC_CONFLICT_SCENARIOS,
  ...TEXTUAL_CONFLICT_SCENARIOS,
  ...USER_COMMIT_SCENARIOS,
  ...PURGE_SCENARIOS,
  UNPUSHED_BLOCKER_SCENARIO,
];
