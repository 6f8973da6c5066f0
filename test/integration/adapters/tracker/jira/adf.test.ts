import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import type { Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmFromMarkdown } from 'mdast-util-gfm';
import { gfm } from 'micromark-extension-gfm';
import {
  type AdfNode,
  createDocument,
  createParagraph,
  createTextNodes,
  getPlainText,
} from '../../../../../src/adapters/tracker/jira/adf/node.js';
import { splitDocument } from '../../../../../src/adapters/tracker/jira/adf/split.js';
import { toAdf } from '../../../../../src/adapters/tracker/jira/adf/to-adf.js';
import { toMarkdown, toUnescapedMarkdown } from '../../../../../src/adapters/tracker/jira/adf/to-markdown.js';
import { findAdfViolations, hasJiraSchemas } from '../../../../support/fake-jira/schema.js';
import { PROPERTY_TEST_OPTIONS } from '../fixtures.js';

const wordArbitrary = fc.constantFrom(
  'limit',
  'snake_case',
  'Array<string>',
  '修复',
  '🎉',
  'a|b',
  '<!-- note -->',
  '5 * 3',
  'R&D',
  '1\\. first',
  '\\',
);
const phraseArbitrary = fc
  .array(
    fc.tuple(
      fc.constantFrom('_', '_', '**_**', '*_*', '~~_~~', '`_`', '**`_`**', '[_](https://x.test)', '![_](p.png)'),
      wordArbitrary,
    ),
    { minLength: 1, maxLength: 4 },
  )
  .map((parts) => parts.map(([template, text]) => template.replace('_', text)).join(' '));
const formatListItem = (marker: string, text: string) =>
  marker + text.replaceAll('\n', `\n${' '.repeat(marker.indexOf(' ') + 1)}`);
const { blocks: markdownArbitrary } = fc.letrec<{ block: string; blocks: string }>((tie) => ({
  blocks: fc.array(tie('block'), { minLength: 1, maxLength: 3 }).map((blocks) => blocks.join('\n\n')),
  block: fc.oneof(
    { maxDepth: 3 },
    phraseArbitrary,
    phraseArbitrary.map((text) => `### ${text}`),
    fc.array(phraseArbitrary, { maxLength: 2 }).map((lines) => ['```ts', ...lines, '```'].join('\n')),
    fc.tuple(phraseArbitrary, phraseArbitrary).map(([a, b]) => `| ${a} | b |\n| - | - |\n| c | ${b} |`),
    fc.constantFrom('---', '<details>\nhidden\n</details>', '>', '-'),
    tie('blocks').map((text) => text.replace(/^/gm, '> ')),
    fc
      .tuple(fc.constantFrom('- ', '3. ', '- [x] '), fc.array(tie('blocks'), { minLength: 1, maxLength: 2 }))
      .map(([marker, items]) => items.map((text) => formatListItem(marker, text)).join('\n')),
  ),
}));

const flattenTree = (node: Nodes): Nodes[] => [node, ...('children' in node ? node.children.flatMap(flattenTree) : [])];
function extractContent(text: string) {
  const nodes = flattenTree(fromMarkdown(text, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] }));
  const plainText = nodes.map((node) => ('value' in node ? node.value : 'alt' in node ? node.alt : '')).join(' ');
  return {
    // A task checkbox is text in some containers and an attribute in others.
    words: plainText.replaceAll('[x]', '').match(/[\p{L}\p{N}🎉]+/gu) ?? [],
    code: nodes.flatMap((node) => (node.type === 'code' || node.type === 'inlineCode' ? node.value : [])),
    items: nodes.filter(({ type }) => type === 'listItem').length,
  };
}

test('Markdown to ADF and back loses no words, code or list items', () => {
  fc.assert(
    fc.property(markdownArbitrary, (text) =>
      expect(extractContent(toMarkdown(toAdf(text)))).toEqual(extractContent(text)),
    ),
    { ...PROPERTY_TEST_OPTIONS, numRuns: 150 },
  );
});

