import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { stripControlCharacters } from '../../../domain/text.js';
import { type CargoTarget, parseCargoOutput } from './cargo-output.js';
import { openReport, shouldKeepGoing, type WriteRecord } from './report-writer.js';
import { createLineSplitter, readProgramOutput, runProgram } from './run-program.js';

interface CargoMetadata {
  workspace_root: string;
  packages: { targets: { name: string; src_path: string }[] }[];
}

const UNSUPPORTED_FLAG_PATTERN = /^(--no-run|--list|--message-format|--format|--help|-h)(=|$)/;
const QUIET_FLAG_PATTERN = /^(-q|--quiet)$/;
/** The lines that `--quiet` omits. The flag itself would also omit the names of the tests. */
const PROGRESS_PATTERN =
  /^ +(Compiling|Finished|Running|Doc-tests|Download\w+|Updating|Locking) |^test .* \.\.\. (ok|ignored)/;

async function readMetadata(args: string[]): Promise<CargoMetadata | null> {
  const manifestArgs = args.filter(
    (arg, index) => /^--manifest-path/.test(arg) || args[index - 1] === '--manifest-path',
  );
  const toolchainArgs = args.slice(0, 1).filter((arg) => arg.startsWith('+'));
  const metadataArgs = ['metadata', '--no-deps', '--offline', '--format-version=1'];
  try {
    return JSON.parse(await readProgramOutput('cargo', [...toolchainArgs, ...metadataArgs, ...manifestArgs]));
  } catch {
    return null;
  }
}

/** Returns the file of the innermost module of `testName` that has one, in the crate whose root is `rootPath`. */
function findModuleFile(rootPath: string, testName: string): string {
  let [file, directory] = [rootPath, dirname(rootPath)];
  for (const moduleName of testName.split('::').slice(0, -1)) {
    directory = join(directory, moduleName);
    file = [`${directory}.rs`, join(directory, 'mod.rs')].find((path) => existsSync(path)) ?? file;
  }
  return file;
}

/** Returns the root source file of `target`. Several packages of a workspace may have a target of the same name. */
function findRootPath(target: CargoTarget, metadata: CargoMetadata | null): string | null {
  const rootPaths = (metadata?.packages ?? [])
    .flatMap(({ targets }) => targets)
    .filter(
      ({ name, src_path }) =>
        name.replace(/-/g, '_') === target.crateName && src_path.endsWith(target.sourcePath ?? ''),
    )
    .map(({ src_path }) => src_path);
  const countDeclaredTests = (rootPath: string): number =>
    target.tests.filter(
      ({ name }) =>
        name && readFileSync(findModuleFile(rootPath, name), 'utf8').includes(`fn ${name.split('::').pop()}(`),
    ).length;
  return (
    rootPaths.filter((path) => existsSync(path)).sort((a, b) => countDeclaredTests(b) - countDeclaredTests(a))[0] ??
    null
  );
}

function reportTarget(write: WriteRecord, target: CargoTarget, metadata: CargoMetadata | null): void {
  const rootPath = findRootPath(target, metadata);
  // Documentation tests of one item differ only in their line, so they need a stable order.
  const tests = [...target.tests].sort((a, b) => String(a.name).localeCompare(String(b.name), 'en', { numeric: true }));
  for (const test of tests) {
    const name = test.name ?? '';
    // The line number of a documentation test changes with unrelated edits.
    const [, documentPath, itemName] = /^(.+?) - (.*?) ?\(line \d+\)$/.exec(name) ?? [];
    if (documentPath) {
      write({
        ...test,
        file: metadata && join(metadata.workspace_root, documentPath),
        name: `${itemName} (doctest)`.trim(),
      });
      continue;
    }
    write({ ...test, file: rootPath && findModuleFile(rootPath, name) });
  }
  if (!target.hasFinished) write({ file: rootPath, name: null, status: 'failed', message: target.output });
}

/** Runs `cargo test` with `--no-fail-fast`, and reports its tests. Other commands run unchanged. */
export async function runCargo(args: string[]): Promise<number> {
  const subcommand = args.find((arg) => !/^[-+]/.test(arg)) ?? '';
  if (!/^t(est)?$/.test(subcommand) || args.some((arg) => UNSUPPORTED_FLAG_PATTERN.test(arg)))
    return runProgram('cargo', args);
  const write = openReport();
  const isQuiet = args.some((arg) => QUIET_FLAG_PATTERN.test(arg));
  const testArgs = args.filter((arg) => !QUIET_FLAG_PATTERN.test(arg) && arg !== '--no-fail-fast');
  testArgs.splice(testArgs.indexOf(subcommand) + 1, 0, '--no-fail-fast');
  process.env.CARGO_TERM_QUIET = 'false';
  let output = '';
  // One pipe for both streams keeps each target's name, on stderr, before its tests, on stdout.
  const exitCode = await runProgram('sh', ['-c', 'exec cargo "$@" 2>&1', 'sh', ...testArgs], {
    onStdout: createLineSplitter((line) => {
      output += line;
      if (!isQuiet || !PROGRESS_PATTERN.test(stripControlCharacters(line))) process.stdout.write(line);
    }),
    onStderr: (chunk) => process.stderr.write(chunk),
  });
  const targets = parseCargoOutput(output);
  const metadata = await readMetadata(args);
  for (const target of targets) reportTarget(write, target, metadata);
  if (/^error: could not compile/m.test(stripControlCharacters(output)) && targets.length === 0)
    write({ file: null, name: null, status: 'failed', message: output });
  const isExplained = exitCode === 0 || targets.some(({ tests }) => tests.some(({ status }) => status === 'failed'));
  const isParsed = targets.length > 0 || !/^running [1-9]/m.test(output);
  if (!isExplained || !isParsed || !targets.every(({ hasFinished }) => hasFinished)) return exitCode;
  write('complete');
  return shouldKeepGoing() ? 0 : exitCode;
}
