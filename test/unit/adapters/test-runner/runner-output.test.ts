import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { parseCargoOutput } from '../../../../src/adapters/test-runner/hooks/cargo-output.js';
import { createGoEventParser } from '../../../../src/adapters/test-runner/hooks/go-events.js';

const readRecording = (name: string): string =>
  readFileSync(join(import.meta.dirname, 'recordings', `${name}.txt`), 'utf8');

test.each(['go-1.23', 'go-1.26'])('the events of %s become test results and plain text', (name) => {
  const { packages, parseLine } = createGoEventParser(false);
  const text = readRecording(name)
    .split(/(?<=\n)/)
    .map(parseLine)
    .join('');
  const tests = [...(packages.get('example.com/sample/a')?.tests ?? [])];
  expect(tests.map(([testName, { status }]) => `${status} ${testName}`)).toEqual([
    'passed TestPasses',
    'skipped TestSkipped',
    'failed TestTable',
    'failed TestTable/case',
  ]);
  expect(packages.get('example.com/sample/broken')).toMatchObject({ hasFailed: true, hasBuildError: true });
  expect(text).toMatch(/--- FAIL: TestTable\/case.*\n +a_test.go:7: wrong sum/);
  expect(text).not.toMatch(/only when verbose|=== RUN|"Action"/);
});

describe('cargo test', () => {
  const summarizeTargets = (output: string): string[] =>
    parseCargoOutput(output).map(
      ({ tests, hasFinished }) => `${hasFinished}: ${tests.map(({ name, status }) => `${status} ${name}`).join(', ')}`,
    );
  const output = readRecording('cargo-1.95');

  test.each(['\n', '\r\n'])("ignores a test's own output, and notices a crash (%j)", (lineBreak) => {
    expect(summarizeTargets(output.replaceAll('\n', lineBreak))).toEqual([
      'true: failed fails, passed passes',
      'false: passed first',
      'true: failed src/lib.rs - sum (line 1)',
      'true: passed src/lib.rs - sum (line 4)',
    ]);
  });

  test('finds the failures when output is not captured', () => {
    expect(summarizeTargets(readRecording('cargo-1.95-nocapture'))).toEqual(['true: failed fails, passed passes']);
  });

  test('never reports a failed test as passed, wherever the output ends', () => {
    fc.assert(
      fc.property(fc.nat(output.length), (length) => {
        expect(summarizeTargets(output.slice(0, length)).join()).not.toMatch(/passed (fails|second|printed)/);
      }),
      { seed: 1 },
    );
  });
});
