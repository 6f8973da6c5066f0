import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { hasEarlyExit, markRecipeSteps, markSteps } from '../../../../src/adapters/test-runner/mark-steps.js';

const MARK = '»';

describe('markSteps', () => {
  // Each case is the expected result. The input is the same text without the marks.
  test.each([
    '»eslint . && »jest',
    'cd web && TZ=UTC CI="a b" »jest --ci > out.txt 2>&1',
    '»grep "a && b" \'c; d\' $(ls | head) "$(echo ")")" && »./next.sh # a && b',
    'rm -rf dist && »tsc &&\n  »jest',
    'lint; »jest',
    'lint || true',
    'lint | tee log && »jest',
    'server & »jest',
    '(cd web && lint) && »jest',
    'test -n "$X" && prepare && rm -rf "$X/" && »jest',
    '#!/bin/sh\r\nset -eu\r\n»lint \\\r\n  --all\r\n\r\n»jest\r\n',
    'set -e\nif probe; then\n  optional\nfi\nfor p in a b; do check $p; done\n»jest',
    'set -e\nrun() {\n  lint\n}\nrun\ncase $1 in\n  a) one ;;\nesac\n»jest',
    'set -e\ncat <<END\nlint\nEND\n',
    'lint "unclosed && jest',
    'set -e\ngrep -q TODO a && exit 1\nprobe && »lint\n»build && »jest',
    'optional\nset -o pipefail -e\n»lint\nset +e\ncli --invalid\ncode=$?\nset -o errexit\n»jest\necho ok',
    '#!/bin/sh -e\n»lint\n. ./helpers.sh\nassert_equal a b\n»./next.sh',
    'set -e\nsource .venv/bin/activate\n»flake8\n»pytest',
  ])('%j', (expected) => {
    expect(markSteps(expected.replaceAll(MARK, ''), MARK)).toBe(expected);
  });

  test('only inserts marks, whatever the script', () => {
    const fragment = fc.constantFrom(
      ...'a|X=1|&&|;|(|)|"|\'|`|$|{|}|\\|\n| |#|if|fi|<|&|set -e|\f|\u00a0'.split('|'),
      '|',
    );
    fc.assert(
      fc.property(fc.array(fragment, { maxLength: 30 }), (fragments) => {
        const script = fragments.join('');
        expect(markSteps(script, MARK).replaceAll(MARK, '')).toBe(script);
      }),
      { seed: 1, numRuns: 500 },
    );
  });
});

test('markRecipeSteps marks recipes, but no variable and no line whose errors are ignored', () => {
  const expected =
    'FILES = a \\\n\tb\ncheck:\n\t@»$(PYTHON) -m lint && \\\n\t  »pytest\n\t-optional\n\techo done\n\t$(Q)lint\n\t$(call run,a)\n';
  expect(markRecipeSteps(expected.replaceAll(MARK, ''))).toBe(expected.replaceAll(MARK, () => `$$\{FORMAN_STEP:-} `));
});

test.each([
  ['lint || exit 1\njest', true],
  ['if ! lint; then echo bad; exit 1; fi\njest', true],
  ['for f in *; do lint $f || exit 1; done', true],
  ['set -e\nfor f in *; do lint $f; done', true],
  ['set -eo pipefail\nlint | tee log\njest', true],
  ['set -e\ntest -f a\njest', true],
  ['(cd web && lint) && jest', true],
  ['set -e\ncd web\nlint\njest && build', false],
  ['set -e\nfor f in *; do lint $f || status=1; done\nexit $status', false],
  ['set -e\n! grep TODO *', false],
  ['cd web || exit 1\njest', false],
  ['lint || status=1\njest || status=1\nexit $status', false],
  ['if grep TODO *; then\n  exit 1\nfi\necho ok\nexit 0', false],
])('hasEarlyExit(%j) is %s', (script, expected) => {
  expect(hasEarlyExit(script)).toBe(expected);
});
