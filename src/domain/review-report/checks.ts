import { formatDuration } from '../text.js';
import { addsNoFailure, type CheckResult, type Inspection } from '../verification/evidence.js';
import { type Entry, listCodeSpans, type Span } from './document.js';

export function createCheckEntry(check: CheckResult, head: string | null): Entry {
  const { command, passed, commit, ms, output, failsOnBase, isFlaky } = check;
  const text: Span[] = [{ code: command }, ' on ', { commit }, ` in ${formatDuration(ms)}`];
  if (commit !== head) text.push(', which is not the present commit');
  if (isFlaky) return { tone: 'warn', label: 'Flaky', text: [...text, '. It failed, then passed unchanged.'], output };
  if (passed) return { tone: commit === head ? 'good' : 'warn', label: 'Passed', text };
  if (failsOnBase) text.push('. It fails on the base branch too');
  if (check.baseComparison?.method === 'check') text.push(', and that failure may hide a new one.');
  else if (failsOnBase) text.push(addsNoFailure(check) ? ', and the change adds no failure.' : '.');
  return { tone: 'bad', label: 'Failed', text, output };
}

/** Lists the failures of `check` that the change adds, and those that the base has too. */
export function buildComparisonEntries({ passed, baseComparison }: CheckResult): Entry[] {
  if (passed || !baseComparison) return [];
  const { method, newFailures, knownFailures } = baseComparison;
  const detail = method === 'output' ? 'Compared by output lines, because the check reports no tests.' : undefined;
  const entries: Entry[] = [
    { tone: 'bad', label: 'New failures', text: listCodeSpans(newFailures), detail },
    { tone: 'warn', label: 'Known failures', text: listCodeSpans(knownFailures), detail },
  ];
  return entries.filter(({ text }) => text.length > 0);
}

/** Says where the checks ran. An inspection by an earlier release has no `target`, and had no clean checkout. */
export function describeCheckEnvironment(inspection: Inspection | null): Span[] {
  if (!inspection || inspection.checks.length === 0) return ['No checks ran.'];
  if (!inspection.target) return [];
  const { branch, commit } = inspection.target;
  return ['Run in a clean checkout of the branch, merged with ', { code: branch }, ' at ', { commit }, '.'];
}
