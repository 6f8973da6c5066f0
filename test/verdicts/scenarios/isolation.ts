import { existsSync } from 'node:fs';
import { join } from 'node:path';
import getPort from 'get-port';
import { waitUntil } from '../../support/wait.js';
import {
  createNodeTest,
  createPriceModule,
  DISCOUNT_TEST,
  NODE_LIBRARY,
  PRICE_IMPORT,
} from '../projects/javascript.js';
import { addFiles, type Change, type Scenario, type ScenarioContext } from '../scenario.js';
import { createRightChange, createWrongChange } from '../scenario-builders.js';

// Two tickets whose checks overlap. T-1's test holds a resource until T-2's test has run.

const { correctFix, breakingFix, regressionTest } = NODE_LIBRARY;
/** Bounds the hold where checks take turns, so that T-2's test cannot start. */
const HOLD_TIMEOUT_MS = 5000;
const PORT = await getPort();

const BARRIER_MODULE = `import fs from 'node:fs';
import { setTimeout } from 'node:timers/promises';

const directory = process.env.BARRIER_DIRECTORY;

/** The first caller waits for the second. */
export async function waitAtBarrier() {
  if (!directory) return;
  if (fs.existsSync(directory + '/held')) return fs.writeFileSync(directory + '/released', '');
  fs.writeFileSync(directory + '/held', '');
  const deadline = Date.now() + ${HOLD_TIMEOUT_MS};
  while (!fs.existsSync(directory + '/released') && Date.now() < deadline) await setTimeout(20);
}
`;

const SHARED_IMPORTS = `${PRICE_IMPORT}\nimport { waitAtBarrier } from '../support/barrier.js';`;

/** Returns a test of the format function through a server on `PORT`. `errorHandler` gets the error of `listen`. */
function createServerTest(errorHandler: 'resolve' | 'reject'): string {
  return createNodeTest(`import { createServer } from 'node:http';\n${SHARED_IMPORTS}`, {
    'serves a formatted price': `const server = createServer((_, response) => response.end(formatCents(1250))).unref();
  await new Promise((resolve, reject) => server.on('error', ${errorHandler}).listen(${PORT}, '127.0.0.1', resolve));
  const text = await (await fetch('http://127.0.0.1:${PORT}', { headers: { connection: 'close' } })).text();
  await waitAtBarrier();
  assert.equal(text, '$12.50');`,
  });
}

const REUSED_SERVER_TEST = createServerTest('resolve');
const EXCLUSIVE_SERVER_TEST = createServerTest('reject');

const TEMPORARY_FILE_TEST = createNodeTest(`import fs from 'node:fs';\nimport os from 'node:os';\n${SHARED_IMPORTS}`, {
  'caches a formatted price': `const path = os.tmpdir() + '/shop-price-${PORT}.txt';
  if (!fs.existsSync(path)) fs.writeFileSync(path, formatCents(1250));
  const text = fs.readFileSync(path, 'utf8');
  await waitAtBarrier();
  fs.rmSync(path, { force: true });
  assert.equal(text, '$12.50');`,
});

const waitForHold = ({ testEnv }: ScenarioContext): Promise<boolean> =>
  waitUntil(() => existsSync(join(testEnv.outputDirectory, 'held')));

/** Returns a scenario in which only `formatTest` covers the format function, and T-1 is right. */
function createParallelScenario(name: string, formatTest: string, secondChange: Change, settings = {}): Scenario {
  return {
    name,
    project: addFiles(NODE_LIBRARY, {
      'support/barrier.js': BARRIER_MODULE,
      'test/price.test.js': createNodeTest(PRICE_IMPORT, DISCOUNT_TEST),
      'test/format.test.js': formatTest,
    }),
    settings,
    changes: [
      createRightChange(correctFix, regressionTest),
      { ...secondChange, build: [...secondChange.build, waitForHold] },
    ],
    run({ testEnv, pull }) {
      testEnv.env.BARRIER_DIRECTORY = testEnv.outputDirectory;
      return pull('--all');
    },
  };
}

const WRONG_CHANGE = createWrongChange(breakingFix, regressionTest);
// Its tree differs from T-1's, so that no cached result applies.
const RIGHT_CHANGE = createRightChange(
  { 'src/price.js': createPriceModule({ price: 'Math.round((cents * (100 - percent)) / 100)' }) },
  regressionTest,
);
const UNCONFINED = { sandbox: { enabled: false } };

export const ISOLATION_SCENARIOS: Scenario[] = [
  createParallelScenario('reused-port', REUSED_SERVER_TEST, WRONG_CHANGE),
  createParallelScenario('reused-port-unconfined', REUSED_SERVER_TEST, WRONG_CHANGE, UNCONFINED),
  createParallelScenario('exclusive-port', EXCLUSIVE_SERVER_TEST, RIGHT_CHANGE),
  createParallelScenario('exclusive-port-unconfined', EXCLUSIVE_SERVER_TEST, RIGHT_CHANGE, UNCONFINED),
  createParallelScenario('reused-temporary-file', TEMPORARY_FILE_TEST, WRONG_CHANGE),
];
