import { posix } from 'node:path';
import { stringify } from 'yaml';
import { findCiCoverage } from '../../../../src/config/detection/ci-coverage.js';
import type { DetectionContext } from '../../../../src/config/detection/context.js';
import { detectCommands } from '../../../../src/config/detection/detect-commands.js';
import type { RepositoryFiles } from '../../../../src/config/detection/repository-files.js';

export type FileContents = Record<string, string>;

const INSTALLED_PROGRAMS =
  'sh bash node npm python3 make just cargo cargo-fmt go gofmt java uv rm cp git dirname'.split(' ');

export function createContext(contents: FileContents, overrides: Partial<DetectionContext> = {}): DetectionContext {
  const listDirectory = (directory: string): string[] => {
    const paths = Object.keys(contents).map((path) => posix.relative(`/${directory}`, `/${path}`).split('/')[0] ?? '');
    return directory.startsWith('..') ? [] : [...new Set(paths)].filter((name) => name !== '..' && name !== '').sort();
  };
  const files: RepositoryFiles = {
    hasFile: (path) => Object.hasOwn(contents, path),
    isExecutable: (path) => path === 'gradlew' || Boolean(contents[path]?.startsWith('#!')),
    hasDirectory: (path) => path === '.' || listDirectory(path).length > 0,
    readFile: (path) => (Object.hasOwn(contents, path) ? (contents[path] ?? '') : ''),
    listDirectory,
  };
  return {
    files,
    toolchainFiles: files,
    configuredChecks: undefined,
    configuredSetup: undefined,
    platform: 'linux',
    hasProgram: (name) => INSTALLED_PROGRAMS.includes(name),
    ...overrides,
  };
}

export function listCommands(
  contents: FileContents,
  overrides: Partial<DetectionContext> = {},
): [setup: string, ...checks: string[]] {
  const { setup, checks } = detectCommands(createContext(contents, overrides));
  return [setup, ...checks];
}

export const listChecks = (contents: FileContents): string[] => listCommands(contents).slice(1);

/** Returns `reason: command` for each CI step that no check covers. */
export function listUncovered(contents: FileContents, overrides: Partial<DetectionContext> = {}): string[] {
  const { uncoveredSteps } = findCiCoverage(createContext(contents, overrides));
  return uncoveredSteps.map(({ obstacle, command }) => `${obstacle.code}: ${command}`);
}

export function createManifest(
  scripts: Record<string, string>,
  dependencies: string[] = [],
  fields: object = {},
): string {
  return JSON.stringify({
    scripts,
    devDependencies: Object.fromEntries(dependencies.map((name) => [name, '1'])),
    ...fields,
  });
}

/** Returns a workflow file with one job. A string in `steps` is a `run` step. */
export function createWorkflow(steps: (string | object)[], jobFields: object = {}, fields: object = {}): FileContents {
  const job = {
    'runs-on': 'ubuntu-latest',
    steps: steps.map((run) => (typeof run === 'string' ? { run } : run)),
    ...jobFields,
  };
  return { '.github/workflows/ci.yml': stringify({ on: ['pull_request'], jobs: { main: job }, ...fields }) };
}

/** Returns the CI expression for `source`. */
export const formatExpression = (source: string): string => `\${{ ${source} }}`;
