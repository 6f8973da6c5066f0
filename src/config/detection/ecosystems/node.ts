import { createCheck, type DetectedCheck, type Phase, type RunnablePredicate } from '../check.js';
import { formatWords } from '../shell-script.js';
import { buildRecursiveScriptWords, buildScriptWords, type NodePackage, type NodeProject } from './node-project.js';

/** Linters run before the build, whose output they might otherwise read. */
const SCRIPT_PHASES: Record<string, Phase> = {
  lint: 'static',
  typecheck: 'static',
  'type-check': 'static',
  build: 'build',
  test: 'test',
};

function hasRealScript({ scripts }: NodePackage, name: string): boolean {
  return scripts.get(name)?.includes('no test specified') === false;
}

/** Returns `packages` with each one after those that it depends on. */
function sortByDependencies(packages: NodePackage[]): NodePackage[] {
  const [sorted, visited] = [new Set<NodePackage>(), new Set<NodePackage>()];
  const packagesByName = new Map(packages.map((item) => [item.name, item]));
  const visit = (item: NodePackage | undefined): void => {
    if (!item || visited.has(item)) return;
    visited.add(item);
    for (const name of item.dependencies) visit(packagesByName.get(name));
    sorted.add(item);
  };
  packages.forEach(visit);
  return [...sorted];
}

function detectWorkspaceChecks(
  { manager, workspaces }: NodeProject,
  name: string,
  phase: Phase,
  isRunnable: RunnablePredicate,
): DetectedCheck[] {
  const createPackageCheck = ({ directory }: NodePackage): DetectedCheck =>
    createCheck(formatWords(buildScriptWords(manager, name)), phase, directory);
  const packages = sortByDependencies(workspaces).filter(
    (item) => hasRealScript(item, name) && isRunnable(createPackageCheck(item)),
  );
  const hasExcludedScript = workspaces.some((item) => item.scripts.has(name) && !packages.includes(item));
  const workspaceNames = new Set(workspaces.map((item) => item.name));
  // npm ignores the dependencies between workspaces.
  const needsOrder =
    manager === 'npm' &&
    name === 'build' &&
    packages.some((item) => item.dependencies.some((id) => workspaceNames.has(id)));
  const recursiveWords =
    packages.length > 0 && !hasExcludedScript && !needsOrder && buildRecursiveScriptWords(manager, name);
  if (recursiveWords) return [createCheck(formatWords(recursiveWords), phase)];
  return packages.map(createPackageCheck);
}

/** A script of the root package is assumed to cover the workspaces' scripts of the same name. */
export function detectNodeChecks(project: NodeProject, isRunnable: RunnablePredicate): DetectedCheck[] {
  return Object.entries(SCRIPT_PHASES).flatMap(([name, defaultPhase]) => {
    // A workspace gets the types of its siblings from their build output.
    const phase = project.workspaces.length > 0 && name.startsWith('type') ? 'test' : defaultPhase;
    if (!hasRealScript(project.root, name)) return detectWorkspaceChecks(project, name, phase, isRunnable);
    const check = createCheck(formatWords(buildScriptWords(project.manager, name)), phase);
    // A build script may also watch, deploy or make an image.
    return phase !== 'build' || isRunnable(check) ? [check] : [];
  });
}
