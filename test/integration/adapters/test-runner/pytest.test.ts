import { expect, test } from '@jest/globals';
import { describeWithTool } from '../../../support/required-tools.js';
import { createProject, hasProgram, listCases } from './use-project.js';

describeWithTool('pytest', hasProgram('pytest'))('pytest', () => {
  const project = createProject({
    'src/lib.py': 'VALUE = 1',
    'tests/test_broken.py': 'import missing_module',
    'tests/inner.py': 'def test_inner(): assert False',
    'tests/test_a.py': `
import subprocess, pytest, lib

class TestSum:
    @pytest.mark.parametrize("value", [2, 1])
    def test_value(self, value): assert lib.VALUE == value

@pytest.fixture
def resource():
    yield
    raise RuntimeError("teardown")

def test_teardown(resource): pass

@pytest.mark.xfail
def test_expected_failure(): assert False

def test_nested(): assert subprocess.run(["pytest", "tests/inner.py"]).returncode == 1
`,
    Makefile: 'test:\n\tPYTHONPATH=src pytest -x -q\n',
  });
  const expectedCases = [
    'failed tests/test_a.py TestSum::test_value[2]',
    'failed tests/test_a.py test_teardown',
    'failed tests/test_broken.py null',
    'passed tests/test_a.py TestSum::test_value[1]',
    'passed tests/test_a.py test_nested',
    'skipped tests/test_a.py test_expected_failure',
  ];

  test('reports every test despite -x, a collection error and a replaced PYTHONPATH', async () => {
    const run = await project.runCheck('make test');
    expect(listCases(run)).toEqual(expectedCases);
    expect(run).toMatchObject({ passed: false, report: { isComplete: true } });
    expect(run.output).toContain('assert 1 == 2');
  });

  test('can continue past failed tests', async () => {
    const run = await project.runCheck('make test', { keepsGoing: true, env: { PYTEST_ADDOPTS: '-k "not nested"' } });
    expect(run).toMatchObject({ passed: false, failedSteps: [], report: { isComplete: true } });
  });

  test('is incomplete if conftest.py fails to load', async () => {
    const run = await createProject({ 'conftest.py': 'import missing_module' }).runCheck('pytest');
    expect(run).toMatchObject({ passed: false, report: { cases: [], isComplete: false } });
  });
});
