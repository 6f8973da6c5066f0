import { formatCount, toSingleLine } from '../text.js';
import type { CheckRun, TestCase } from './check-run.js';

const MAX_LISTED_TESTS = 5;

const listExecutedTests = (runs: CheckRun[]): TestCase[] =>
  runs.flatMap(({ report }) => report?.cases ?? []).filter(({ name, status }) => name !== null && status !== 'skipped');

function countBy(tests: TestCase[], field: 'file' | 'name'): Map<string | null, number> {
  const counts = new Map<string | null, number>();
  for (const test of tests) counts.set(test[field], (counts.get(test[field]) ?? 0) + 1);
  return counts;
}

/**
 * Describes the tests that run on the base and not on the branch, whatever the cause, or returns null. A test has only
 * moved if its name still runs as often, and has only been renamed if its file runs as many tests.
 */
export function describeLostTests(runs: CheckRun[], baseRuns: CheckRun[]): string | null {
  // A failing check is compared with the base anyway, and its report may be incomplete.
  const passedCommands = new Set(runs.filter(({ passed }) => passed).map(({ command }) => command));
  const baseTests = listExecutedTests(baseRuns.filter(({ command }) => passedCommands.has(command)));
  const tests = listExecutedTests(runs);
  const findShortages = (field: 'file' | 'name'): Set<string | null> => {
    const counts = countBy(tests, field);
    return new Set(
      [...countBy(baseTests, field)].filter(([key, count]) => (counts.get(key) ?? 0) < count).map(([key]) => key),
    );
  };
  const [files, names] = [findShortages('file'), findShortages('name')];
  const lostTests = baseTests.filter(({ file, name }) => files.has(file) && names.has(name));
  if (lostTests.length === 0) return null;
  const examples = lostTests
    .slice(0, MAX_LISTED_TESTS)
    .map(({ file, name }) => toSingleLine([file, name].filter(Boolean).join(': '), 150));
  return `${formatCount(lostTests.length, 'test')} ran on the base and not on this branch (${examples.join('; ')})`;
}
