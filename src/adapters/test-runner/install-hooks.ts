import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import {
  FAILED_STEPS_DIRECTORY,
  formatPreloadOption,
  KEEP_GOING_FILE,
  REPORTS_DIRECTORY,
  STEP_PROGRAM,
  STEP_VARIABLE,
} from './protocol.js';
import { buildShims, getShimDirectory } from './shims.js';

const PYTEST_PLUGIN_FILE = 'forman_pytest.py';
/** pytest finds the plugin through its entry point. Unlike `-p`, that is harmless if a script replaces PYTHONPATH. */
const PYTEST_METADATA = {
  METADATA: 'Metadata-Version: 2.1\nName: forman-report\nVersion: 1\n',
  'entry_points.txt': '[pytest11]\nforman_pytest = forman_pytest\n',
};
/** A run in which failures are ignored must not be stored as a success by a task runner. */
const DISABLED_CACHE_VARIABLES = { TURBO_CACHE: 'local:r,remote:r', NX_SKIP_NX_CACHE: 'true' };

let builtHooks: Map<string, Buffer> | undefined;

/** Reads the hooks once, so that a worker keeps its own version when `dist` is replaced. */
function readBuiltHooks(): Map<string, Buffer> {
  if (builtHooks) return builtHooks;
  const bundledDirectory = join(import.meta.dirname, 'test-hooks');
  // The second path applies when this module runs from its source, as in benchmarks.
  const directory = existsSync(bundledDirectory)
    ? bundledDirectory
    : join(import.meta.dirname, '../../../dist/test-hooks');
  builtHooks = new Map(readdirSync(directory).map((name) => [name, readFileSync(join(directory, name))]));
  return builtHooks;
}

/**
 * Creates `directory` with the hooks for one command, and returns the variables that activate them. They extend the
 * values in `env`. With `keepsGoing`, failed tests and steps are recorded but do not stop the command.
 */
export function installHooks(
  directory: string,
  env: Record<string, string>,
  keepsGoing: boolean,
): Record<string, string> {
  const writeFile = (path: string, content: string | Buffer): void => {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), content, { flag: 'wx', mode: 0o755 });
  };
  for (const name of [REPORTS_DIRECTORY, FAILED_STEPS_DIRECTORY]) mkdirSync(join(directory, name), { recursive: true });
  for (const [name, content] of readBuiltHooks())
    writeFile(name === PYTEST_PLUGIN_FILE ? `python/${name}` : name, content);
  for (const [name, text] of Object.entries(PYTEST_METADATA))
    writeFile(`python/forman_report-1.dist-info/${name}`, text);
  const shims = buildShims(directory, env.PATH ?? '');
  for (const [name, text] of shims) writeFile(join(getShimDirectory('.', name), name), text);
  if (keepsGoing) writeFile(KEEP_GOING_FILE, '');
  const joinValues = (separator: string, values: (string | undefined)[]): string =>
    values.filter(Boolean).join(separator);
  return {
    NODE_OPTIONS: joinValues(' ', [env.NODE_OPTIONS, formatPreloadOption(directory)]),
    PYTHONPATH: joinValues(delimiter, [env.PYTHONPATH, join(directory, 'python')]),
    PATH: joinValues(delimiter, [...[...shims.keys()].map((name) => getShimDirectory(directory, name)), env.PATH]),
    ...(keepsGoing && { [STEP_VARIABLE]: STEP_PROGRAM, ...DISABLED_CACHE_VARIABLES }),
  };
}
