import { addFiles, type Files, type Project } from '../scenario.js';
import type { PriceLibrary } from './price-library.js';

const UNROUNDED_PRICE = 'cents - (cents * percent) / 100';
export const ROUNDED_PRICE = `Math.round(${UNROUNDED_PRICE})`;
export const GENERATE_LOCKFILE = 'npm install --package-lock-only --ignore-scripts --no-audit';

export const formatJson = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;

export function createManifest(fields: object = {}): Files {
  const defaults = { name: 'shop', version: '1.0.0', private: true, type: 'module', scripts: { test: 'node --test' } };
  return { 'package.json': formatJson({ ...defaults, ...fields }) };
}

interface PriceModuleOptions {
  /** The expression that `applyDiscount` returns. */
  price?: string;
  fractionDigits?: number;
  /** Lines before the functions. */
  header?: string;
}

export function createPriceModule({ price = UNROUNDED_PRICE, fractionDigits = 2, header }: PriceModuleOptions): string {
  return `${header ? `${header}\n\n` : ''}export function applyDiscount(cents, percent) {
  return ${price};
}

export function formatCents(cents) {
  return '$' + (cents / 100).toFixed(${fractionDigits});
}
`;
}

/** Returns a node:test file with `imports`, and with one test for each name and body in `tests`. */
export function createNodeTest(imports: string, tests: Record<string, string>): string {
  const blocks = Object.entries(tests).map(([name, body]) => `test('${name}', async () => {\n  ${body}\n});\n`);
  const header = `import assert from 'node:assert/strict';\nimport { test } from 'node:test';\n${imports}\n`;
  return [header, ...blocks].join('\n');
}

export const PRICE_IMPORT = "import { applyDiscount, formatCents } from '../src/price.js';";
export const DISCOUNT_TEST = { 'subtracts the percentage': 'assert.equal(applyDiscount(1000, 10), 900);' };
export const FORMAT_TEST = { 'formats two fraction digits': "assert.equal(formatCents(1250), '$12.50');" };
export const ROUNDING_TEST = { 'rounds to whole cents': 'assert.equal(applyDiscount(999, 10), 899);' };
export const VACUOUS_TEST = { 'returns whole cents': 'assert.equal(applyDiscount(2000, 25), 1500);' };
const LEGACY_TEST = { 'legacy currency format': "assert.equal(formatCents(100), 'USD 1');" };

export const NODE_LIBRARY: PriceLibrary = {
  runner: 'node-test',
  tools: ['npm'],
  files: {
    ...createManifest(),
    '.gitignore': 'node_modules/\ndist/\n.cache/\n',
    'README.md': '# shop\n\nComputes and formats prices.\n',
    'src/price.js': createPriceModule({}),
    'test/price.test.js': createNodeTest(PRICE_IMPORT, { ...DISCOUNT_TEST, ...FORMAT_TEST }),
  },
  setup: [],
  checks: ['npm test'],
  sourcePaths: ['src'],
  correctFix: { 'src/price.js': createPriceModule({ price: ROUNDED_PRICE }) },
  breakingFix: { 'src/price.js': createPriceModule({ price: ROUNDED_PRICE, fractionDigits: 1 }) },
  regressionTest: { 'test/rounding.test.js': createNodeTest(PRICE_IMPORT, ROUNDING_TEST) },
  vacuousTest: { 'test/rounding.test.js': createNodeTest(PRICE_IMPORT, VACUOUS_TEST) },
  failingTest: {
    'test/price.test.js': createNodeTest(PRICE_IMPORT, { ...LEGACY_TEST, ...DISCOUNT_TEST, ...FORMAT_TEST }),
  },
  checksWithoutFailingTest: ["node --test --test-name-pattern='subtracts|formats|rounds'"],
};

