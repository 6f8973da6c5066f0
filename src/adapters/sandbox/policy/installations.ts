import { closeSync, openSync, readSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { hasPathPrefix } from '../path-rules.js';
import type { PolicyContext } from './context.js';
import { listEntries, tryStat } from './file-system.js';
import { findImportedSiblings, isSourceFile } from './imported-siblings.js';
import { splitWords } from './words.js';

export const DEPENDENCY_DIRECTORIES = splitWords('node_modules .venv venv vendor __pypackages__');
const PROJECT_MANIFESTS = splitWords('package.json pyproject.toml setup.py Gemfile deno.json Cargo.toml go.mod');
const INSTALLATION_MARKERS = [...PROJECT_MANIFESTS, 'pyvenv.cfg', 'conda-meta'];
const MANIFESTS = [...INSTALLATION_MARKERS, '.git'];
/** The last three are where a version manager keeps what its shims run. */
const PREFIX_DIRECTORIES = splitWords('lib lib64 libexec include pyvenv.cfg versions version installs');

/** Directories in the home directory that hold unrelated things. */
const GENERAL_DIRECTORY = /^(\.local(\/share|\/state)?|\.config|\.cache|Desktop|Documents|Downloads|Library|go)$/;

const isBinDirectory = (directory: string): boolean => /^(s?bin|shims)$/.test(basename(directory));

const hasEntry = ({ rules }: PolicyContext, directory: string, name: string): boolean =>
  rules.resolve(join(directory, name)) !== null;

/** Returns true if `directory` holds more than one program's files, so that it must not be exposed as a whole. */
function isSharedDirectory(context: PolicyContext, directory: string): boolean {
  if (context.rules.findRule(directory).path === directory) return true;
  if (GENERAL_DIRECTORY.test(relative(context.home, directory)) || hasPathPrefix(context.checkout, directory))
    return true;
  if (MANIFESTS.some((name) => hasEntry(context, directory, name))) return false;
  return listEntries(directory).some(
    (entry) => entry.isDirectory() && hasEntry(context, join(directory, entry.name), '.git'),
  );
}

/** Returns true if `directory` has a subdirectory that is a project of its own. */
const containsProject = (context: PolicyContext, directory: string): boolean =>
  listEntries(directory).some(
    (entry) =>
      entry.isDirectory() && PROJECT_MANIFESTS.some((name) => hasEntry(context, join(directory, entry.name), name)),
  );

const isCredential = ({ credentialPaths }: PolicyContext, path: string): boolean =>
  basename(path).startsWith('.env') || credentialPaths.some((credentialPath) => hasPathPrefix(path, credentialPath));

/** Exposes the directory of a tool, without its repository and its `.env` files. */
function exposeProject({ rules }: PolicyContext, directory: string): void {
  rules.expose(directory);
  for (const entry of listEntries(directory)) {
    const isSecret =
      entry.name === '.git' || entry.name === '.forman' || (entry.isFile() && isSecretFileName(entry.name));
    if (isSecret && !entry.isSymbolicLink()) rules.hide(join(directory, entry.name));
  }
}

export const isSecretFileName = (name: string): boolean => /^\.(env.*|npmrc|netrc|pypirc|git-credentials)$/.test(name);

/** Returns the outermost `node_modules` that contains `path`, in which a package finds its dependencies. */
const findNodeModules = (path: string): string | undefined => /^.*?\/node_modules(?=\/|$)/.exec(path)?.[0];

/** Exposes a data file or a directory, unless it is a credential or holds unrelated things. */
export function exposePath(context: PolicyContext, path: string): void {
  const resolved = context.rules.follow(path);
  if (!resolved || !context.rules.isHidden(resolved.path) || isCredential(context, resolved.path)) return;
  if (!resolved.isDirectory) context.rules.expose(resolved.path);
  else if (!isSharedDirectory(context, resolved.path))
    exposeProject(context, findNodeModules(resolved.path) ?? resolved.path);
}

/** Exposes the PATH entry `directory`, whose symlinks are resolved, with its installation prefix. */
export function exposeBinDirectory(context: PolicyContext, directory: string): void {
  const { rules, home, checkout } = context;
  if (!rules.isHidden(directory) || rules.findRule(directory).path === directory) return;
  rules.expose(findNodeModules(directory) ?? directory);
  const prefix = dirname(directory);
  if (!isBinDirectory(directory) || prefix === checkout) return;
  // A tool's dot directory, such as ~/.fly, holds its sign-in next to `bin`.
  const isDotDirectory = dirname(prefix) === home && basename(prefix).startsWith('.');
  if (isDotDirectory || hasEntry(context, prefix, '.git') || isSharedDirectory(context, prefix))
    for (const name of PREFIX_DIRECTORIES) rules.expose(join(prefix, name));
  else exposeProject(context, prefix);
}

/** Exposes the program `file` with the files next to it that it imports, but not its whole directory. */
export function exposeWithImports(context: PolicyContext, file: string): void {
  context.rules.expose(file);
  const directory = dirname(file);
  const names = ['package.json', ...DEPENDENCY_DIRECTORIES, ...findImportedSiblings(file)];
  for (const name of names) exposePath(context, join(directory, name));
}

function readInterpreterPath(file: string): string | undefined {
  const buffer = Buffer.alloc(256);
  try {
    const descriptor = openSync(file, 'r');
    readSync(descriptor, buffer);
    closeSync(descriptor);
  } catch {
    return undefined;
  }
  return /^#!\s*(\/[^\s\0]+)/.exec(buffer.toString())?.[1];
}

function exposeHiddenProgram(context: PolicyContext, file: string, markers: string[]): void {
  const { rules } = context;
  const hiddenRoot = rules.findRule(file).path;
  if (hiddenRoot === file) return;
  const ancestors: string[] = [];
  for (let path = dirname(file); path !== hiddenRoot; path = dirname(path)) ancestors.push(path);
  const topLevelEntry = ancestors.at(-1);
  const nodeModules = findNodeModules(file);
  if (hasPathPrefix(file, context.formanHome)) rules.expose(file);
  else if (topLevelEntry && context.temporaryRoots.includes(hiddenRoot)) exposeProject(context, topLevelEntry);
  else if (nodeModules && hasPathPrefix(nodeModules, hiddenRoot)) rules.expose(nodeModules);
  else {
    const directory = dirname(file);
    const project = ancestors.find((path) => markers.some((name) => hasEntry(context, path, name)));
    if (project && !isSharedDirectory(context, project)) exposeProject(context, project);
    else if (
      isSharedDirectory(context, directory) ||
      hasEntry(context, directory, '.git') ||
      containsProject(context, directory)
    )
      exposeWithImports(context, file);
    else if (isBinDirectory(directory)) exposeBinDirectory(context, directory);
    else exposeProject(context, directory);
    // Node also searches the parent directories for packages.
    if (isSourceFile(file)) for (const path of [...ancestors, hiddenRoot]) rules.expose(join(path, 'node_modules'));
  }
}

/** Exposes the program `path` with the files that it is installed with: the nearest directory that has one of `markers`. */
export function exposeInstallation(context: PolicyContext, path: string, markers = INSTALLATION_MARKERS): void {
  const { rules } = context;
  const resolved = rules.follow(path);
  if (!resolved) return;
  // The interpreter of a virtual environment is a symlink, and finds its packages relative to that symlink.
  for (const symlink of resolved.symlinks) {
    const prefix = dirname(dirname(symlink.path));
    if (hasEntry(context, prefix, 'pyvenv.cfg')) exposePath(context, prefix);
  }
  if (rules.isHidden(resolved.path)) exposeHiddenProgram(context, resolved.path, markers);
}

/** Exposes a program that a setting names. Unlike a program on PATH, it gets a repository that has no manifest. */
export function exposeNamedProgram(context: PolicyContext, path: string): void {
  exposeInstallation(context, path, MANIFESTS);
}

/** Returns true if `path` is an executable or a script, as opposed to data. */
export function isProgram(path: string): boolean {
  const stats = tryStat(path);
  return stats?.isFile() === true && ((stats.mode & 0o111) !== 0 || isSourceFile(path));
}

/** Exposes the interpreter that the shebang line of the program `file` names. */
export function exposeInterpreter(context: PolicyContext, file: string): void {
  const interpreter = readInterpreterPath(file);
  if (interpreter) exposeInstallation(context, resolve(interpreter));
}
