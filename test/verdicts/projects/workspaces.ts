import type { Files, Project } from '../scenario.js';
import {
  createNodeTest,
  createPriceModule,
  DISCOUNT_TEST,
  formatJson,
  GENERATE_LOCKFILE,
  NODE_LIBRARY,
  PRICE_IMPORT,
} from './javascript.js';

/** Moves `files` of the price library into its workspace package. */
export function moveToPricePackage(files: Files): Files {
  return Object.fromEntries(Object.entries(files).map(([path, text]) => [`packages/price/${path}`, text]));
}

/** Two packages and no root script. Only the tests of `receipt` cover the format function of `price`. */
function createWorkspaceFiles(rootFields: object, priceVersionRange: string): Files {
  const packageFields = { version: '1.0.0', type: 'module', scripts: { test: 'node --test' } };
  return {
    '.gitignore': String(NODE_LIBRARY.files['.gitignore']),
    'package.json': formatJson({ name: 'shop', private: true, ...rootFields }),
    ...moveToPricePackage({
      'package.json': formatJson({ name: '@shop/price', main: 'src/price.js', ...packageFields }),
      'src/price.js': createPriceModule({}),
      'test/price.test.js': createNodeTest(PRICE_IMPORT, DISCOUNT_TEST),
    }),
    'packages/receipt/package.json': formatJson({
      name: '@shop/receipt',
      ...packageFields,
      dependencies: { '@shop/price': priceVersionRange },
    }),
    'packages/receipt/src/receipt.js':
      "import { formatCents } from '@shop/price';\n\nexport const formatTotal = (cents) => 'Total: ' + formatCents(cents);\n",
    'packages/receipt/test/receipt.test.js': createNodeTest("import { formatTotal } from '../src/receipt.js';", {
      'prints the total': "assert.equal(formatTotal(1250), 'Total: $12.50');",
    }),
  };
}

const sourcePaths = ['packages/price/src'];

export const WORKSPACES: Record<string, Project> = {
  npm: {
    tools: ['npm'],
    files: createWorkspaceFiles({ workspaces: ['packages/*'] }, '1.0.0'),
    generate: [GENERATE_LOCKFILE],
    setup: ['npm ci --no-audit'],
    checks: ['npm test --workspaces'],
    sourcePaths,
  },
  pnpm: {
    tools: ['pnpm'],
    files: { ...createWorkspaceFiles({}, 'workspace:*'), 'pnpm-workspace.yaml': 'packages:\n  - packages/*\n' },
    generate: ['pnpm install --lockfile-only'],
    setup: ['pnpm install --frozen-lockfile'],
    checks: ['pnpm --recursive test'],
    sourcePaths,
  },
  yarn: {
    tools: ['yarn'],
    files: createWorkspaceFiles({ workspaces: ['packages/*'] }, '1.0.0'),
    generate: ['yarn install', 'rm -rf node_modules'],
    setup: ['yarn install --frozen-lockfile'],
    checks: ['yarn workspace @shop/price test', 'yarn workspace @shop/receipt test'],
    sourcePaths,
  },
};
