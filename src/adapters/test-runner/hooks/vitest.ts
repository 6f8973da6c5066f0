import Module, { type LoadFnOutput } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { HOOK_DIRECTORY, openReport, shouldKeepGoing, type WriteRecord } from './report-writer.js';
import { patchVitestSource, VITEST_REPORTER_KEY } from './vitest-source.js';

interface VitestTask {
  name: string;
  mode: string;
  tasks?: VitestTask[];
  result?: { state: string; errors?: { message?: string; stack?: string }[] };
}

interface Vitest {
  config: { bail?: number; coverage?: { reportOnFailure?: boolean } };
  projects?: Pick<Vitest, 'config'>[];
  state: {
    getFiles(): (VitestTask & { filepath: string; projectName?: string })[];
    getUnhandledErrors(): unknown[];
  };
}

/** Reports `task` and its descendants. Returns false if a test that should have run has no result. */
function reportTask(write: WriteRecord, file: string, task: VitestTask, titles: string[], isFile = false): boolean {
  const { tasks, result, mode } = task;
  const name = isFile ? null : titles.join(' > ');
  const message = result?.errors?.map((error) => error.stack ?? error.message).join('\n');
  if (tasks) {
    // A suite has errors of its own if it failed to load or a hook threw.
    if (message) write({ file, name, status: 'failed', message });
    return tasks.map((child) => reportTask(write, file, child, [...titles, child.name])).every(Boolean) || !!message;
  }
  if (result?.state === 'fail') write({ file, name, status: 'failed', message });
  else write({ file, name, status: result?.state === 'pass' ? 'passed' : 'skipped' });
  return /^(pass|fail|skip|todo)$/.test(result?.state ?? mode);
}

function createReporter(write: WriteRecord): object {
  let runner: Vitest | undefined;
  const disableBail = (): void => {
    for (const project of [runner, ...(runner?.projects ?? [])]) if (project) project.config.bail = 0;
  };
  const reportRun = (): void => {
    if (!runner) return;
    const { state } = runner;
    runner = undefined;
    const completions = state
      .getFiles()
      .map((file) => reportTask(write, file.filepath, file, file.projectName ? [`[${file.projectName}]`] : [], true));
    if (completions.every(Boolean)) write('complete');
    // Coverage thresholds are checked later, and set the exit code again.
    if (shouldKeepGoing() && state.getFiles().length > 0 && state.getUnhandledErrors().length === 0)
      process.exitCode = 0;
  };
  return {
    onInit(vitest: Vitest): void {
      runner = vitest;
      disableBail();
      if (shouldKeepGoing() && vitest.config.coverage) vitest.config.coverage.reportOnFailure = true;
    },
    // Vitest 3 replaced the first hook of each pair with the second.
    onPathsCollected: disableBail,
    onTestRunStart: disableBail,
    onFinished: reportRun,
    onTestRunEnd: reportRun,
  };
}

/**
 * Adds a reporter if this process is Vitest, and returns true if so. It patches a module as it loads, because
 * `--reporter` would replace the project's own reporters.
 */
export function installVitestHook(): boolean {
  const [, script = '', subcommand = ''] = process.argv;
  if (!/\/vitest(\.mjs)?$/.test(script) || /^(list|bench|init|-v|--version|-h|--help)$/.test(subcommand)) return false;
  const registerHooks: unknown = Reflect.get(Module, 'registerHooks');
  if (!registerHooks && !Module.register) return false;
  Reflect.set(globalThis, Symbol.for(VITEST_REPORTER_KEY), createReporter(openReport()));
  if (typeof registerHooks === 'function') {
    const load = (url: string, context: object, nextLoad: (url: string, context: object) => LoadFnOutput) =>
      patchVitestSource(url, nextLoad(url, context));
    registerHooks({ load });
  } else Module.register(pathToFileURL(join(HOOK_DIRECTORY, 'vitest-loader.mjs')));
  return true;
}
