import picomatch from 'picomatch/posix.js';
import {
  buildRecursiveScriptWords,
  buildScriptWords,
  findNodePackage,
  type NodePackage,
  type NodeProject,
} from '../ecosystems/node-project.js';
import { createWordSet } from '../loose-data.js';
import { createObstacle } from '../obstacle.js';
import { resolveRepositoryPath } from '../repository-path.js';
import { formatWords } from '../shell-script.js';
import type { Invocation, RequiredProject, Scope, ScriptBody } from './invocation.js';
import { removeCosmeticOptions } from './known-tools.js';

const MANAGERS = createWordSet('npm pnpm yarn bun');
const DIRECTORY_OPTION = /^(--prefix|--cwd|--dir|-C)$/;
const OPTION_WITH_VALUE = /^--(cache|cache-folder|store-dir|registry|loglevel|network-timeout|omit|include|mode|jobs)$/;
const RECURSIVE_OPTION = /^(--workspaces|-ws|--ws|-r|--recursive)$/;

/** A package manager's command line, with the options that select packages taken out. */
export interface ManagerCommand {
  manager: string;
  path: string;
  /** Workspace names, paths or patterns. */
  selectors: string[];
  isOptional: boolean;
  /** The subcommand and its arguments. */
  rest: string[];
}

export function parseManagerCommand([manager = '', ...args]: string[]): ManagerCommand | null {
  if (!MANAGERS.has(manager)) return null;
  const command: ManagerCommand = { manager, path: '.', selectors: [], isOptional: false, rest: [] };
  const queue = [...args];
  for (let word = queue.shift(); word !== undefined; word = queue.shift()) {
    const [option = '', inlineValue] = word.split(/=(.*)/);
    const takeValue = (): string => inlineValue ?? queue.shift() ?? '';
    // Only npm reads its own options after the script's name.
    const hasName = command.rest.some((item) => !/^(run|run-script|install|i)$/.test(item));
    if (word === '--' || (hasName && (manager !== 'npm' || command.rest[0] === 'exec'))) {
      command.rest.push(...(word === '--' ? [] : [word]), ...queue.splice(0));
    } else if (DIRECTORY_OPTION.test(option)) command.path = takeValue();
    else if (/^(--workspace|--filter|-F|workspace)$/.test(option) || (option === '-w' && manager === 'npm'))
      command.selectors.push(takeValue());
    else if (RECURSIVE_OPTION.test(option) || word === 'workspaces') command.selectors.push('**');
    else if (OPTION_WITH_VALUE.test(option)) takeValue();
    else if (word === '--if-present') command.isOptional = true;
    else if (!word.startsWith('-') && word !== 'foreach') command.rest.push(word);
  }
  return command;
}

export function toRequiredProject({ root, manager, setup }: NodeProject): RequiredProject {
  return { directory: root.directory, installer: manager, setup };
}

function selectWorkspaces({ root, workspaces }: NodeProject, selectors: string[]): NodePackage[] {
  const specific = selectors.filter((selector) => !/^\*+$/.test(selector));
  if (specific.length === 0) return workspaces;
  const matchesName = picomatch(specific.filter(Boolean));
  const matchesPath = picomatch(specific.map((selector) => resolveRepositoryPath(root.directory, selector) ?? '..'));
  return workspaces.filter(({ name, directory }) => matchesName(name) || matchesPath(directory));
}

function listScriptBodies({ scripts, directory }: NodePackage, name: string, args: string[]): ScriptBody[] {
  const texts = [
    scripts.get(`pre${name}`),
    `${scripts.get(name)} ${formatWords(removeCosmeticOptions(args))}`,
    scripts.get(`post${name}`),
  ];
  return texts.flatMap((text) => (text ? { text, directory, exitsOnError: false } : []));
}

/** Resolves `command` to the scripts that it runs. Returns null if it runs no script, like `npm pack` or `yarn tsc`. */
export function resolvePackageScript(command: ManagerCommand, scope: Scope): Invocation | null {
  const { manager, selectors, rest, isOptional } = command;
  const hasRun = /^(run|run-script)$/.test(rest[0] ?? '');
  const [rawName = '', ...rawArgs] = hasRun ? rest.slice(1) : rest;
  const name = !hasRun && rawName === 't' ? 'test' : rawName;
  const args = rawArgs.filter((arg, index) => index > 0 || arg !== '--');
  const isBuiltIn = manager === 'npm' ? !/^(test|start)$/.test(name) : manager === 'bun' && /^(test|build)$/.test(name);
  const path = resolveRepositoryPath(scope.directory, command.path);
  const found = path === null ? null : findNodePackage(scope.context, path);
  if (!found || (!hasRun && isBuiltIn)) return null;

  const { project, nodePackage } = found;
  const selected = selectors.length > 0 ? selectWorkspaces(project, selectors) : [nodePackage];
  const packages = selected.filter(({ scripts }) => scripts.has(name));
  if (packages.length === 0 && !isOptional && manager !== 'npm' && selectors.length === 0) return null;
  const [onlyPackage] = selected.length === 1 ? selected : [];
  const scriptWords = onlyPackage
    ? buildScriptWords(project.manager, name)
    : selected === project.workspaces && buildRecursiveScriptWords(project.manager, name);
  const separator = project.manager === 'npm' && args.length > 0 ? ['--'] : [];
  const invocation: Invocation = {
    id: `script ${packages.map(({ directory }) => directory)} ${name}`,
    names: [name],
    words: [...(scriptWords || [project.manager, 'run', name]), ...separator, ...args],
    directory: onlyPackage?.directory ?? project.root.directory,
    bodies: packages.flatMap((item) => listScriptBodies(item, name, args)),
    hasNodeBin: true,
    project: toRequiredProject(project),
  };
  if (packages.length === 0 && isOptional)
    return { ...invocation, names: [], bodies: [{ text: '', directory: '.', exitsOnError: true }] };
  if (packages.length === 0) return { ...invocation, obstacle: createObstacle('missing_file', `script "${name}"`) };
  if (scriptWords || scope.callers.length > 0) return invocation;
  return { ...invocation, obstacle: createObstacle('unrecognized', `${manager} ${selectors.join(' ')}`) };
}

/** Returns the package script commands that a script runner such as `run-s` or `concurrently` starts. */
export function expandScriptRunner([program = '', ...args]: string[], { context, directory }: Scope): string[] | null {
  if (!/^(run-s|run-p|npm-run-all2?|concurrently)$/.test(program)) return null;
  const names = [...(findNodePackage(context, directory)?.nodePackage.scripts.keys() ?? [])];
  const expandPattern = (pattern: string): string[] => {
    // In these patterns a colon separates segments.
    const isMatch = picomatch(pattern.replaceAll(':', '/') || '.');
    return names.filter((name) => isMatch(name.replaceAll(':', '/'))).map((name) => formatWords(['npm', 'run', name]));
  };
  return args
    .filter((arg) => !arg.startsWith('-'))
    .flatMap((arg) => {
      if (program !== 'concurrently') return expandPattern(arg.split(' ')[0] ?? '');
      const [, pattern] = /^(?:npm|pnpm|yarn|bun):(\S+)/.exec(arg) ?? [];
      return pattern ? expandPattern(pattern) : [arg].filter((text) => text.includes(' '));
    });
}