(hasJiraSchemas ? test : test.skip)('any text becomes a document that the ADF schema accepts', () => {
  const noiseArbitrary = fc.string({
    unit: fc.constantFrom(...'ab \n\n#>-*_`|[]()!<>:^~1.\\'),
    maxLength: 60,
    size: 'max',
  });
  fc.assert(
    fc.property(fc.oneof(markdownArbitrary, noiseArbitrary), (text) =>
      expect(findAdfViolations(toAdf(text))).toEqual([]),
    ),
    PROPERTY_TEST_OPTIONS,
  );
});

test('common Markdown round-trips unchanged', () => {
  const text = [
    '## Done when',
    '- [x] **bold *and* more**\n- [ ] [a link](https://example.com "title")',
    '3. one\n   - `nested`\n4. two',
    '> quoted\n> twice',
    '```ts\nconst a: Array<string> = [];\n```',
    '| a | b |\n| - | - |\n| 1 | 2 |',
  ].join('\n\n');
  expect(toMarkdown(toAdf(text))).toBe(text);
});

test('Jira-specific and unknown node types keep their text', () => {
  const createParagraphs = (text: string) => [createParagraph(createTextNodes(text))];
  const inline: AdfNode[] = [
    { type: 'mention', attrs: { id: '1', text: '@Owner' } },
    ...createTextNodes(' says ', [{ type: 'strong' }, { type: 'underline' }]),
    { type: 'status', attrs: { text: 'LATE' } },
    ...createTextNodes(' '),
    { type: 'date', attrs: { timestamp: '0' } },
    ...createTextNodes(' '),
    { type: 'inlineCard', attrs: { url: 'https://example.com/a' } },
    ...createTextNodes(' '),
  ];
  const cell = { type: 'tableCell', content: [{ type: 'codeBlock', content: createTextNodes('a\nb') }] };
  const document = createDocument([
    createParagraph(inline),
    { type: 'panel', content: createParagraphs('Careful') },
    { type: 'expand', attrs: { title: 'More' }, content: createParagraphs('Inside') },
    { type: 'table', content: [{ type: 'tableRow', content: [cell] }] },
    { type: 'mediaSingle', content: [{ type: 'media', attrs: { alt: 'shot.png' } }] },
    { type: 'notYetInvented', content: createParagraphs('Kept') },
  ]);
  expect(toMarkdown(document).split('\n\n')).toEqual([
    '@Owner **says** LATE 1970-01-01 <https://example.com/a>',
    '> Careful',
    'More',
    'Inside',
    '```\na\nb\n```',
    '(attachment: shot.png)',
    'Kept',
  ]);
});

test('a comment is converted without escaping', () => {
  const textNodes = createTextNodes('/forman use snake_case in Array<string> ');
  expect(toUnescapedMarkdown(createDocument([createParagraph(textNodes)]))).toBe(
    '/forman use snake_case in Array<string>',
  );
  expect(
    toUnescapedMarkdown(createDocument([createParagraph([...textNodes, ...createTextNodes('x', [{ type: 'code' }])])])),
  ).toBe('/forman use snake_case in Array<string> `x`');
});

test('a long comment is split between paragraphs, and never inside a code block that fits', () => {
  const [prose, code] = ['word '.repeat(2000).trim(), 'line\n\n'.repeat(2000).trim()];
  const parts = splitDocument(toAdf(`${prose}\n\n\`\`\`\n${code}\n\`\`\`\n\nThe end.`));
  expect(parts.map(({ content }) => content.map(getPlainText))).toEqual([
    ['forman: (part 1 of 2)', prose],
    ['forman: (part 2 of 2)', code, 'The end.'],
  ]);
});

test.each([
  ['code block', `\`\`\`\n${'a "line"\n'.repeat(6000)}\`\`\``],
  ['word', `x${'🎉'.repeat(20_000)}`],
  ['list', '1. **a** `b`\n'.repeat(300)],
])('a %s that exceeds the comment limit is split into valid parts without losing text', (_, text) => {
  const document = toAdf(text);
  const parts = splitDocument(document);
  expect(parts.length).toBeGreaterThan(1);
  expect(parts.flatMap(({ content }) => content.slice(1).map(getPlainText)).join('')).toBe(getPlainText(document));
  for (const part of parts) {
    expect(JSON.stringify(part).length).toBeLessThan(32_767);
    expect(JSON.stringify(part)).not.toMatch(/\\ud[89a-f]/);
    expect(findAdfViolations(part)).toEqual([]);
  }
});
