import { posix } from 'node:path';
import { createCheck, type DetectedCheck } from '../check.js';
import type { DetectionContext } from '../context.js';
import { getRecord, parseToml, toList, toText, toTextList } from '../loose-data.js';
import { listAncestors } from '../repository-path.js';
import { quoteWord } from '../shell-script.js';

const REQUIREMENTS_FILES = [
  'requirements.txt',
  'requirements-dev.txt',
  'requirements-test.txt',
  'dev-requirements.txt',
];

/** A virtual environment that the detected set-up creates. */
export interface PythonEnvironment {
  directory: string;
  /** To be run in `directory`. */
  setup: string[];
  /** The program that `setup` needs. */
  installer: string;
  /** The words that start its interpreter in `directory`. */
  interpreter: string[];
  /** The lower-case names of the packages that `setup` installs. */
  packages: string[];
}

const getPackageName = (requirement: string): string => /^\s*([\w.-]*)/.exec(requirement)?.[1]?.toLowerCase() ?? '';

/** `uv sync` installs no extras, and only the default groups. */
function listUvRequirements(manifest: unknown): string[] {
  const [groups, uv] = [getRecord(manifest, 'dependency-groups'), getRecord(manifest, 'tool', 'uv')];
  const defaultGroups = uv['default-groups'] ?? 'dev';
  const names = new Set(defaultGroups === 'all' ? Object.keys(groups) : toTextList(defaultGroups));
  for (const name of names)
    for (const item of toList(groups[name])) names.add(toText(getRecord(item)['include-group']));
  return toTextList([
    getRecord(manifest, 'project').dependencies,
    uv['dev-dependencies'],
    [...names].map((name) => groups[name]),
  ]);
}

function listPoetryRequirements(manifest: unknown): string[] {
  const poetry = getRecord(manifest, 'tool', 'poetry');
  const groups = Object.values(getRecord(poetry.group)).filter((group) => !getRecord(group).optional);
  const tables = [
    poetry.dependencies,
    poetry['dev-dependencies'],
    ...groups.map((group) => getRecord(group).dependencies),
  ];
  return [...tables.flatMap((table) => Object.keys(getRecord(table))), ...listUvRequirements(manifest)];
}

function readEnvironment(context: DetectionContext, directory: string): PythonEnvironment | null {
  const hasFile = (name: string): boolean => context.toolchainFiles.hasFile(posix.join(directory, name));
  const readFile = (name: string): string => context.toolchainFiles.readFile(posix.join(directory, name));
  const createEnvironment = (
    installer: string,
    setup: string[],
    interpreter: string[],
    requirements: string[],
  ): PythonEnvironment => ({
    directory,
    installer,
    setup,
    interpreter,
    packages: requirements.map(getPackageName),
  });
  if (hasFile('uv.lock'))
    return createEnvironment(
      'uv',
      ['uv sync --frozen'],
      ['uv', 'run', 'python'],
      listUvRequirements(parseToml(readFile('pyproject.toml'))),
    );
  if (hasFile('poetry.lock'))
    return createEnvironment(
      'poetry',
      ['poetry install'],
      ['poetry', 'run', 'python'],
      listPoetryRequirements(parseToml(readFile('pyproject.toml'))),
    );
  // The venv setup and its checks depend on each other, so use them only if neither is configured.
  if (context.configuredChecks !== undefined || context.configuredSetup !== undefined) return null;
  const names = REQUIREMENTS_FILES.filter(hasFile);
  const requirements = names.flatMap((name) => readFile(name).split('\n'));
  if (!requirements.some((line) => line.includes('pytest'))) return null;
  // `--system-site-packages` reuses installed packages, so this also works offline.
  const setup = [
    'python3 -m venv --system-site-packages .venv',
    `.venv/bin/pip install -q ${names.map((name) => `-r ${name}`).join(' ')}`,
  ];
  return createEnvironment('python3', setup, ['.venv/bin/python'], [...requirements, 'pytest']);
}

/** Returns the environment of the project that contains `directory`. */
export function findPythonEnvironment(context: DetectionContext, directory: string): PythonEnvironment | null {
  return listAncestors(directory).flatMap((path) => readEnvironment(context, path) ?? [])[0] ?? null;
}

function getModuleRunner(context: DetectionContext): string {
  return `${findPythonEnvironment(context, '.')?.interpreter.join(' ') ?? 'python3'} -m`;
}

export function detectPytestChecks(context: DetectionContext): DetectedCheck[] {
  const { hasFile, readFile } = context.files;
  const usesPytest =
    ['pytest.ini', 'conftest.py'].some(hasFile) ||
    ['pyproject.toml', 'setup.cfg', 'tox.ini', ...REQUIREMENTS_FILES].some((name) => readFile(name).includes('pytest'));
  return usesPytest ? [createCheck(`${getModuleRunner(context)} pytest`)] : [];
}

/** Infers the runner from the Python test files, for a project whose configuration names none. */
export function inferPythonCheck(context: DetectionContext): DetectedCheck | undefined {
  const { files } = context;
  const packageTestDirectories = files
    .listDirectory('.')
    .filter((name) => files.hasFile(`${name}/__init__.py`))
    .map((name) => `${name}/tests`);
  for (const directory of ['tests', 'test', '.', ...packageTestDirectories]) {
    const tests = files.listDirectory(directory).filter((name) => /^test_.*\.py$/.test(name));
    if (tests.length === 0) continue;
    const moduleRunner = getModuleRunner(context);
    // unittest would silently skip plain test functions. `map` requests all of the files at once.
    if (tests.map((name) => files.readFile(posix.join(directory, name))).some((text) => !text.includes('TestCase')))
      return createCheck(`${moduleRunner} pytest`);
    if (directory === '.' || files.hasFile(`${directory}/__init__.py`))
      return createCheck(`${moduleRunner} unittest discover`);
    const check = createCheck(`${moduleRunner} unittest discover -s ${quoteWord(directory)}`);
    return { ...check, hasRepositoryText: packageTestDirectories.includes(directory) };
  }
  return undefined;
}
