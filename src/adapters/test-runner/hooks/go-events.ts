import type { TestCase } from '../../../domain/verification/check-run.js';

/** One line of `go test -json`. */
interface GoEvent {
  Action?: string;
  Package?: string;
  Test?: string;
  Output?: string;
  ImportPath?: string;
  FailedBuild?: string;
}

export interface GoPackage {
  /** `status` is null for a test that started and did not end. */
  tests: Map<string, { status: TestCase['status'] | null; output: string }>;
  /** The output that belongs to no test, including build errors. */
  output: string;
  hasFailed: boolean;
  /** False if the test binary exited before it printed its result, as after a panic. */
  hasFinished: boolean;
  hasBuildError: boolean;
}

export interface GoEventParser {
  packages: Map<string, GoPackage>;
  /** Consumes one line, and returns the text that `go test` prints for it without `-json`. */
  parseLine(line: string): string;
}

const STATUSES: Record<string, TestCase['status']> = { pass: 'passed', fail: 'failed', skip: 'skipped' };

function parseEvent(line: string): GoEvent | null {
  try {
    return line.startsWith('{') ? JSON.parse(line) : null;
  } catch {
    return null;
  }
}

export function createGoEventParser(isVerbose: boolean): GoEventParser {
  const packages = new Map<string, GoPackage>();
  const buildOutputs = new Map<string, string>();
  const getPackage = (name: string): GoPackage => {
    const emptyPackage = { tests: new Map(), output: '', hasFailed: false, hasFinished: false, hasBuildError: false };
    const goPackage = packages.get(name) ?? emptyPackage;
    packages.set(name, goPackage);
    return goPackage;
  };

  function applyTestEvent({ tests }: GoPackage, name: string, { Action = '', Output = '' }: GoEvent): void {
    const test = tests.get(name) ?? { status: null, output: '' };
    tests.set(name, test);
    if (!/^=== (RUN|PAUSE|CONT|NAME)/.test(Output)) test.output += Output;
    // With `-count`, a test runs several times.
    if (test.status !== 'failed') test.status = STATUSES[Action] ?? test.status;
  }

  function formatFailedTests({ tests }: GoPackage): string {
    return [...tests.values()]
      .filter(({ status }) => status === 'failed' || status === null)
      .map(({ output }) => output.replace(/^([\s\S]*?)^( *--- FAIL.*\n)/m, '$2$1'))
      .join('');
  }

  function parseLine(line: string): string {
    const event = parseEvent(line);
    // Before Go 1.24, a build failure is plain text.
    const text = event ? (event.Output ?? '') : line;
    const brokenPackage = event?.Test ? undefined : /^FAIL\s+(\S+) \[(build|setup) failed\]/.exec(text)?.[1];
    if (brokenPackage) Object.assign(getPackage(brokenPackage), { hasFailed: true, hasBuildError: true });
    if (event?.ImportPath) buildOutputs.set(event.ImportPath, (buildOutputs.get(event.ImportPath) ?? '') + text);
    if (!event?.Package) return text;
    const goPackage = getPackage(event.Package);
    if (event.Test) {
      applyTestEvent(goPackage, event.Test, event);
      return isVerbose ? text : '';
    }
    goPackage.output += text + (buildOutputs.get(event.FailedBuild ?? '') ?? '');
    goPackage.hasFinished ||= /^(PASS|FAIL)\n/.test(text);
    goPackage.hasFailed ||= event.Action === 'fail';
    if (isVerbose) return text;
    if (event.Action === 'fail') return formatFailedTests(goPackage) + goPackage.output.replace(/^# [\s\S]*/m, '');
    return /^(ok|\?)?\s*\t/.test(text) ? text : '';
  }

  return { packages, parseLine };
}
