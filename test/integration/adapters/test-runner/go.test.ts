import { expect, test } from '@jest/globals';
import { describeWithTool } from '../../../support/required-tools.js';
import { createProject, hasProgram, listCases } from './use-project.js';

describeWithTool('go', hasProgram('go'))('go test', () => {
  test('reports every test despite -failfast, a panic, os.Exit and a build error, and prints text', async () => {
    const project = createProject({
      'go.mod': 'module example.com/sample\n\ngo 1.20\n',
      'broken/broken_test.go': 'package broken\n\nvar value int = "text"\n',
      'a/a_test.go': `package a

import ("os"; "testing")

func TestFails(t *testing.T) { t.Error("wrong sum") }
func TestTable(t *testing.T) {
	t.Run("first", func(t *testing.T) { t.Log("only when verbose") })
	t.Run("panics (a+b)", func(t *testing.T) { panic("crash") })
	t.Run("last", func(t *testing.T) {})
}
func TestExits(t *testing.T) { os.Exit(3) }
func TestSkipped(t *testing.T) { t.Skip() }
`,
    });
    const run = await project.runCheck('go test -vet=off -failfast ./... && echo next', { keepsGoing: true });
    expect(listCases(run)).toEqual([
      'failed a/a_test.go TestExits',
      'failed a/a_test.go TestFails',
      'failed a/a_test.go TestTable',
      'failed a/a_test.go TestTable/panics_(a+b)',
      'failed broken null',
      'passed a/a_test.go TestTable/first',
      'passed a/a_test.go TestTable/last',
      'skipped a/a_test.go TestSkipped',
    ]);
    expect(run).toMatchObject({ passed: false, failedSteps: [], report: { isComplete: true } });
    expect(run.output).toMatch(/--- FAIL: TestFails.*\n +a_test.go:5: wrong sum/);
    expect(run.output).toContain('cannot use "text"');
    expect(run.output).not.toMatch(/"Action"|=== RUN|only when verbose/);
  });
});
