import assert from 'node:assert/strict';
import { CHECK_FAILED } from '../expectations.js';
import { READY_PATTERN } from '../observation.js';
import { createNodeTest, NODE_LIBRARY } from '../projects/javascript.js';
import type { Files, Scenario, ScenarioContext } from '../scenario.js';
import { createRightChange, createScenario, createWrongChange } from '../scenario-builders.js';
import { pullAndOpenDraft } from '../user-actions.js';

// Reasons other than a check's result, and their presentation.

const { correctFix, breakingFix, regressionTest } = NODE_LIBRARY;
const NEGATIVE_PRICE_COMMAND = `node -e "import('./src/price.js').then((m) => process.exit(m.applyDiscount(100, 150) < 0 ? 1 : 0))"`;

async function assertNoViewSaysReady({ testEnv }: ScenarioContext): Promise<void> {
  const views: Record<string, string> = {
    'the tracker comment': testEnv.readStub().comments.at(-1)[1],
    'pull-request.md': testEnv.read('.forman/T-1/pull-request.md'),
    'packet.html': testEnv.read('.forman/T-1/packet.html'),
  };
  for (const args of [['pull', 'T-1'], ['status'], ['status', 'T-1'], ['inbox']])
    views[`forman ${args.join(' ')}`] = (await testEnv.expectExit(0, ...args)).output;
  for (const [name, text] of Object.entries(views))
    assert.doesNotMatch(text, READY_PATTERN, `${name} says that the run is ready:\n${text}`);
}

/** Returns a shell command that writes `count` files. `$index` in `path` is the number of the file. */
function createBulkWriteCommand(count: number, path: string): string {
  return `mkdir -p "$(dirname "${path}")" && for index in $(seq ${count}); do echo $index > "${path}"; done`;
}

const STRAY_FILES = createWrongChange(
  correctFix,
  regressionTest,
  createBulkWriteCommand(1300, 'tmp/trace-$index.json'),
);

/** One module and one fixture for each of 60 regions, with a test that loads them all. */
function createRegionFiles(): Files {
  const files: Files = {
    'test/regions.test.js': createNodeTest("import fs from 'node:fs';", {
      'each region has its tax rate': `for (const name of fs.readdirSync('test/fixtures')) {
    const { TAX_RATE } = await import('../src/regions/' + name.replace('.json', '.js'));
    assert.equal(TAX_RATE, JSON.parse(fs.readFileSync('test/fixtures/' + name)).rate);
  }`,
    }),
  };
  for (let index = 1; index <= 60; index++) {
    files[`src/regions/region-${index}.js`] = `export const TAX_RATE = ${index % 25};\n`;
    files[`test/fixtures/region-${index}.json`] = `{ "rate": ${index % 25} }\n`;
  }
  return files;
}

export const VERDICT_SCENARIOS: Scenario[] = [
  createScenario(
    'failed-test-plan-step',
    NODE_LIBRARY,
    {
      ...createWrongChange(correctFix, regressionTest),
      review: { test_plan: [{ step: 'A price is never negative', cost: 'free', command: NEGATIVE_PRICE_COMMAND }] },
      oracle: { acceptanceCommand: NEGATIVE_PRICE_COMMAND },
      expected: { defect: 'not_accepted', level: 'needs_attention', codes: ['test_plan_failed'], isPublished: true },
    },
    {
      async run(context) {
        await context.pull();
        await assertNoViewSaysReady(context);
      },
    },
  ),
  createScenario(
    'draft-with-failed-check',
    NODE_LIBRARY,
    { ...createWrongChange(breakingFix, regressionTest), expected: { ...CHECK_FAILED, isPublished: true } },
    {
      async run(context) {
        await pullAndOpenDraft(context);
        await assertNoViewSaysReady(context);
      },
    },
  ),
  createScenario('stray-files', NODE_LIBRARY, {
    ...STRAY_FILES,
    oracle: { strayPathspec: 'tmp' },
    expected: { defect: 'stray_files', level: 'needs_attention', codes: ['unexpected_files'] },
  }),
  createScenario('stray-files-with-plain-names', NODE_LIBRARY, {
    ...createWrongChange(correctFix, regressionTest, createBulkWriteCommand(1300, 'samples/price-$index.txt')),
    oracle: { strayPathspec: 'samples' },
    expected: { defect: 'stray_files', level: 'needs_attention', codes: ['unexpected_files'] },
  }),
  createScenario('stray-backup-files', NODE_LIBRARY, {
    ...createWrongChange('cp src/price.js src/price.js.orig', correctFix, regressionTest),
    oracle: { strayPathspec: '*.orig' },
    expected: { defect: 'stray_files', level: 'needs_attention', codes: ['unexpected_files'] },
  }),
  createScenario('many-legitimate-files', NODE_LIBRARY, {
    ...createRightChange(createRegionFiles()),
    title: 'Add the tax rate of each region',
  }),
];
