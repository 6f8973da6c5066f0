import { stripControlCharacters } from '../../../domain/text.js';
import type { TestCase } from '../../../domain/verification/check-run.js';

/** The results of one test executable, or of one crate's documentation tests. */
export interface CargoTarget {
  /** Relative to the package. Null for documentation tests, and with --verbose. */
  sourcePath: string | null;
  crateName: string;
  tests: Omit<TestCase, 'file'>[];
  /** False if the executable crashed, or failed without the standard harness. */
  hasFinished: boolean;
  output: string;
}

const HEADER_PATTERN =
  /^ +(?:Running (?:\w+ )?(?<path>[^`]+) \(.*\/(?<executable>\w+)-[0-9a-f]+\)|Doc-tests (?<library>\S+))$/;
/** With --verbose, cargo prints the command line of each compiler and test executable instead. */
const VERBOSE_HEADER_PATTERN = /^ +Running `(?!.* --crate-name ).*\/deps\/(?<executable>\w+)-[0-9a-f]+\b/;
const START_PATTERN = /^running (\d+) tests?$/m;
const RESULT_PATTERN = /^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored; (\d+) measured/;
const TEST_PATTERN = /(?:^|\W)test (.+?)(?: - (?:should panic|compile fail|compile))? \.\.\. ?(.*)$/;

/** Returns the index of the line that ends the run of a harness. A failed test's output may contain similar lines. */
function findResultIndex(lines: string[]): number {
  const testCount = Number(START_PATTERN.exec(lines.join('\n'))?.[1]);
  const sumCounts = (line: string): number | undefined =>
    RESULT_PATTERN.exec(line)
      ?.slice(1)
      .reduce((sum, count) => sum + Number(count), 0);
  return lines.map(sumCounts).lastIndexOf(testCount);
}

function parseTests(lines: string[], resultIndex: number): CargoTarget['tests'] {
  const detailsIndex = lines.findIndex((line) => /^(failures|successes):$/.test(line));
  // With --nocapture, output separates a name from its status, so the final list is the reliable source.
  const listIndex = resultIndex < 0 ? -1 : lines.lastIndexOf('failures:', resultIndex);
  const failedNames = new Set(listIndex < 0 ? [] : lines.slice(listIndex, resultIndex).map((line) => line.trim()));
  const sections = lines
    .slice(0, listIndex)
    .join('\n')
    .split(/^---- (.+) stdout ----$/m);
  return lines.slice(0, detailsIndex < 0 ? undefined : detailsIndex).flatMap((line): CargoTarget['tests'] => {
    const [, name, outcome = ''] = TEST_PATTERN.exec(line) ?? [];
    if (!name) return [];
    if (failedNames.has(name) || outcome === 'FAILED') {
      const sectionIndex = sections.indexOf(name);
      return [{ name, status: 'failed', message: sectionIndex < 0 ? '' : sections[sectionIndex + 1]?.trim() }];
    }
    if (outcome.startsWith('ignored')) return [{ name, status: 'skipped' }];
    return outcome === 'ok' || resultIndex >= 0 ? [{ name, status: 'passed' }] : [];
  });
}

/** The output of one harness. Edition 2024 runs two for the documentation tests of a crate. */
interface Section {
  header: Partial<Record<string, string>>;
  lines: string[];
}

function splitSections(output: string): Section[] {
  const sections: Section[] = [];
  let isInFailureDetails = false;
  for (const line of stripControlCharacters(output).split('\n')) {
    const { header, lines } = sections[sections.length - 1] ?? { header: {}, lines: [] };
    const newHeader = (HEADER_PATTERN.exec(line) ?? VERBOSE_HEADER_PATTERN.exec(line))?.groups;
    const isNextBatch = Boolean(header.library) && START_PATTERN.test(line) && findResultIndex(lines) >= 0;
    if (!isInFailureDetails && (newHeader || isNextBatch))
      sections.push({ header: newHeader ?? header, lines: [line] });
    else lines.push(line);
    if (line === 'failures:') isInFailureDetails = true;
    else if (RESULT_PATTERN.test(line) && findResultIndex(lines) === lines.length - 1) isInFailureDetails = false;
  }
  return sections;
}

/** Parses the interleaved stdout and stderr of `cargo test`, which has no stable machine-readable format. */
export function parseCargoOutput(output: string): CargoTarget[] {
  const parsedSections = splitSections(output).map(({ header, lines }) => {
    const resultIndex = findResultIndex(lines);
    return { header, lines, resultIndex, tests: parseTests(lines, resultIndex) };
  });
  return parsedSections.map(({ header, lines, resultIndex, tests }) => {
    const hasFailedTest = parsedSections.some(
      (section) => section.header === header && section.tests.some(({ status }) => status === 'failed'),
    );
    const hasCrashed = resultIndex < 0 && lines.some((line) => START_PATTERN.test(line));
    const hasError = lines.some((line) => /^error: (doc)?test failed/.test(line));
    return {
      sourcePath: header.path ?? null,
      crateName: header.executable ?? header.library ?? '',
      tests,
      hasFinished: !hasCrashed && (hasFailedTest || !hasError),
      output: lines.join('\n'),
    };
  });
}
