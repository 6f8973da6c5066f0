import Module from 'node:module';
import { join } from 'node:path';
import { HOOK_DIRECTORY, openReport, shouldKeepGoing, type WriteRecord } from './report-writer.js';

interface JestConfigs {
  globalConfig: { reporters?: unknown[]; listTests?: boolean };
}

interface JestConfigModule {
  readConfigs(argv: Record<string, unknown>, ...rest: unknown[]): JestConfigs | Promise<JestConfigs>;
}

interface JestResults {
  testResults: {
    testFilePath: string;
    displayName?: { name: string };
    failureMessage?: string | null;
    testExecError?: unknown;
    testResults: { ancestorTitles: string[]; title: string; status: string; failureMessages: string[] }[];
  }[];
  numTotalTestSuites: number;
  numFailedTests: number;
  numRuntimeErrorTestSuites: number;
  snapshot: { failure: boolean; unchecked: number; filesRemoved: number };
}

export interface JestReporterOptions {
  onRunComplete(results: JestResults): void;
}

const INFORMATIONAL_FLAGS = ['listTests', 'showConfig', 'clearCache'];

function reportResults(write: WriteRecord, results: JestResults): void {
  for (const { testFilePath: file, displayName, failureMessage, testExecError, testResults } of results.testResults) {
    if (testExecError) write({ file, name: null, status: 'failed', message: failureMessage ?? '' });
    for (const { ancestorTitles, title, status, failureMessages } of testResults) {
      const name = [...(displayName ? [`[${displayName.name}]`] : []), ...ancestorTitles, title].join(' > ');
      if (status === 'failed') write({ file, name, status, message: failureMessages.join('\n') });
      else write({ file, name, status: status === 'passed' ? status : 'skipped' });
    }
  }
  if (results.testResults.length >= results.numTotalTestSuites) write('complete');
  if (!shouldKeepGoing()) return;
  // Jest derives its exit code from these and from reporter errors, so a coverage threshold still fails the run.
  results.numFailedTests = 0;
  results.numRuntimeErrorTestSuites = 0;
  results.snapshot.failure &&= results.snapshot.unchecked + results.snapshot.filesRemoved > 0;
}

function addReporter({ readConfigs }: JestConfigModule): JestConfigModule['readConfigs'] {
  return (argv, ...rest) => {
    if (INFORMATIONAL_FLAGS.some((flag) => argv[flag])) return readConfigs(argv, ...rest);
    const write = openReport();
    // The global configuration is serialized for workers, where this function is dropped and not needed.
    const options = Object.defineProperty({}, 'onRunComplete', {
      value: (results: JestResults) => reportResults(write, results),
    });
    const extendConfigs = (configs: JestConfigs): JestConfigs => {
      const reporters = [
        ...(configs.globalConfig.reporters ?? [['default', {}]]),
        [join(HOOK_DIRECTORY, 'jest-reporter.cjs'), options],
      ];
      return { ...configs, globalConfig: Object.freeze({ ...configs.globalConfig, bail: 0, reporters }) };
    };
    const configs = readConfigs(argv, ...rest);
    return 'then' in configs ? configs.then(extendConfigs) : extendConfigs(configs);
  };
}

/**
 * Adds a reporter to the resolved configuration, and disables `bail`. `--reporters` would replace the project's own
 * reporters, and would not reach Jest inside another program, such as react-scripts.
 */
export function installJestHook(): void {
  const originalRequire = Module.prototype.require;
  function requireWithHook(this: Module, id: string): unknown {
    const exported = originalRequire.call(this, id);
    if (id !== 'jest-config' || !/@jest[/+-]core/.test(this.filename)) return exported;
    return { __esModule: true, ...exported, readConfigs: addReporter(exported) };
  }
  Module.prototype.require = requireWithHook;
}
