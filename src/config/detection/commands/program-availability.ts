import { findNodePackage } from '../ecosystems/node-project.js';
import { findPythonEnvironment } from '../ecosystems/python.js';
import { createWordSet } from '../loose-data.js';
import { createObstacle, type Obstacle } from '../obstacle.js';
import { SYSTEM_PROGRAMS } from './hazards.js';
import type { Scope } from './invocation.js';
import { findKnownTool } from './known-tools.js';

const SHELL_BUILTINS = createWordSet(
  'cd pushd popd [ [[ test eval exec wait break continue declare readonly getopts shopt umask',
);
const PACKAGES_BY_PROGRAM = new Map([
  ['tsc', 'typescript'],
  ['ng', '@angular/cli'],
]);

function listNodeDependencies({ context, directory }: Scope): string[] {
  const found = findNodePackage(context, directory);
  return found ? [...found.nodePackage.dependencies, ...found.project.root.dependencies] : [];
}

/** Guesses from package names, because the programs of a package are known only after it is installed. */
export function isNodeDependency(program: string, scope: Scope): boolean {
  const name = PACKAGES_BY_PROGRAM.get(program) ?? program;
  return listNodeDependencies(scope).some(
    (dependency) =>
      [name, `${name}-cli`, `@${name}/cli`].includes(dependency) ||
      (dependency.endsWith(`/${name}`) && !dependency.startsWith('@types/')),
  );
}

/** Returns true if `program` is certainly a separate tool, and not a shell function or a dependency's other program. */
export function isSeparateTool(program: string, { installedNames }: Scope): boolean {
  return SYSTEM_PROGRAMS.has(program) || installedNames.has(program) || findKnownTool([program]) !== undefined;
}

function isAvailable(program: string, scope: Scope): boolean {
  if (SHELL_BUILTINS.has(program)) return true;
  if (scope.hasPythonEnvironment) {
    const packages = findPythonEnvironment(scope.context, scope.directory)?.packages ?? [];
    if (program === 'python' || packages.includes(program)) return true;
  }
  if (scope.hasNodeBin && isNodeDependency(program, scope)) return true;
  if (scope.context.hasProgram(program)) return true;
  const isInScript = scope.hasNodeBin && scope.callers.length > 0;
  return isInScript && listNodeDependencies(scope).length > 0 && !isSeparateTool(program, scope);
}

export function findMissingProgram(program: string, scope: Scope): Obstacle | null {
  return isAvailable(program, scope) ? null : createObstacle('missing_tool', program);
}

export function findMissingPythonLibraries({ needsPythonLibraries, hasPythonEnvironment }: Scope): Obstacle | null {
  return needsPythonLibraries && !hasPythonEnvironment
    ? createObstacle('missing_tool', 'the Python packages that CI installs')
    : null;
}
