import type { JestReporterOptions } from './jest.js';

/** Jest loads a reporter by its path. This one forwards the results to the hook that added it. */
export default class JestReporter {
  private readonly options: JestReporterOptions;

  constructor(_globalConfig: unknown, options: JestReporterOptions) {
    this.options = options;
  }

  onRunComplete(_contexts: unknown, results: Parameters<JestReporterOptions['onRunComplete']>[0]): void {
    this.options.onRunComplete(results);
  }
}
