import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createGoEventParser, type GoPackage } from './go-events.js';
import { openReport, shouldKeepGoing, type WriteRecord } from './report-writer.js';
import { createLineSplitter, readProgramOutput, runProgram } from './run-program.js';

const MAX_RESTARTS = 10;
/** With these flags, the command runs no tests or its output is not test events. */
const UNSUPPORTED_FLAG_PATTERN = /^--?(c|n|h|help|list|bench|fuzz)(=|$)/;

interface GoCommand {
  /** `-C` and its value, which must come first. */
  directoryArgs: string[];
  /** The arguments after `test`, without `-failfast` and `-skip`. */
  args: string[];
  skipPatterns: string[];
}

function parseCommand(allArgs: string[]): GoCommand | null {
  const args = [...allArgs];
  const removeFlag = (name: string): string[] => {
    const index = args.findIndex((arg) => new RegExp(`^--?${name}(=|$)`).test(arg));
    if (index < 0) return [];
    const words = args.splice(index, args[index]?.includes('=') ? 1 : 2);
    return [`-${name}`, words.join('=').replace(/^[^=]*=/, '')];
  };
  const directoryArgs = removeFlag('C');
  const skipPatterns = removeFlag('skip').slice(1);
  if (args.shift() !== 'test' || args.some((arg) => UNSUPPORTED_FLAG_PATTERN.test(arg))) return null;
  return { directoryArgs, skipPatterns, args: args.filter((arg) => !/^--?(test\.)?failfast(=|$)/.test(arg)) };
}

async function runTests(
  { directoryArgs, args, skipPatterns }: GoCommand,
  printsOutput: boolean,
): Promise<{ exitCode: number; packages: Map<string, GoPackage>; stderr: string }> {
  const flags = [...args, ...(process.env.GOFLAGS ?? '').split(' ')];
  const hasFlag = (name: string): boolean => flags.some((flag) => new RegExp(`^--?${name}(=true)?$`).test(flag));
  const isJson = hasFlag('json');
  const { packages, parseLine } = createGoEventParser(hasFlag('v'));
  const skipArgs = skipPatterns.length > 0 ? [`-skip=${skipPatterns.join('|')}`] : [];
  let stderr = '';
  const exitCode = await runProgram(
    'go',
    ['test', ...directoryArgs, '-json', '-failfast=false', ...skipArgs, ...args],
    {
      onStdout: createLineSplitter((line) => {
        const text = parseLine(line);
        if (printsOutput) process.stdout.write(isJson ? line : text);
      }),
      onStderr(chunk) {
        stderr += chunk;
        if (printsOutput) process.stderr.write(chunk);
      },
    },
  );
  for (const goPackage of packages.values()) if (goPackage.hasFailed) markCrashedTest(goPackage);
  return { exitCode, packages, stderr };
}

/** Marks the test that was running when the binary exited as failed. If several were running, the cause is unknown. */
function markCrashedTest({ tests }: GoPackage): void {
  const runningTests = [...tests].filter(([, { status }]) => status === null);
  const leafTests = runningTests.filter(([name]) => !runningTests.some(([other]) => other.startsWith(`${name}/`)));
  const hasPanicked = [...tests.values()].some(({ status, output }) => status === 'failed' && /^panic: /m.test(output));
  if (leafTests.length === 1 && !hasPanicked) for (const [, test] of runningTests) test.status = 'failed';
}

/** Returns `-skip` patterns for the tests that have ended. A failed parent runs again for its remaining subtests. */
function listSkipPatterns({ tests }: GoPackage): string[] {
  const names = [...tests.keys()];
  const escapeSegment = (segment: string): string =>
    `^${segment.replace(/[^\w]/g, (text) => (text < '\u0080' ? `\\${text}` : text))}$`;
  return [...tests]
    .filter(
      ([name, { status }]) => status && (status !== 'failed' || !names.some((other) => other.startsWith(`${name}/`))),
    )
    .map(([name]) => name.split('/').map(escapeSegment).join('/'));
}

/** A panic ends the test binary, so runs it again without the tests that have ended, until it finishes. */
async function runRemainingTests(command: GoCommand, name: string, goPackage: GoPackage): Promise<void> {
  let previousCount = 0;
  // Another timeout would only delay the result.
  const hasTimedOut = (): boolean =>
    [goPackage, ...goPackage.tests.values()].some(({ output }) => output.includes('panic: test timed out'));
  for (let restart = 0; restart < MAX_RESTARTS && !goPackage.hasFinished && !hasTimedOut(); restart++) {
    const endedTests = listSkipPatterns(goPackage);
    if (endedTests.length === previousCount) return;
    previousCount = endedTests.length;
    const { packages } = await runTests({ ...command, skipPatterns: [...command.skipPatterns, ...endedTests] }, false);
    for (const [testName, test] of packages.get(name)?.tests ?? [])
      if (!goPackage.tests.get(testName)?.status) goPackage.tests.set(testName, test);
    goPackage.hasFinished = packages.get(name)?.hasFinished ?? false;
  }
}

function findTestFiles(directory: string): Map<string, string> {
  const files = new Map<string, string>();
  try {
    for (const path of readdirSync(directory).filter((name) => name.endsWith('_test.go')))
      for (const [, name = ''] of readFileSync(join(directory, path), 'utf8').matchAll(/^func ([^\s(]+)\(/gm))
        files.set(name, join(directory, path));
  } catch {
    // The tests are then attributed to the directory.
  }
  return files;
}

function reportPackage(write: WriteRecord, goPackage: GoPackage, directory: string | null, stderr: string): void {
  const files = directory ? findTestFiles(directory) : null;
  for (const [name, { status, output }] of goPackage.tests) {
    const file = files?.get(name.split('/')[0] ?? '') ?? directory;
    if (status) write({ file, name, status, ...(status === 'failed' && { message: output }) });
  }
  if (goPackage.hasFailed && ![...goPackage.tests.values()].some(({ status }) => status === 'failed'))
    write({ file: directory, name: null, status: 'failed', message: stderr + goPackage.output });
}

/** Runs `go test` with `-json`, and prints the text that it would print without. Other commands run unchanged. */
export async function runGo(args: string[]): Promise<number> {
  const command = parseCommand(args);
  if (!command) return runProgram('go', args);
  const write = openReport();
  const { exitCode, packages, stderr } = await runTests(command, true);
  const listArgs = ['list', ...command.directoryArgs, '-e', '-f', '{{.ImportPath}}\t{{.Dir}}', ...packages.keys()];
  const listedLines = (await readProgramOutput('go', listArgs)).split('\n').map((line) => line.split('\t'));
  const directories = new Map(listedLines.map(([name, directory]) => [name, directory]));
  const failedPackages = [...packages].filter(([, { hasFailed }]) => hasFailed);
  const builtPackages = failedPackages.filter(([, { hasBuildError }]) => !hasBuildError);
  for (const [name, goPackage] of builtPackages) await runRemainingTests(command, name, goPackage);
  for (const [name, goPackage] of packages) reportPackage(write, goPackage, directories.get(name) || null, stderr);
  // A pattern or import that cannot be resolved may stop every package, not only its own.
  const hasSetupError =
    failedPackages.some(([, { output }]) => output.includes('[setup failed]')) &&
    packages.size === failedPackages.length;
  const isExplained = exitCode === 0 || (failedPackages.length > 0 && !hasSetupError);
  if (!isExplained || builtPackages.some(([, { hasFinished }]) => !hasFinished)) return exitCode;
  write('complete');
  return shouldKeepGoing() ? 0 : exitCode;
}
