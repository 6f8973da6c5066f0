// The demo's repository and ticket, and what its scripted agent writes.

const createTestSource = (name: string, ...assertions: string[]): string => `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ${name} } from '../src/${name}.js';

test('${name}', () => {
${assertions.map((line) => `  ${line}`).join('\n')}
});
`;

export const createModuleWithTest = (
  name: string,
  source: string,
  ...assertions: string[]
): Record<string, string> => ({
  [`src/${name}.js`]: source,
  [`test/${name}.test.js`]: createTestSource(name, ...assertions),
});

export const SAMPLE_FILES: Record<string, string> = {
  'package.json': `${JSON.stringify({ name: 'tally', type: 'module', scripts: { test: 'node --test' } }, null, 2)}\n`,
  'README.md': '# tally\n\nSmall statistics over lists of numbers.\n',
  ...createModuleWithTest(
    'mean',
    'export const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;\n',
    'assert.equal(mean([1, 2, 6]), 3);',
  ),
};

export const SAMPLE_TICKET = {
  identifier: 'DEMO-1',
  title: 'Summarise a list of numbers',
  labels: ['forman'],
  description: `tally can only take a mean. Add a one-line summary.

## Acceptance criteria

- \`median\` handles lists of odd and even length.
- \`mean([])\` throws, instead of giving NaN.
- \`range\` gives the smallest and the largest value.
- \`summary([1, 2, 4])\` gives "mean 2.33, median 2, range 1 to 4".`,
};

export interface SampleTask {
  goal: string;
  depends_on: number[];
  files: Record<string, string>;
  /** If set, the first attempt reports `blocked` with this reason. */
  blocker?: string;
}

/** A bug fix with its regression test, which fails an assertion on the base. */
const EMPTY_MEAN_FIX = {
  'src/mean.js': `export function mean(values) {
  if (values.length === 0) throw new RangeError('values is empty');
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}
`,
  'test/mean.test.js': `${SAMPLE_FILES['test/mean.test.js']}
test('the mean of an empty list throws', () => {
  assert.throws(() => mean([]), RangeError);
});
`,
};

export const SAMPLE_TASKS: SampleTask[] = [
  {
    goal: 'Add median',
    depends_on: [],
    files: createModuleWithTest(
      'median',
      `export function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}
`,
      'assert.equal(median([10, 1, 2]), 2);',
      'assert.equal(median([4, 1, 2, 3]), 2.5);',
    ),
  },
  {
    goal: 'Add range',
    depends_on: [],
    files: createModuleWithTest(
      'range',
      'export const range = (values) => [Math.min(...values), Math.max(...values)];\n',
      'assert.deepEqual(range([3, 1, 2]), [1, 3]);',
    ),
  },
  {
    goal: 'Add rounding for display',
    depends_on: [],
    blocker: 'Is it always two decimals?',
    files: createModuleWithTest(
      'rounded',
      'export const rounded = (value) => String(Number(value.toFixed(2)));\n',
      "assert.equal(rounded(7 / 3), '2.33');",
      "assert.equal(rounded(2), '2');",
    ),
  },
  {
    goal: 'Add the summary line',
    depends_on: [1, 2, 3],
    files: {
      ...EMPTY_MEAN_FIX,
      ...createModuleWithTest(
        'summary',
        `import { mean } from './mean.js';
import { median } from './median.js';
import { range } from './range.js';
import { rounded } from './rounded.js';

export function summary(values) {
  const [low, high] = range(values).map(rounded);
  return \`mean \${rounded(mean(values))}, median \${rounded(median(values))}, range \${low} to \${high}\`;
}
`,
        "assert.equal(summary([1, 2, 4]), 'mean 2.33, median 2, range 1 to 4');",
      ),
    },
  },
];