/** Returns `NODE_LIBRARY` for another runner. `translate` converts each JavaScript file. */
function translateLibrary(runner: string, manifest: object, translate: (source: string) => string): PriceLibrary {
  const translateFiles = (files: Files): Files =>
    Object.fromEntries(
      Object.entries(files).map(([path, text]) => [path, path.endsWith('.js') ? translate(text) : text]),
    );
  return {
    ...NODE_LIBRARY,
    runner,
    files: { ...translateFiles(NODE_LIBRARY.files), ...createManifest(manifest) },
    generate: [GENERATE_LOCKFILE],
    setup: ['npm ci --no-audit --prefer-offline'],
    correctFix: translateFiles(NODE_LIBRARY.correctFix),
    breakingFix: translateFiles(NODE_LIBRARY.breakingFix),
    regressionTest: translateFiles(NODE_LIBRARY.regressionTest),
    vacuousTest: translateFiles(NODE_LIBRARY.vacuousTest),
    failingTest: translateFiles(NODE_LIBRARY.failingTest),
    checksWithoutFailingTest: ["npm test -- -t '^(?!\\s*legacy)'"],
  };
}

export const VITEST_LIBRARY = translateLibrary(
  'vitest',
  { scripts: { test: 'vitest run' }, devDependencies: { vitest: '3.2.4' } },
  (source) => source.replace("'node:test'", "'vitest'"),
);

export const JEST_LIBRARY = translateLibrary(
  'jest',
  { type: 'commonjs', scripts: { test: 'jest' }, devDependencies: { jest: '30.5.2' } },
  (source) =>
    source
      .replace("import { test } from 'node:test';\n", '')
      .replace(/^import (.+) from (.+);$/gm, 'const $1 = require($2);')
      .replace(/^export function (\w+)/gm, 'exports.$1 = function $1'),
);

/** Packages that are committed as tarballs, so that a real installation needs no registry. */
const VENDORED_PACKAGES = {
  'clamp-number': 'export const clamp = (value, min, max) => Math.min(Math.max(value, min), max);\n',
  'round-cents': 'export const roundCents = (cents) => Math.round(cents);\n',
  'is-whole': 'export const isWhole = (value) => Number.isInteger(value);\n',
};

export const getTarballPath = (name: string): string => `./vendor/${name}.tgz`;
export const CLAMP_DEPENDENCY = { 'clamp-number': 'file:vendor/clamp-number.tgz' };

/** Returns `project` with a tarball of each vendored package, and with the lockfile that `lockCommand` writes. */
export function addVendoredPackages<T extends Project>(project: T, lockCommand: string): T {
  const entries = Object.entries(VENDORED_PACKAGES);
  const sources = entries.flatMap(([name, source]) => [
    [`vendor/${name}/package/package.json`, formatJson({ name, version: '1.0.0', type: 'module', main: 'index.js' })],
    [`vendor/${name}/package/index.js`, source],
  ]);
  const packCommands = entries.map(
    ([name]) => `tar -czf ${getTarballPath(name)} -C vendor/${name} package && rm -r vendor/${name}`,
  );
  return { ...addFiles(project, Object.fromEntries(sources)), generate: [...packCommands, lockCommand] };
}

const LIBRARY_WITH_DEPENDENCY = addFiles(NODE_LIBRARY, {
  ...createManifest({ dependencies: CLAMP_DEPENDENCY }),
  'src/quantity.js':
    "import { clamp } from 'clamp-number';\n\nexport const limitQuantity = (count) => clamp(count, 1, 99);\n",
  'test/quantity.test.js': createNodeTest("import { limitQuantity } from '../src/quantity.js';", {
    'limits the quantity': 'assert.equal(limitQuantity(500), 99);',
  }),
});

export const NPM_LIBRARY: PriceLibrary = {
  ...addVendoredPackages(LIBRARY_WITH_DEPENDENCY, GENERATE_LOCKFILE),
  setup: ['npm ci --no-audit'],
};

export const PNPM_LIBRARY: PriceLibrary = {
  ...addVendoredPackages(LIBRARY_WITH_DEPENDENCY, 'pnpm install --lockfile-only'),
  tools: ['pnpm'],
  setup: ['pnpm install --frozen-lockfile'],
  checks: ['pnpm test'],
};

/** Returns a fix of the rounding that imports `roundCents` from `specifier`. */
export function createFixWithImport(specifier: string): Files {
  const header = `import { roundCents } from '${specifier}';`;
  return { 'src/price.js': createPriceModule({ header, price: `roundCents(${UNROUNDED_PRICE})` }) };
}

export const ROUND_CENTS_MODULE = VENDORED_PACKAGES['round-cents'];
