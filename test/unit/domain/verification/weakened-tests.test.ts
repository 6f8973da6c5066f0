import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { findWeakenedTests, onlyAddsCommands } from '../../../../src/domain/verification/weakened-tests.js';

const createDiff = (path: string, lines: string[], mode = '') =>
  `diff --git a/${path} b/${path}\n${mode}--- a/${path}\n+++ b/${path}\n@@ -1 +1 @@\n${lines.join('\n')}\n`;

test.each([
  [createDiff('a.test.js', ['-x'], 'deleted file mode 100644\n'), 'a.test.js was deleted'],
  [createDiff('a.test.js', ['-expect(a)', '+// expect(a)']), 'a.test.js lost 1 assertion'],
  [createDiff('test_a.py', ['+@pytest.mark.skip']), 'test_a.py disables tests on 1 line'],
  [createDiff('jest.config.js', ['+x']), 'jest.config.js, which configures the checks, was changed'],
])('weakened test case %# is reported', (patch, expectedMessage) => {
  expect(findWeakenedTests(patch)).toEqual([expectedMessage]);
});

test('reordering lines and adding assertions is never reported', () => {
  const lines = fc.array(fc.constantFrom('expect(a)', 'it.skip("a")', '// assert b', 'diff --git a b', ''));
  const property = fc.property(lines, (originalLines) => {
    const patch = [
      ...originalLines.map((line) => `-${line}`),
      '+assert c',
      ...[...originalLines].reverse().map((line) => `+${line}`),
    ];
    expect(findWeakenedTests(createDiff('a.test.js', patch))).toEqual([]);
  });
  fc.assert(property, { seed: 8 });
});

test.each([
  [[' set -e', '+[ "$(./abs.sh -1)" = 1 ] || { echo "abs failed"; exit 1; }'], true],
  [['-lint', '+lint --quiet'], false],
  [['+exit 0', ' lint'], false],
  [['+set +e', ' lint'], false],
  [['+if false; then', ' lint', '+fi'], false],
  [['+failures=0', ' exit $failures'], false],
])('onlyAddsCommands(%j) is %s', (lines, expected) => {
  expect(onlyAddsCommands(createDiff('check.sh', lines))).toBe(expected);
});
