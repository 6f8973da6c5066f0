import { posix } from 'node:path';
import { PHASES, type Phase } from '../check.js';
import { findNodePackage, type PackageManager } from '../ecosystems/node-project.js';
import { findPythonEnvironment } from '../ecosystems/python.js';
import { createObstacle, type Obstacle } from '../obstacle.js';
import { resolveRepositoryPath } from '../repository-path.js';
import { parseShellScript } from '../shell-script.js';
import { findHazard, isInert } from './hazards.js';
import { parseInstall } from './installs.js';
import { type CommandAnalysis, createOpaqueRun, type Invocation, type Scope, type ScriptBody } from './invocation.js';
import { findKnownTool } from './known-tools.js';
import { expandScriptRunner, parseManagerCommand, resolvePackageScript, toRequiredProject } from './package-scripts.js';
import { findMissingProgram, isNodeDependency, isSeparateTool } from './program-availability.js';
import { resolveScriptFile, resolveTaskTarget } from './repository-scripts.js';
import { findNameObstacle, inferPhaseFromName } from './script-names.js';
import { analyzeJvmBuild, analyzeKnownTool, createToolRun } from './tool-commands.js';
import { unwrapCommand, unwrapImplicitExec } from './wrappers.js';

const FILE_OPERATION = /^(cp|mv|rm|ln|sed|touch|tar|unzip|patch)$/;
const MAX_CALL_DEPTH = 6;
const EXEC_WORDS: Record<PackageManager, string[]> = {
  npm: ['npx'],
  pnpm: ['pnpm', 'exec'],
  yarn: ['yarn', 'run'],
  bun: ['bunx'],
};

export type BodyAnalysis = Pick<CommandAnalysis, 'phase' | 'toolRuns' | 'projects' | 'obstacle'>;

function createAnalysis(words: string[], { directory }: Scope, fields: Partial<CommandAnalysis> = {}): CommandAnalysis {
  return { words, env: {}, directory, phase: 'static', toolRuns: [], projects: [], obstacle: null, ...fields };
}

function mergeAnalyses(analyses: BodyAnalysis[]): BodyAnalysis {
  return {
    phase: PHASES.findLast((phase) => analyses.some((analysis) => analysis.phase === phase)) ?? 'static',
    toolRuns: analyses.flatMap(({ toolRuns }) => toolRuns),
    projects: analyses.flatMap(({ projects }) => projects),
    obstacle: analyses.find(({ obstacle }) => obstacle)?.obstacle ?? null,
  };
}

/** `MODE=integration jest` may run other tests than `jest`. */
function distinguishByVariables(analysis: CommandAnalysis, env: Record<string, string>): CommandAnalysis {
  const variables = Object.entries({ ...env, ...analysis.env }).filter(
    ([name]) => !/^(CI|NODE_(ENV|OPTIONS)|.*COLOR)$/.test(name),
  );
  const suffix = variables
    .sort()
    .map(([name, value]) => ` ${name}=${value}`)
    .join('');
  return { ...analysis, toolRuns: analysis.toolRuns.map((run) => ({ ...run, id: run.id + suffix })) };
}

/** Analyzes each command of a script. Its tool runs count only if a failure of any of them fails the script. */
export function analyzeBody(body: ScriptBody, outerScope: Scope): BodyAnalysis {
  const { text, directory, exitsOnError, ignoresVariables } = body;
  const { commands, hasControlFlow } = parseShellScript(text);
  let scope = { ...outerScope, directory };
  const analyses = commands.map(({ words, env }): BodyAnalysis => {
    const [program = '', path = ''] = words;
    if (/^(cd|pushd)$/.test(program)) {
      // A computed path is usually the root, as in `cd "$(dirname "$0")/.."`.
      scope = {
        ...scope,
        directory: (!path.includes('$') && resolveRepositoryPath(scope.directory, path)) || directory,
      };
      return createAnalysis(words, scope);
    }
    const plainAnalysis = analyzeCommand(words, scope);
    const analysis = ignoresVariables ? plainAnalysis : distinguishByVariables(plainAnalysis, env);
    const { code, subject = '' } = analysis.obstacle ?? {};
    // With control flow, a word in command position may be a function or a `case` label.
    const isMisparsed =
      hasControlFlow && code === 'missing_tool' && subject === program && !isSeparateTool(program, scope);
    return isMisparsed ? { ...analysis, obstacle: null } : analysis;
  });
  const propagatesFailure = commands
    .slice(0, -1)
    .every(({ operator }) => operator === '&&' || (exitsOnError && /^[;\n]$/.test(operator)));
  const merged = mergeAnalyses(analyses);
  if (propagatesFailure && !hasControlFlow) return merged;
  return {
    ...merged,
    toolRuns:
      merged.toolRuns.length > 0
        ? [
            {
              ...createOpaqueRun(`${directory} ${text.trim()}`),
              isKnownTool: merged.toolRuns.some((run) => run.isKnownTool),
            },
          ]
        : [],
  };
}

