import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import which from 'which';
import { testWithTool } from '../../support/required-tools.js';
import { proveChange } from './prove-change.js';

const testWithProgram = (name: string) => testWithTool(name, which.sync(name, { nothrow: true }) !== null);
/** With an empty build cache, Go first compiles its standard library. */
const GO_TIMEOUT_MS = 400_000;
const WEAK_ASSERTION = 'assert.equal(abs(0), 0);';
const STRONG_ASSERTION = 'assert.equal(abs(-1), 1);';
const FIX = { 'abs.js': 'module.exports = Math.abs;\n' };
const createNodeTest = (body: string): string =>
  `const { test } = require('node:test');\nconst assert = require('node:assert');\nconst abs = require('./abs.js');\ntest('works', () => {\n  ${body}\n});\n`;

test.each([
  [WEAK_ASSERTION, ['passes_on_base', 'abs.test.js works: passed, passed']],
  [STRONG_ASSERTION, ['proven', 'abs.test.js works: failed, passed']],
])("the branch's development dependency and test script are given to the base: %s", async (assertion, expected) => {
  const manifest = { name: 'app', scripts: { test: 'node --test' }, devDependencies: { helper: 'file:vendor/helper' } };
  const changes = {
    ...FIX,
    'package.json': JSON.stringify(manifest),
    'vendor/helper/package.json': '{"name":"helper","version":"1.0.0"}',
    'vendor/helper/index.js': '',
    'abs.test.js': createNodeTest(`require('helper');\n  ${assertion}`),
  };
  const files = {
    'package.json': '{"name":"app"}',
    '.gitignore': 'node_modules\n',
    'abs.js': 'module.exports = (n) => n;\n',
  };
  const setup = 'npm install --offline --no-package-lock --no-audit';
  expect(await proveChange({ files, changes, setup, checks: ['npm test'] })).toEqual(expected);
});

test('a lint error in the test script is no proof, and does not keep the tests from running', async () => {
  const files = {
    'package.json': JSON.stringify({ scripts: { lint: 'grep -q Math abs.js', test: 'npm run lint && node --test' } }),
    'abs.js': 'module.exports = (n) => n;\n',
  };
  const changes = { ...FIX, 'abs.test.js': createNodeTest(WEAK_ASSERTION) };
  expect(await proveChange({ files, changes, checks: ['npm test'] })).toEqual([
    'passes_on_base',
    'abs.test.js works: passed, passed',
  ]);
});

testWithProgram('pytest')('pytest reports each parameter of an edited test', async () => {
  const createTests = (values: string): string =>
    `import pytest\nfrom calc import absolute\n\ndef test_zero():\n    assert absolute(0) == 0\n\n@pytest.mark.parametrize("n", [${values}])\ndef test_one(n):\n    assert absolute(n) == 1\n`;
  const files = { 'calc.py': 'def absolute(n):\n    return n\n', 'test_calc.py': createTests('1') };
  const changes = { 'calc.py': 'absolute = abs\n', 'test_calc.py': createTests('1, -1') };
  expect(await proveChange({ files, changes, checks: ['pytest'] })).toEqual([
    'proven',
    'test_calc.py test_one[-1]: failed, passed',
    'test_calc.py test_one[1]: passed, passed',
  ]);
});

testWithProgram('go')(
  'a Go test that does not compile on the base is proof',
  async () => {
    const oldTests = 'package calc\n\nimport "testing"\n\nfunc TestOld(t *testing.T) {}\n';
    const files = {
      'go.mod': 'module example.invalid/app\n\ngo 1.20\n',
      'calc/calc.go': 'package calc\n',
      'calc/calc_test.go': oldTests,
    };
    const changes = {
      'calc/calc.go': 'package calc\n\nfunc One() int { return 1 }\n',
      'calc/calc_test.go': `${oldTests}\nfunc TestOne(t *testing.T) {\n\tif One() != 1 {\n\t\tt.Fail()\n\t}\n}\n`,
    };
    expect(await proveChange({ files, changes, checks: ['go test ./...'] })).toEqual([
      'proven',
      'calc/calc_test.go TestOne: failed, passed',
    ]);
  },
  GO_TIMEOUT_MS,
);

const createRustTests = (input: number): string =>
  `#[cfg(test)]\nmod tests {\n    use super::*;\n\n    #[test]\n    fn works() {\n        assert_eq!(abs(${input}), 1);\n    }\n}\n`;
const RUST_FIX = 'pub fn abs(n: i32) -> i32 { n.abs() }\n';

testWithProgram('cargo').each<[Record<string, string>, string[]]>([
  [{ 'src/lib.rs': RUST_FIX + createRustTests(-1) }, ['proven', 'src/lib.rs tests::works: failed, passed']],
  [{ 'src/lib.rs': RUST_FIX + createRustTests(1) }, ['passes_on_base', 'src/lib.rs tests::works: passed, passed']],
  [
    { 'src/lib.rs': 'pub mod calc;\n', 'src/calc.rs': RUST_FIX + createRustTests(-1) },
    ['proven', 'src/calc.rs calc::tests::works: failed, passed'],
  ],
])("inline Rust tests run on the base's source (%#)", async (changes, expected) => {
  const files = {
    'Cargo.toml': '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n',
    '.gitignore': 'target\nCargo.lock\n',
    'src/lib.rs': 'pub fn abs(n: i32) -> i32 { n }\n',
  };
  const env = { RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), '.rustup') };
  expect(await proveChange({ files, changes, env, checks: ['cargo test'] })).toEqual(expected);
});
