import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { toAdf } from '../../../../src/adapters/tracker/jira/adf/to-adf.js';
import { toMarkdown } from '../../../../src/adapters/tracker/jira/adf/to-markdown.js';
import { hasSameContent } from '../../../../src/adapters/tracker/ticket-text.js';

const compareDescriptions = (before: string, after: string) =>
  hasSameContent({ title: 'Work', description: before }, { title: 'Work', description: after });

test.each([
  ['- [ ] One\n  - [x] Two\n1. [ ] Three', '- [X] One\r\n  - [ ] Two\r\n1. [x] Three'],
  ['[ ] No list\n\n- [ ]\n\n| a |\n|-|\n| [ ] |', '\\[x\\] No list\n\n- [x]\n\n| a   |\n| :-- |\n| [x] |'],
  ['Goal\n====\n- __a__ and *b*\n- snake_case ~ 2 * 3', '# Goal\n\n* **a** and _b_\n\n* snake\\_case \\~ 2 \\* 3'],
  ['1. a\n1. b\n\n***\n\n    code', '1) a\n2) b\n\n---\n\n```\ncode\n```'],
  [
    'See https://example.com/a_b, README.md',
    'See [https://example.com/a\\_b](<https://example.com/a_b>), [README.md](http://README.md)',
  ],
  ['Edit __init__.py (**now**), _please_.', 'Edit **init**.py (now), please.'],
  ['After ENG-7 &amp; more', 'After [ENG-7](https://linear.app/acme/issue/ENG-7/export) & more'],
  ['<img src="https://uploads.linear.app/1?signature=a.b">', '<img src="https://uploads.linear.app/1?signature=c">'],
  ['See https://uploads.linear.app/1?signature=a', 'See https://uploads.linear.app/1?signature=b'],
  ['![a](https://uploads.linear.app/1?signature=a)', '![a](https://uploads.linear.app/1?signature=b)'],
])('%j and %j have the same content', async (before, after) => {
  expect(await compareDescriptions(before, after)).toBe(true);
});

test.each([
  ['- [ ] One', '- [x] One\n- [ ] Two'],
  ['- [ ] Limit 10', '- [x] Limit -10'],
  ['- [ ] Export', '- [ ] ~~Export~~'],
  ['Return `a [x] b`', 'Return `a [ ] b`'],
  ['```\n* a\n```', '```\n- a\n```'],
  ['Read a[x]', 'Read a[X]'],
  ['[Spec](https://example.com/1)', '[Spec](https://example.com/2)'],
  ['![a](https://uploads.linear.app/1)', '![a](https://uploads.linear.app/2)'],
  ['Put it in __tests__/a.ts', 'Put it in tests/a.ts'],
  ['Edit __init__.py', 'Edit init.py'],
  ['Return 2*3*4', 'Return 234'],
  ['| read | write |\n|-|-|\n| yes | |', '| read | write |\n|-|-|\n| | yes |'],
  ['Return Array<string>', 'Return Array<number>'],
  [`${'>'.repeat(1000)} a`, `${'>'.repeat(1000)} b`],
])('a change of meaning is an edit (%#)', async (before, after) => {
  expect(await compareDescriptions(before, after)).toBe(false);
});

test('a ticked checkbox is no edit in a description that is too long to parse', async () => {
  const padding = 'word '.repeat(10_000);
  expect(await compareDescriptions(`- [ ] ${padding}`, `- [x] ${padding}`)).toBe(true);
  expect(await compareDescriptions(`- [ ] ${padding}`, `- [x] ${padding} more`)).toBe(false);
});

test('a changed title is an edit', async () => {
  expect(await hasSameContent({ title: 'A', description: '' }, { title: 'B', description: '' })).toBe(false);
});

test("ticking any checkboxes and saving in Jira's format is no edit, and appending a word is one", async () => {
  const text = fc.constantFrom(
    'plain',
    '**bold** text',
    'snake_case',
    '`code`',
    '[link](https://example.com)',
    'a * b',
  );
  const items = fc.array(fc.tuple(text, fc.boolean(), fc.boolean()), { minLength: 1, maxLength: 6 });
  await fc.assert(
    fc.asyncProperty(items, async (tasks) => {
      const render = (column: 1 | 2) => tasks.map((task) => `* [${task[column] ? 'x' : ' '}] ${task[0]}`).join('\n');
      const saved = toMarkdown(toAdf(render(2)));
      expect(await compareDescriptions(render(1), saved)).toBe(true);
      expect(await compareDescriptions(render(1), `${saved} more`)).toBe(false);
    }),
    { seed: 17, numRuns: 25 },
  );
});