function analyzeInvocation(invocation: Invocation, scope: Scope): CommandAnalysis {
  const { id, names, words, directory, bodies, project } = invocation;
  const innerScope = {
    ...scope,
    callers: [...scope.callers, id],
    hasNodeBin: invocation.hasNodeBin ?? scope.hasNodeBin,
  };
  const isExpandable = bodies.length > 0 && !scope.callers.includes(id) && scope.callers.length < MAX_CALL_DEPTH;
  const inner: BodyAnalysis = isExpandable
    ? mergeAnalyses(bodies.map((body) => analyzeBody(body, innerScope)))
    : { phase: 'test', toolRuns: [createOpaqueRun(id)], projects: [], obstacle: null };
  // A check may call a script named `clean` or `generate`, but never one named `deploy`.
  const nameObstacle = names
    .map(findNameObstacle)
    .find((obstacle) => obstacle && (scope.callers.length === 0 || obstacle.code === 'deployment'));
  const namedPhase: Phase | null = names.length === 1 ? inferPhaseFromName(names[0] ?? '') : null;
  return createAnalysis(words, scope, {
    ...inner,
    directory,
    phase: namedPhase ?? inner.phase,
    projects: [...(project ? [project] : []), ...inner.projects],
    obstacle: nameObstacle ?? invocation.obstacle ?? inner.obstacle,
  });
}

function findUnknownCommandObstacle(words: string[], scope: Scope): Obstacle | null {
  const [program = ''] = words;
  const install = parseInstall(words);
  if (scope.callers.length === 0 && FILE_OPERATION.test(program)) return createObstacle('preparation', program);
  if (scope.callers.length === 0 || (install && install.kind !== 'dependencies'))
    return createObstacle('unrecognized', words.slice(0, 2).join(' '));
  if (program.includes('$')) return createObstacle('expression', program);
  // A relative path may be the output of an earlier command.
  if (program.includes('/') && !posix.isAbsolute(program)) return null;
  const isCargoPlugin = program === 'cargo' && !/^(run|clean|metadata|tree|package|fetch|-.*)$/.test(words[1] ?? '');
  return findMissingProgram(isCargoPlugin ? `cargo-${words[1]}` : posix.basename(program), scope);
}

/** Analyzes a command that has no wrapper. */
function analyzeProgram(words: string[], scope: Scope): CommandAnalysis {
  const [program = '', ...args] = words;
  if (isInert(words)) return createAnalysis(words, scope);
  const managerCommand = parseManagerCommand(words);
  const script = managerCommand && resolvePackageScript(managerCommand, scope);
  if (script) return analyzeInvocation(script, scope);

  const runnerCommands = expandScriptRunner(words, scope);
  if (runnerCommands) {
    const bodies = runnerCommands.map((text) => ({ text, directory: scope.directory, exitsOnError: true }));
    return analyzeInvocation({ id: words.join(' '), names: [], words, directory: scope.directory, bodies }, scope);
  }
  const tool = findKnownTool(words);
  const execWords = !tool && unwrapImplicitExec(words);
  if (execWords && isNodeDependency(execWords[0] ?? '', scope)) return analyzeCommand(['npx', ...execWords], scope);

  const hazard = findHazard(words) ?? (execWords ? findHazard(execWords) : null);
  const toolAnalysis = tool ? analyzeKnownTool(tool, words, scope) : analyzeJvmBuild(words, scope);
  if (toolAnalysis) return createAnalysis(words, scope, { ...toolAnalysis, obstacle: hazard ?? toolAnalysis.obstacle });
  const invocation = resolveTaskTarget(words, scope) ?? resolveScriptFile(words, scope);
  if (invocation) return analyzeInvocation({ ...invocation, obstacle: hazard ?? invocation.obstacle }, scope);
  return createAnalysis(words, scope, {
    phase: 'test',
    toolRuns:
      parseInstall(words)?.kind === 'dependencies' ? [] : [createToolRun(scope.directory, program, args, false)],
    obstacle: hazard ?? findUnknownCommandObstacle(words, scope),
  });
}

