import { addFiles, type Files, type Project } from '../scenario.js';
import {
  CLAMP_DEPENDENCY,
  createManifest,
  createNodeTest,
  formatJson,
  NODE_LIBRARY,
  NPM_LIBRARY,
} from './javascript.js';

export const createSchema = (...fields: string[]): Files => ({ 'schema/order.json': formatJson({ fields }) });

const ORDER_IMPORT = "import { createOrder } from '../src/order.js';";
const scripts = { postinstall: 'node scripts/generate.js', test: 'node --test' };

const GENERATOR_FILES: Files = {
  '.gitignore': 'node_modules/\ngenerated/\n',
  ...createSchema('id', 'total'),
  'scripts/generate.js': `import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';

const { fields } = JSON.parse(readFileSync('schema/order.json', 'utf8'));
mkdirSync('generated', { recursive: true });
writeFileSync('generated/order.js', 'export const FIELDS = ' + JSON.stringify(fields) + ';');
`,
  'src/order.js': `import { FIELDS } from '../generated/order.js';

export const createOrder = (input) => Object.fromEntries(FIELDS.map((field) => [field, input[field]]));
`,
  'test/order.test.js': createNodeTest(ORDER_IMPORT, {
    'keeps the total': 'assert.equal(createOrder({ id: 1, total: 5 }).total, 5);',
  }),
};

export const CURRENCY_TEST: Files = {
  'test/currency.test.js': createNodeTest(ORDER_IMPORT, {
    'keeps the currency': "assert.equal(createOrder({ currency: 'EUR' }).currency, 'EUR');",
  }),
};

/** Its `postinstall` script generates an ignored module from a schema. */
export const GENERATED_CODE_PROJECT: Project = {
  ...addFiles(NPM_LIBRARY, { ...GENERATOR_FILES, ...createManifest({ scripts, dependencies: CLAMP_DEPENDENCY }) }),
  sourcePaths: ['src', 'schema'],
};

/** Like `GENERATED_CODE_PROJECT`, but the script is the only reason to run an installation. */
export const GENERATED_CODE_WITHOUT_DEPENDENCIES: Project = {
  ...addFiles(NODE_LIBRARY, { ...GENERATOR_FILES, ...createManifest({ scripts }) }),
  setup: ['npm install --no-audit'],
  sourcePaths: ['src', 'schema'],
};

/** Its generator opens no input file, and only lists a directory. */
export const PLUGIN_PROJECT: Project = addFiles(NPM_LIBRARY, {
  ...createManifest({
    scripts: { ...scripts, postinstall: 'mkdir -p dist && ls plugins > dist/plugins.txt' },
    dependencies: CLAMP_DEPENDENCY,
  }),
  'plugins/coupons.js': 'export {};\n',
  'test/plugins.test.js': createNodeTest("import fs from 'node:fs';", {
    'plugin names have no spaces': "assert.doesNotMatch(fs.readFileSync('dist/plugins.txt', 'utf8'), / /);",
  }),
});
