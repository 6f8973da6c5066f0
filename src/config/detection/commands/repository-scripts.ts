import { posix } from 'node:path';
import { findNodePackage } from '../ecosystems/node-project.js';
import { createObstacle, type Obstacle } from '../obstacle.js';
import { resolveRepositoryPath } from '../repository-path.js';
import type { Invocation, Scope } from './invocation.js';
import { removeCosmeticOptions } from './known-tools.js';
import { toRequiredProject } from './package-scripts.js';
import { findMissingProgram, findMissingPythonLibraries } from './program-availability.js';
import { listRecipeLines, readJustfile, readMakefile } from './task-files.js';

const INTERPRETER = /^(sh|bash|zsh|source|\.|node|tsx|ts-node|bun|python[\d.]*|ruby|perl)$/;
const SHELL = /^(sh|bash|zsh|source|\.)$/;
const SECRET_REFERENCE =
  /(?:\$\{?|env\.|(?:environ|getenv|env)\W+(?:get\W+)?)([A-Z_]*(?:TOKEN|SECRET|PASSWORD|API_KEY)\w*)/;
const CI_VARIABLE_REFERENCE = /\$\{?(?:GITHUB|RUNNER|CI|CIRCLE)_(?!ACTIONS\b)\w+\b(?!:?-)/;

/** Resolves a `make` or `just` command to the recipes that it runs. */
export function resolveTaskTarget(words: string[], scope: Scope): Invocation | null {
  const [program, ...args] = words;
  if (program !== 'make' && program !== 'just') return null;
  const pathIndex = args.indexOf('-C') + 1;
  const directory = resolveRepositoryPath(scope.directory, pathIndex > 0 ? (args[pathIndex] ?? '') : '.') ?? '..';
  const taskFile = (program === 'make' ? readMakefile : readJustfile)(scope.context.files, directory);
  const operands = args.filter((arg, index) => !/^(-|\d+$)|=/.test(arg) && (pathIndex === 0 || index !== pathIndex));
  const targets = operands.length > 0 ? operands : [...taskFile.rules.keys()].slice(0, 1);
  const isUnknown = targets.length === 0 || targets.some((target) => !taskFile.rules.has(target));
  return {
    id: `${program} ${directory} ${operands.join(' ')}`,
    names: targets,
    words,
    directory: scope.directory,
    bodies: listRecipeLines(taskFile, targets).map((text) => ({ text, directory, exitsOnError: false })),
    obstacle: isUnknown ? createObstacle('unrecognized', words.join(' ')) : findMissingProgram(program, scope),
  };
}

/** Searches the text of a script in any language for things that only CI has. */
function findSourceObstacle(text: string, scope: Scope): Obstacle | null {
  const [, secret] = SECRET_REFERENCE.exec(text) ?? [];
  if (secret) return createObstacle('secret', secret);
  if (/\b(npm\W+publish|git\W+push)\b/.test(text)) return createObstacle('deployment');
  const [variable] = CI_VARIABLE_REFERENCE.exec(text) ?? [];
  if (variable) return createObstacle('expression', variable);
  const tool = text.split(/[^\w-]+/).find((word) => scope.installedNames.has(word) && !scope.context.hasProgram(word));
  return tool ? findMissingProgram(tool, scope) : null;
}

/** Resolves a command that runs a file of the repository, directly or through an interpreter. */
export function resolveScriptFile(words: string[], scope: Scope): Invocation | null {
  const { context, directory } = scope;
  const [program = '', ...args] = words;
  const hasInterpreter = INTERPRETER.test(program);
  const file = hasInterpreter ? args.find((arg) => !arg.startsWith('-')) : program.includes('/') && program;
  const path = file && resolveRepositoryPath(directory, file);
  if (!path || !context.files.hasFile(path)) return null;

  const text = context.files.readFile(path);
  const interpreter = hasInterpreter
    ? program
    : (/^#!\s*(?:\S*\/env\s+(?:-S\s+)?|\S*\/)([\w.-]+)/.exec(text)?.[1] ?? 'sh');
  const isShell = SHELL.test(interpreter);
  const scriptArgs = words.slice(words.indexOf(file) + 1);
  const nodeProject = /^(node|tsx|ts-node|bun)$/.test(interpreter) && findNodePackage(context, directory)?.project;
  // The arguments may select a branch of the script, so its commands are not known to run.
  const exitsOnError = scriptArgs.length === 0 && /^(#!.* |\s*set )(-\w*e|-o errexit)/m.test(text);
  return {
    id: `file ${path} ${removeCosmeticOptions(scriptArgs).join(' ')}`,
    names: [posix.parse(path).name, ...scriptArgs.filter((arg) => /^[\w-]+$/.test(arg))].map((name) =>
      name.replace(/^-+/, ''),
    ),
    // CI may make the file executable in an earlier step.
    words: hasInterpreter || context.files.isExecutable(path) ? words : [interpreter, ...words],
    directory,
    bodies: isShell ? [{ text, directory, exitsOnError }] : [],
    project: nodeProject ? toRequiredProject(nodeProject) : undefined,
    obstacle:
      (/^(source|\.)$/.test(interpreter)
        ? scope.callers.length > 0
          ? null
          : createObstacle('preparation', file)
        : findMissingProgram(interpreter, scope)) ??
      (interpreter.startsWith('python') ? findMissingPythonLibraries(scope) : null) ??
      findSourceObstacle(text, scope),
  };
}
