import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { createActivityContext } from '../../../src/activities/runtime/activity-context.js';
import { createWorkerContext } from '../../../src/activities/runtime/worker-context.js';
import { executeBaseChecks } from '../../../src/activities/verification/execute-checks.js';
import { runChecks } from '../../../src/activities/verification/run-checks.js';
import { executeProcess } from '../../../src/adapters/process/execute.js';
import { findWorkspace, initializeWorkspace } from '../../../src/adapters/storage/workspace.js';
import { addsNoFailure } from '../../../src/domain/verification/evidence.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

type Files = Record<string, string>;

const run = { ticket: 'T-1', key: 'k1', branch: 'work' };
/** Appends to a file outside the tree, whose length is the number of executions. */
const COUNT = 'printf x >> "$COUNTER"';
const FAIL_ONCE = `${COUNT}; test "$(cat "$COUNTER")" != x || { echo transient; exit 1; }`;
/** Prints each TODO in the text files, as a linter would. */
const LINT_SCRIPT = '#!/bin/sh\n! grep -Hn TODO *.txt\n';

async function createRepository(files: Files = { 'a.txt': '' }, settings: object = {}) {
  const testEnv = await useTestEnvironment({ files, remote: false, settings });
  const counterPath = join(testEnv.outputDirectory, 'counter');
  const programDirectory = join(testEnv.outputDirectory, 'bin');
  const env = { ...testEnv.env, COUNTER: counterPath, PATH: [programDirectory, testEnv.env.PATH].join(delimiter) };
  const workspace = await findWorkspace(testEnv.root, env);
  const worker = await createWorkerContext({
    workspace,
    identity: await initializeWorkspace(workspace, env),
    env,
    searchable: false,
    createExecutor: () => executeProcess,
    warn: (error) => void testEnv.agent.errors.push(error),
  });
  const createContext = (signal = new AbortController().signal) => createActivityContext(worker, signal);
  const base = testEnv.git('rev-parse', 'HEAD');
  return {
    testEnv,
    programDirectory,
    countExecutions: () => (existsSync(counterPath) ? readFileSync(counterPath, 'utf8').length : 0),
    checkBase: (command: string, signal?: AbortSignal) =>
      executeBaseChecks(createContext(signal), { run, commit: base, log: () => {} }, [command]),
    /** Commits `changes` on the base, and checks the result. */
    checkChange(commands: string[], changes: Files = { 'b.txt': '' }) {
      testEnv.git('checkout', '--quiet', '--detach', base);
      for (const [path, text] of Object.entries(changes)) testEnv.write(path, text);
      testEnv.git('add', '--', ...Object.keys(changes));
      testEnv.git('commit', '--message=Change');
      const commit = testEnv.git('rev-parse', 'HEAD');
      return runChecks(createContext(), { run, head: commit, commit, base }, commands, Object.keys(changes));
    },
  };
}

/** Returns a node:test file with one test for each entry, which passes if its expression is true. */
const createSuite = (tests: Record<string, string>): string =>
  Object.entries(tests)
    .map(([name, expression]) => `require('node:test')('${name}', () => require('node:assert').ok(${expression}));`)
    .join('\n');

describe('a failure is rerun once', () => {
  test('and is flaky if it then passes, after the commands that build what it needs', async () => {
    const { checkChange } = await createRepository();
    const { results } = await checkChange(['touch built', `test -f built && { ${FAIL_ONCE}; }`]);
    expect(results).toMatchObject([{ passed: true }, { passed: true, isFlaky: true, output: 'transient' }]);
    expect(results[0]?.isFlaky).toBeUndefined();
  });

  test('in a new tree, so that it cannot pass on its own leftovers', async () => {
    const { checkChange } = await createRepository({ '.gitignore': 'leftover' });
    const { results } = await checkChange(['test ! -f b.txt || test -f leftover || ! touch leftover']);
    expect(results).toMatchObject([{ passed: false, failsOnBase: false }]);
  });

  test('if it is the set-up', async () => {
    const { checkChange } = await createRepository(undefined, { hooks: { setup: FAIL_ONCE } });
    const { results } = await checkChange(['true']);
    expect(results).toMatchObject([
      { command: FAIL_ONCE, passed: true, isFlaky: true },
      { command: 'true', passed: true },
    ]);
  });
});

