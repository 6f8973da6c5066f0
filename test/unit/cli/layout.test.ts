import { expect, test } from '@jest/globals';
import { fitColumns, formatTable, wrapText } from '../../../src/cli/layout.js';

test.each([
  ['between words', 'one two three four', 'one two\nthree four'],
  ['under a bullet', '  - one two three', '  - one\n    two\n    three'],
  ['around a command', 'see `forman pull T-1`. Then', 'see\n`forman pull T-1`.\nThen'],
  ['around a URL', 'at http://example.test/a', 'at\nhttp://example.test/a'],
  ['without counting colour codes', '\u001b[31mone two\u001b[39m to me', '\u001b[31mone two\u001b[39m to\nme'],
])('wrapText wraps %s', (_, text, expected) => {
  expect(wrapText(text, 10)).toBe(expected);
});

test('fitColumns splits the width between two long columns, and gives unused width to the longer one', () => {
  const [goal, detail] = ['g'.repeat(50), 'r'.repeat(50)];
  const formatRow = (...cells: string[]) => formatTable(fitColumns([cells], [1, 3], 47))[0];

  expect(formatRow('T-1', goal, '', detail)).toBe(`T-1  ${'g'.repeat(19)}…  ${'r'.repeat(19)}…`);
  expect(formatRow('T-1', 'short', '', detail)).toBe(`T-1  short  ${'r'.repeat(34)}…`);
  expect(formatRow('T-1', goal, '', '')).toBe(`T-1  ${'g'.repeat(41)}…`);
});

test('wide characters have width 2 and combining accents have width 0', () => {
  const rows = ['修复登录', 'ログイン', '👩‍💻🎉 ok!', 'cafe\u0301 bar', 'eight ch'].map((title) => [title, '|']);
  expect(formatTable(rows)).toEqual(rows.map((row) => row.join('  ')));
  expect(fitColumns([['字'.repeat(30), '🎉'.repeat(30)]], [0, 1], 42)).toEqual([
    [`${'字'.repeat(9)}…`, `${'🎉'.repeat(9)}…`],
  ]);
});
