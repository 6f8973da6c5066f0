import { expect, test } from '@jest/globals';
import { createPatch } from 'diff';
import fc from 'fast-check';
import { collectLineComment } from '../../../src/cli/program/comment-option.js';
import { parseDiffLines, quoteDiffLines, toLineRange } from '../../../src/domain/review/diff-lines.js';
import { describeLineRange, formatReviewFeedback } from '../../../src/domain/review/line-comment.js';
import { createFeedbackFixBrief } from '../../../src/domain/task/fix-briefs.js';

test('numbers every line of a diff as its file does', () => {
  const lineArbitrary = fc.constantFrom('a', 'b', '', '-- x', '++ y', '@@ -1 +1 @@', '\\ z', 'diff --git a b');
  const fileArbitrary = fc.array(lineArbitrary, { maxLength: 25 });
  const property = fc.property(
    fileArbitrary,
    fileArbitrary,
    fc.constantFrom('\n', '\r\n'),
    (before, after, newline) => {
      const [oldText, newText] = [before, after].map((lines) => lines.map((line) => line + newline).join(''));
      const patch = createPatch('file', oldText, newText, '', '', { context: 1 });
      const lines = parseDiffLines(/\n(@@ .*)/s.exec(patch)?.[1] ?? '');
      let expectedLine = 1;
      for (const { text, oldLine, newLine, skippedCount } of lines) {
        expectedLine += skippedCount;
        if (oldLine) expect(text).toBe(before[oldLine - 1]);
        if (newLine) expect([text, newLine]).toEqual([after[newLine - 1], expectedLine++]);
      }
      const countLines = (sign: string) => lines.filter((line) => line.sign === sign).length;
      expect(countLines('+') - countLines('-')).toBe(after.length - before.length);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test('gives the agent the location, the code and the unchanged comment', () => {
  const lines = parseDiffLines('@@ -4,2 +4,2 @@\n keep\n-```old\n+new\n\\ No newline at end of file\n');
  expect(lines.map((line) => describeLineRange(toLineRange([line])))).toEqual([
    'new line 4',
    'old line 5',
    'new line 5',
  ]);
  expect(lines[2].lacksNewline).toBe(true);
  const [range, body] = [lines.slice(1), 'First:\n  - indented\n\nSecond.'];
  const comment = { path: 'a b.js', commit: 'a'.repeat(40), body, quote: quoteDiffLines(range), ...toLineRange(range) };
  const text = formatReviewFeedback('', [comment], 'b'.repeat(40));
  const { goal, notes } = createFeedbackFixBrief({ author: 'The developer', body: text, inline: [] });
  expect(goal).toBe('Address feedback: 1 comment on a b.js');
  expect(notes).toContain('The branch has since moved to commit bbbbbbb.');
  expect(notes).toContain(
    `a b.js:5: ${body}\n\nThat comment is on old line 5 to new line 5 in the diff of commit aaaaaaa:\n\`\`\`\`\n-\`\`\`old\n+new\n\`\`\`\``,
  );
});

test('parses --comment', () => {
  expect(collectLineComment('a:b.js:old:3-5: see c.js:9: why?', collectLineComment('x:1:y'))).toEqual([
    { path: 'x', side: 'new', start_line: 1, line: 1, body: 'y' },
    { path: 'a:b.js', side: 'old', start_line: 3, line: 5, body: 'see c.js:9: why?' },
  ]);
  for (const text of ['x: y', 'x:0: y', 'x:1: ']) expect(() => collectLineComment(text)).toThrow('PATH:LINE: TEXT');
});
