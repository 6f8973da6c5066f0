import { expect, test } from '@jest/globals';
import { describeWithTool } from '../../../support/required-tools.js';
import { createProject, hasProgram, listCases } from './use-project.js';

describeWithTool('cargo', hasProgram('cargo'))('cargo test', () => {
  const manifest = '[package]\nname = "sample-crate"\nversion = "0.1.0"\nedition = "2021"\n';

  test('reports the targets after a failed one, with the file of each test', async () => {
    const project = createProject({
      'Cargo.toml': manifest,
      'src/lib.rs': '/// ```\n/// assert!(true);\n/// ```\npub mod sum;\n',
      'src/sum.rs': `#[cfg(test)]
mod tests {
    #[test] fn fails() { println!("test printed ... ok"); panic!("wrong sum") }
    #[test] #[should_panic] fn panics() { panic!() }
    #[test] #[ignore] fn is_ignored() {}
}`,
      'tests/api.rs': '#[test] fn passes() {}',
    });
    const run = await project.runCheck('cargo test -q');
    expect(listCases(run)).toEqual([
      'failed src/sum.rs sum::tests::fails',
      'passed src/lib.rs sum (doctest)',
      'passed src/sum.rs sum::tests::panics',
      'passed tests/api.rs passes',
      'skipped src/sum.rs sum::tests::is_ignored',
    ]);
    expect(run).toMatchObject({ passed: false, report: { isComplete: true } });
    expect(run.report?.cases.find(({ status }) => status === 'failed')?.message).toContain('wrong sum');
    expect(run.output).not.toContain('Compiling');
  });

  test('is incomplete after a compile error', async () => {
    const project = createProject({ 'Cargo.toml': manifest, 'src/lib.rs': 'fn broken( {' });
    const run = await project.runCheck('cargo test', { keepsGoing: true });
    expect(listCases(run)).toEqual(['failed null null']);
    expect(run).toMatchObject({ passed: false, report: { isComplete: false } });
  });
});
