import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { describeWithTool } from '../../../support/required-tools.js';
import { createProject, hasProgram, listCases } from './use-project.js';

const SUITE = `
describe('sum', () => {
  it('fails', () => { throw new Error('wrong sum hunter2'); });
  it('passes', () => {});
  it.skip('is skipped', () => {});
});`;
const SUITE_CASES = [
  'failed a.test.js sum > fails',
  'failed broken.test.js null',
  'passed a.test.js sum > passes',
  'passed b.test.js starts another runner',
  'skipped a.test.js sum > is skipped',
];
const FILES = {
  'broken.test.js': "throw new Error('cannot load');",
  'inner.js': "require('node:test')('inner', () => { throw new Error('inner'); });",
};
const NESTED_TEST = `
it('starts another runner', () => {
  const { NODE_TEST_CONTEXT, ...env } = process.env;
  if (require('node:child_process').spawnSync(process.execPath, ['inner.js'], { env }).status !== 1) throw new Error('altered');
  if (env.NODE_OPTIONS !== '--no-deprecation') throw new Error(env.NODE_OPTIONS);
});`;
const env = { NODE_OPTIONS: '--no-deprecation' };
const createReporter = (hooks: string): string =>
  `class Reporter { ${hooks
    .split(' ')
    .map((hook) => `${hook}() { require('node:fs').writeFileSync('reported', ''); }`)
    .join(' ')} }`;

describe('jest', () => {
  test('reports every test despite --bail, and keeps the reporters and options of the project', async () => {
    const project = createProject({
      ...FILES,
      'a.test.js': SUITE,
      'b.test.js': NESTED_TEST,
      'reporter.js': `module.exports = ${createReporter('onRunComplete')}`,
      'package.json': JSON.stringify({ jest: { transform: {}, reporters: ['default', './reporter.js'] } }),
    });
    const run = await project.runCheck('jest -i --bail', { env });
    expect(listCases(run)).toEqual(SUITE_CASES);
    expect(run).toMatchObject({ passed: false, report: { isComplete: true } });
    expect(run.output).toMatch(/Tests: +1 failed, 1 skipped, 2 passed/);
    expect(JSON.stringify(run.report)).toContain('wrong sum [redacted]');
    expect(existsSync(join(project.path, 'reported'))).toBe(true);
  });

  test('continues past failed tests, but not past a coverage threshold', async () => {
    const project = createProject({
      'lib.js': 'exports.unused = () => 1;',
      'a.test.js': `require('./lib');${SUITE}`,
      'package.json': JSON.stringify({
        jest: { transform: {}, coverageProvider: 'v8', coverageThreshold: { global: { functions: 100 } } },
      }),
    });
    const run = await project.runCheck('jest -i && jest -i --coverage', { keepsGoing: true });
    expect(run.failedSteps).toEqual([{ command: 'jest -i --coverage', output: expect.stringContaining('threshold') }]);
  });
});

describeWithTool('vitest', hasProgram('vitest'))('vitest', () => {
  test('reports every test despite --bail, keeps the reporters of the project, and can continue', async () => {
    const project = createProject({
      ...FILES,
      'a.test.js': SUITE,
      'b.test.js': NESTED_TEST,
      'vitest.config.cjs': `module.exports = { test: { globals: true, reporters: ['default', new (${createReporter('onInit')})()] } };`,
    });
    const run = await project.runCheck('vitest run --bail=1 -c vitest.config.cjs && echo next', {
      env,
      keepsGoing: true,
    });
    expect(listCases(run)).toEqual(SUITE_CASES);
    expect(run).toMatchObject({ passed: false, failedSteps: [], report: { isComplete: true } });
    expect(run.output).toMatch(/1 failed \| 2 passed \| 1 skipped.*next$/s);
    expect(existsSync(join(project.path, 'reported'))).toBe(true);
  });
});

describe('node:test', () => {
  const imports = "const { describe, it } = require('node:test');";
  const project = createProject({ ...FILES, 'a.test.js': imports + SUITE, 'b.test.js': imports + NESTED_TEST });

  test("reports every test, and leaves the project's reporter and its exit code alone", async () => {
    const run = await project.runCheck('node --test --test-reporter=tap > output.tap', { env });
    expect(listCases(run)).toEqual(SUITE_CASES);
    expect(run).toMatchObject({ passed: false, output: '', report: { isComplete: true } });
    expect(readFileSync(join(project.path, 'output.tap'), 'utf8')).toContain('# fail 2');
  });

  test.each(['node --test', 'node a.test.js'])('continues after `%s`, even in an opaque script', async (command) => {
    const run = await project.runCheck(`sh -ec '${command}; echo next'`, { env, keepsGoing: true });
    expect(listCases(run)).toContain('failed a.test.js sum > fails');
    expect(run).toMatchObject({ passed: false, failedSteps: [], output: expect.stringMatching(/next$/) });
  });

  test('reports through a package script that replaces NODE_OPTIONS', async () => {
    const manifest = JSON.stringify({ scripts: { test: 'NODE_OPTIONS=--no-deprecation node b.test.js' } });
    const run = await createProject({
      ...FILES,
      'package.json': manifest,
      'b.test.js': imports + NESTED_TEST,
    }).runCheck('npm test');
    expect(listCases(run)).toEqual(['passed b.test.js starts another runner']);
  });

  test('is incomplete if a test ends the process', async () => {
    const source = `${imports} it('exits', () => process.exit(0)); it('is not reached', () => {});`;
    const run = await createProject({ 'a.test.js': source }).runCheck('node --test');
    expect(run.report?.isComplete).toBe(false);
  });

  test('has an empty report without test files', async () => {
    const run = await createProject({}).runCheck('node --test');
    expect(run).toMatchObject({ passed: true, report: { cases: [], isComplete: true } });
  });
});

describe('any command', () => {
  test('has no report without a runner, and keeps its whole output', async () => {
    const run = await createProject({}).runCheck('node -e "console.log(process.cwd() + \'/a.js\')"; seq 50000; exit 1');
    expect(run.report).toBeNull();
    expect(run.output).not.toContain('\n25000\n');
    expect(run.failedSteps?.[0]?.output).toMatch(/^a\.js\n1\n.*\n25000\n/s);
  });

  test('passes if Node is not allowed to read the hooks', async () => {
    const command = 'flag=$(node --help | grep -Eom1 -e "--(experimental-)?permission") && node $flag -e 0';
    expect(await createProject({}).runCheck(command)).toMatchObject({ passed: true });
  });

  test('cannot make forman follow a symlink or block on a FIFO', async () => {
    const project = createProject({ secret: '{"file":null,"name":"secret","status":"passed"}\n"complete"\n' });
    const run = await project.runCheck(
      'cd "$PYTHONPATH/../reports" && ln -s "$OLDPWD/secret" a && mkfifo b && echo { > c',
    );
    expect(run).toMatchObject({ passed: true, report: { cases: [], isComplete: false } });
  });
});

test('truncating a long failure message leaves no part of a secret', async () => {
  // One of the offsets puts the limit inside the secret.
  const source = `for (const offset of ['', 'abcd'])
    require('node:test')('fails', () => { throw new Error(offset + 'hunter2 '.repeat(3000)); });`;
  const { report } = await createProject({ 'a.test.js': source }).runCheck('node a.test.js');
  expect(report?.cases.map(({ message }) => message?.trim().split(' ').at(-1))).toEqual(['[redacted]', '[redacted]']);
});
