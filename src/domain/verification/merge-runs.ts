import type { CheckRun, FailedStep, TestCase, TestReport } from './check-run.js';
import { intersectOutputs } from './problem-lines.js';

/** Maps each test to an identifier that is stable across runs. Tests with the same name are told apart by order. */
export function indexCases(report: TestReport | null): Map<string, TestCase> {
  const occurrenceCounts = new Map<string, number>();
  const cases = new Map<string, TestCase>();
  for (const testCase of report?.cases ?? []) {
    const name = JSON.stringify([testCase.file, testCase.name]);
    const occurrence = occurrenceCounts.get(name) ?? 0;
    occurrenceCounts.set(name, occurrence + 1);
    cases.set(`${name}${occurrence}`, testCase);
  }
  return cases;
}

/** Returns `report`, in which each failed test that passed in `otherReport`, of the same commit, counts as passed. */
export function discountFlakyTests(report: TestReport | null, otherReport: TestReport | null): TestReport | null {
  const otherCases = indexCases(otherReport);
  const cases = [...indexCases(report)].map(([id, testCase]) => {
    const otherCase = otherCases.get(id);
    return testCase.status === 'failed' && otherCase?.status === 'passed' ? otherCase : testCase;
  });
  return report && { ...report, cases };
}

function intersectSteps(steps: FailedStep[], otherSteps: FailedStep[]): FailedStep[] {
  return steps.flatMap((step) => {
    const outputs = otherSteps.filter(({ command }) => command === step.command).map(({ output }) => output);
    // A step whose arguments vary cannot be matched, so it is dropped only if the other run has fewer failed steps.
    if (outputs.length === 0) return otherSteps.length < steps.length ? [] : [step];
    if (step.output === null || outputs.includes(null)) return [step];
    return [{ ...step, output: intersectOutputs(step.output, outputs.join('\n')) }];
  });
}

/** Combines two runs of one command on one commit. What failed in only one of them is flaky, and is left out. */
export function mergeRuns(first: CheckRun, second: CheckRun): CheckRun {
  if (first.passed || second.passed) return first.passed ? first : second;
  const countCases = ({ report }: CheckRun): number => report?.cases.length ?? 0;
  // A file that failed to load in one run hides its tests there.
  const [run, otherRun] = countCases(first) > countCases(second) ? [first, second] : [second, first];
  return {
    ...run,
    report: discountFlakyTests(run.report, otherRun.report),
    failedSteps: intersectSteps(run.failedSteps ?? [], otherRun.failedSteps ?? []),
  };
}