function analyzeNodeProgram(words: string[], scope: Scope): CommandAnalysis {
  const [program = ''] = words;
  const analysis = analyzeProgram(words, { ...scope, hasNodeBin: true });
  const project = findNodePackage(scope.context, scope.directory)?.project;
  // `npx` would download a program that is not a dependency, at whatever version is the latest.
  if (!project || !(isNodeDependency(program, scope) || (scope.callers.length > 0 && !program.includes('@'))))
    return { ...analysis, obstacle: findHazard(words) ?? createObstacle('missing_tool', program) };
  return {
    ...analysis,
    words: [...EXEC_WORDS[project.manager], ...analysis.words],
    projects: [toRequiredProject(project), ...analysis.projects],
  };
}

/** `isWrapped` is true if the command itself activates the project's environment. */
function analyzePythonProgram(words: string[], scope: Scope, isWrapped: boolean): CommandAnalysis {
  const isInterpreter = /^python[\d.]*$/.test(words[0] ?? '');
  const isModule = isInterpreter && words[1] === '-m';
  const programWords = isModule ? words.slice(2) : words;
  const [program = '', ...args] = programWords;
  const isTool = findKnownTool(programWords)?.ecosystem === 'python';
  const environment = findPythonEnvironment(scope.context, scope.directory);
  // Only the text of a command that CI runs directly can be changed to use the environment.
  const canRewrite = scope.callers.length === 0;
  if (!environment || !(isWrapped || canRewrite)) {
    if (isWrapped)
      return {
        ...analyzeProgram(programWords, scope),
        obstacle: createObstacle('missing_tool', 'its Python environment'),
      };
    if (!isTool) return analyzeProgram(isInterpreter && canRewrite ? ['python3', ...words.slice(1)] : words, scope);
    const analysis = analyzeProgram(programWords, scope);
    const missingInterpreter = isModule && !canRewrite ? findMissingProgram(words[0] ?? '', scope) : null;
    return {
      ...analysis,
      words: isModule && /^(pytest|unittest)$/.test(program) ? ['python3', '-m', ...programWords] : programWords,
      obstacle: analysis.obstacle ?? missingInterpreter,
    };
  }
  const isScript = isInterpreter && !isModule;
  const analysis = analyzeProgram(isScript ? ['python', ...args] : programWords, {
    ...scope,
    hasPythonEnvironment: true,
  });
  const interpreter = environment.interpreter.map((word) =>
    word.includes('/') ? posix.relative(`/${scope.directory}`, `/${environment.directory}/${word}`) : word,
  );
  const isInstalled = isTool && (program === 'unittest' || environment.packages.includes(program));
  const prefix = isInstalled ? [...interpreter, '-m'] : interpreter.slice(0, -1);
  return {
    ...analysis,
    words: isScript ? [...interpreter, ...args] : [...prefix, ...analysis.words],
    projects: [environment, ...analysis.projects],
  };
}

/** Determines what the simple command `rawWords` runs, and whether it can run here as a check. */
export function analyzeCommand(rawWords: string[], scope: Scope): CommandAnalysis {
  const { words, env, environment } = unwrapCommand({ words: rawWords, env: {}, environment: null });
  const isPython = /^python[\d.]*$/.test(words[0] ?? '') || findKnownTool(words)?.ecosystem === 'python';
  if (environment === 'node') return { ...analyzeNodeProgram(words, scope), env };
  if ((environment === 'python' || isPython) && !isInert(words))
    return { ...analyzePythonProgram(words, scope, environment === 'python' || scope.hasPythonEnvironment), env };
  return { ...analyzeProgram(words, scope), env };
}