describe('on a base that fails', () => {
  test('tests that follow a failing lint step are still compared', async () => {
    const { checkChange } = await createRepository({
      Makefile: 'check:\n\t./lint.sh\n\t@node a.test.js && node b.test.js\n',
      'lint.sh': LINT_SCRIPT,
      'a.txt': 'TODO old\n',
      'value.json': '1',
      'a.test.js': createSuite({ old: 'false' }),
      'b.test.js': createSuite({ value: 'require("./value.json") === 1' }),
    });
    const harmless = await checkChange(['make check'], { 'a.txt': '\nTODO old\n' });
    expect(harmless.results).toMatchObject([{ passed: false, failsOnBase: true }]);
    expect(harmless.results[0]?.baseComparison).toEqual({
      method: 'test',
      newFailures: [],
      knownFailures: ['a.test.js: old', 'a.txt:2:TODO old'],
    });
    const harmful = await checkChange(['make check'], { 'value.json': '2', 'b.txt': 'TODO new\n' });
    expect(harmful.results[0]?.baseComparison?.newFailures).toEqual(['b.test.js: value', 'b.txt:1:TODO new']);
    expect(harmful.results[0]?.output).toMatch(/^This check fails on the base too, but the branch adds 2 failures/);
  });

  test('a new problem is found in the part of the output that is not kept', async () => {
    const problems = 'TODO old\n'.repeat(5000);
    const { checkChange } = await createRepository({ 'lint.sh': LINT_SCRIPT, 'a.txt': problems, 'c.txt': problems });
    const { results } = await checkChange(['./lint.sh'], { 'b.txt': 'TODO new\n' });
    expect(results[0]?.baseComparison).toMatchObject({ method: 'output', newFailures: ['b.txt:1:TODO new'] });
  });

  test('a missing program, a silent failure and a script that exits early verify nothing', async () => {
    const { checkChange } = await createRepository({
      'check.sh': '#!/bin/sh\ntest -f x || { echo "x is missing"; exit 1; }\ntest ! -f b.txt\n',
    });
    const { results } = await checkChange(['missing-program --check', 'false', './check.sh', "sh -c 'ls x && ls'"]);
    expect(results.map(({ failsOnBase, baseComparison }) => [failsOnBase, baseComparison])).toEqual(
      Array(4).fill([true, undefined]),
    );
  });

  test('a recipe that stops at an old failure excuses nothing, wherever it is defined', async () => {
    const recipe = 'check:\n\t./lint.sh\n\ttest ! -f b.txt\n';
    const { checkChange } = await createRepository({
      'checks.mk': recipe,
      GNUmakefile: recipe,
      'lint.sh': LINT_SCRIPT,
      'a.txt': 'TODO old\n',
    });
    const { results } = await checkChange(['make check', 'make -f checks.mk check']);
    expect(results.map(addsNoFailure)).toEqual([false, false]);
  });

  test('continuing past a failed package script does not repeat the set-up', async () => {
    const { checkChange, countExecutions } = await createRepository(
      { 'package.json': '{"scripts":{"lint":"./lint.sh && ./lint.sh"}}', 'lint.sh': LINT_SCRIPT, 'a.txt': 'TODO\n' },
      { hooks: { setup: `${COUNT}; cat package.json` } },
    );
    const { results } = await checkChange(['npm run lint']);
    expect(results[0]?.baseComparison).toMatchObject({ newFailures: [] });
    expect(countExecutions()).toBe(1);
  });
});

