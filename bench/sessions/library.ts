const MODULES = ['money', 'tax', 'discount', 'invoice', 'format', 'command'];
const FUNCTIONS_PER_MODULE = 12;

/** Each file ends with this line, and an edit inserts its text above it. */
export const END_MARKER = '// End of file';

function renderFunction(module: string, index: number): string {
  return `/**
 * Applies ${module} rule ${index} to the lines of an invoice.
 * @param {{ cents: number, quantity: number }[]} lines
 */
export function ${module}Rule${index}(lines) {
  if (!Array.isArray(lines)) throw new TypeError('lines must be an array');
  let totalCents = 0;
  for (const { cents, quantity } of lines) {
    if (quantity > ${index}) totalCents += cents * quantity;
  }
  return totalCents;
}
`;
}

function renderTest(module: string, index: number): string {
  return `test('${module} rule ${index} counts only larger quantities', () => {
  const lines = [{ cents: 100, quantity: ${index + 1} }, { cents: 50, quantity: ${index} }];
  assert.equal(${module}.${module}Rule${index}(lines), ${100 * (index + 1)});
});
`;
}

const LINT_SCRIPT = `import { readdirSync, readFileSync } from 'node:fs';
for (const name of readdirSync('src')) {
  if (!/\\bvar /.test(readFileSync('src/' + name, 'utf8'))) continue;
  console.error('src/' + name + ': error: use const or let, not var');
  process.exitCode = 1;
}
`;

export const CHECKS = ['node lint.js', 'node --test test/'];

/** Returns the files of a small library: six modules of about 160 lines, each with a test file of about 65. */
export function createLibraryFiles(): Record<string, string> {
  const indexes = Array.from({ length: FUNCTIONS_PER_MODULE }, (_, index) => index);
  const renderFile = (...parts: string[]): string => `${[...parts, END_MARKER].join('\n')}\n`;
  return {
    'README.md': `# invoices\n\nComputes and formats invoices.\n\n${MODULES.map((name) => `- src/${name}.js\n`).join('')}`,
    'package.json': '{ "name": "invoices", "type": "module" }\n',
    'lint.js': LINT_SCRIPT,
    ...Object.fromEntries(
      MODULES.flatMap((module) => [
        [`src/${module}.js`, renderFile(...indexes.map((index) => renderFunction(module, index)))],
        [
          `test/${module}.test.js`,
          renderFile(
            `import assert from 'node:assert/strict';\nimport test from 'node:test';\nimport * as ${module} from '../src/${module}.js';\n`,
            ...indexes.map((index) => renderTest(module, index)),
          ),
        ],
      ]),
    ),
  };
}
