import { posix } from 'node:path';
import { GRADLE_FILES } from '../ecosystems/compiled-languages.js';
import { findPythonEnvironment } from '../ecosystems/python.js';
import { createObstacle, type Obstacle } from '../obstacle.js';
import { type CommandAnalysis, createOpaqueRun, type Scope, type ToolRun } from './invocation.js';
import { type KnownTool, removeCosmeticOptions, rewritesFiles } from './known-tools.js';
import { findMissingProgram, findMissingPythonLibraries } from './program-availability.js';

export type ToolAnalysis = Pick<CommandAnalysis, 'words' | 'phase' | 'toolRuns' | 'obstacle'>;

/** These import the code under test, so they need its dependencies. */
const IMPORTING_PYTHON_TOOLS = /^(pytest|unittest|mypy|pyright|pylint)$/;
const LOCAL_JVM_TASK =
  /^(clean|compile|test|package|verify|install|build|check|assemble|(.*:)?(test|check|lint|detekt)|\w+(Check|Test))$/;

export function createToolRun(directory: string, name: string, args: string[], isTestRunner: boolean): ToolRun {
  const significantArgs = removeCosmeticOptions(args).filter((arg) => !/^(\.\/?|\.\/\.\.\.|run|discover)$/.test(arg));
  const operands = significantArgs
    .filter((arg) => !arg.startsWith('-'))
    .map((arg) => posix.normalize(arg).replace(/\/$/, ''));
  const options = significantArgs.filter((arg) => arg.startsWith('-')).sort();
  // Without `./...`, `go test` covers one package.
  const isUnfiltered = isTestRunner && operands.length === 0 && (name !== 'go test' || args.includes('./...'));
  const isSinglePackage = name === 'go test' && operands.length === 0 && !isUnfiltered;
  return { id: [directory, name, ...options].join(' '), operands: isSinglePackage ? ['.'] : operands, isUnfiltered };
}

/** flake8 descends into the `.venv` that the set-up creates. */
function lintsVirtualEnvironment({ context, directory }: Scope, args: string[]): boolean {
  const settings = ['.flake8', 'setup.cfg', 'tox.ini'].map((name) =>
    context.files.readFile(posix.join(directory, name)),
  );
  const lintsRoot = args.includes('.') || args.every((arg) => arg.startsWith('-'));
  return (
    lintsRoot &&
    findPythonEnvironment(context, directory)?.directory === directory &&
    !/venv/.test([...settings, ...args].join())
  );
}

function findToolObstacle(tool: KnownTool, args: string[], scope: Scope): Obstacle | null {
  const [program = '', subcommand = ''] = tool.name.split(' ');
  if (rewritesFiles(tool, args)) return createObstacle('rewrites_files', [tool.name, ...args].join(' '));
  if (program === 'flake8' && lintsVirtualEnvironment(scope, args))
    return createObstacle('missing_file', 'flake8 setting that excludes .venv');
  const isCargoPlugin = program === 'cargo' && /^(fmt|clippy|nextest)$/.test(subcommand);
  return (
    (program === 'unittest' ? null : findMissingProgram(program, scope)) ??
    (isCargoPlugin ? findMissingProgram(`cargo-${subcommand}`, scope) : null) ??
    (IMPORTING_PYTHON_TOOLS.test(program) ? findMissingPythonLibraries(scope) : null)
  );
}

export function analyzeKnownTool(tool: KnownTool, words: string[], scope: Scope): ToolAnalysis {
  const args = words.slice(tool.name.split(' ').length);
  const emitsOutput = tool.name === 'tsc' && args.some((arg) => /^(-b|--build|--outDir)$/.test(arg));
  return {
    words,
    phase: emitsOutput ? 'build' : tool.phase,
    toolRuns: [{ ...createToolRun(scope.directory, tool.name, args, tool.phase === 'test'), isKnownTool: true }],
    obstacle: findToolObstacle(tool, args, scope),
  };
}

/** Returns null unless `words` runs Gradle or Maven. */
export function analyzeJvmBuild(words: string[], scope: Scope): ToolAnalysis | null {
  const [program = '', ...args] = words;
  const [, wrapper, name = wrapper] = /^(?:\.\/(gradle|mvn)w|(gradle|mvn))$/.exec(program) ?? [];
  if (!name) return null;
  const { directory, context } = scope;
  const locate = (file: string): string => posix.join(directory, file);
  const buildFiles = (name === 'mvn' ? ['pom.xml'] : GRADLE_FILES).map(locate).filter(context.toolchainFiles.hasFile);
  const tasks = args.filter(
    (arg, index) => !arg.startsWith('-') && !/^(-x|-f|--file|-pl|-P)$/.test(args[index - 1] ?? ''),
  );
  const runsTests =
    tasks.some((task) => /^(test|package|verify|install|build|check)$/.test(task)) &&
    !/(^| )(-DskipTests|-Dmaven\.test\.skip|-Dtest|-x|-pl|--tests)\b/.test(args.join(' '));
  const findObstacle = (): Obstacle | null => {
    const unknownTask = tasks.find((task) => !LOCAL_JVM_TASK.test(task) || /connected|integration/i.test(task));
    if (unknownTask || tasks.length === 0) return createObstacle('unrecognized', `${name} ${unknownTask ?? ''}`.trim());
    if (buildFiles.length === 0 || (wrapper && !context.toolchainFiles.isExecutable(locate(program))))
      return createObstacle('missing_file', `build file or executable for ${program}`);
    if (buildFiles.some((path) => context.files.readFile(path).includes('testcontainers')))
      return createObstacle('service', 'Testcontainers');
    return findMissingProgram(wrapper ? 'java' : name, scope);
  };
  const otherTasks = tasks.filter((task) => task !== 'clean' && !(runsTests && task === 'test'));
  return {
    words: name === 'gradle' && !args.includes('--no-daemon') ? [program, '--no-daemon', ...args] : words,
    phase: 'test',
    toolRuns: [...(runsTests ? ['all tests'] : []), ...otherTasks].map((task) =>
      createOpaqueRun(`${directory} ${name} ${task}`),
    ),
    obstacle: findObstacle(),
  };
}