test('a check that runs no tests where the base ran some fails', async () => {
  const { checkChange } = await createRepository({ 'a.test.js': createSuite({ works: 'true' }) });
  const { results } = await checkChange(['node --test'], { 'a.test.js': "require('node:test').skip('works');" });
  expect(results).toMatchObject([
    { passed: false, failsOnBase: false, output: expect.stringContaining('ran no tests') },
  ]);
});

test("a branch cannot pass by editing a workspace's script", async () => {
  const createManifest = (test: string): string => JSON.stringify({ name: 'core', scripts: { test } });
  const { checkChange } = await createRepository({
    'package.json': JSON.stringify({ workspaces: ['packages/*'] }),
    'packages/core/package.json': `\uFEFF${createManifest('test ! -f b.txt')}\r\n`,
    'examples/package.json': createManifest('false'),
  });
  const { results, editedScripts } = await checkChange(['npm test --workspaces'], {
    'packages/core/package.json': createManifest('true'),
    'packages/core/b.txt': '',
    'examples/package.json': createManifest('true'),
  });
  expect(editedScripts).toEqual(['packages/core/package.json']);
  expect(results).toMatchObject([
    { passed: false, failsOnBase: false, output: expect.stringContaining('only because') },
  ]);
});

test('a test file that a check executes changes with the behaviour that it asserts', async () => {
  const createTest = (value: number): string => `require('node:assert').equal(require('./value.json'), ${value});\n`;
  const { checkChange } = await createRepository({ 'value.json': '1', 'test.js': createTest(1) });
  const outcome = await checkChange(['node test.js'], { 'value.json': '2', 'test.js': createTest(2) });
  expect(outcome).toMatchObject({ results: [{ passed: true }], editedScripts: [] });
});

test('the hooks do not replace the default that a script gives to a variable, and still report', async () => {
  const { checkChange } = await createRepository({
    Makefile: 'export PYTHONPATH ?= src\nexport NODE_OPTIONS ?= --no-warnings\ncheck:\n\tnode --test\n',
    'a.test.js': createSuite({
      python: "process.env.PYTHONPATH === 'src'",
      node: "process.env.NODE_OPTIONS === '--no-warnings'",
    }),
  });
  const { runs } = await checkChange(['make check']);
  expect(runs).toMatchObject([{ passed: true, report: { cases: [{ name: 'python' }, { name: 'node' }] } }]);
});

describe('the base', () => {
  test('is checked once for concurrent and later callers, until a copied file changes', async () => {
    const { checkBase, countExecutions, testEnv } = await createRepository(
      { '.gitignore': 'local.ini' },
      { copyFiles: ['local.ini'] },
    );
    testEnv.write('local.ini', 'a');
    await Promise.all([checkBase(COUNT), checkBase(COUNT)]);
    await checkBase(COUNT);
    expect(countExecutions()).toBe(1);
    testEnv.write('local.ini', 'b');
    await checkBase(COUNT);
    expect(countExecutions()).toBe(2);
  });

  test('does not fail because of one flaky run, or of a program that has since been installed', async () => {
    const { checkBase, testEnv, programDirectory } = await createRepository();
    expect(await checkBase(FAIL_ONCE)).toMatchObject([{ passed: true }]);
    expect(await checkBase('new-program 2>/dev/null || false')).toMatchObject([{ passed: false }]);
    testEnv.write(join(programDirectory, 'new-program'), '#!/bin/sh\n', 0o755);
    expect(await checkBase('new-program 2>/dev/null || false')).toMatchObject([{ passed: true }]);
  });

  test('is checked by the next caller if the first is cancelled', async () => {
    const { checkBase, countExecutions } = await createRepository();
    const command = `${COUNT}; test "$(cat "$COUNTER")" != x || sleep 100`;
    const controller = new AbortController();
    const cancelled = checkBase(command, controller.signal);
    await waitUntil(() => countExecutions() === 1);
    const waiting = checkBase(command);
    controller.abort(new Error('cancelled'));
    await expect(cancelled).rejects.toThrow('cancelled');
    expect(await waiting).toMatchObject([{ passed: true }]);
  });
});
