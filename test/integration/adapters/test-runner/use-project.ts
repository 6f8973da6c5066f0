import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { afterAll } from '@jest/globals';
import which from 'which';
import { PROCESS_MARKER_VARIABLE } from '../../../../src/adapters/process/process-marker.js';
import { runShell } from '../../../../src/adapters/process/shell.js';
import { runWithReports } from '../../../../src/adapters/test-runner/run-with-reports.js';
import type { CheckRun } from '../../../../src/domain/verification/check-run.js';

/** A runner that comes earlier on the PATH is tested instead of this repository's version. */
const PATH = `${process.env.PATH}:${resolve('node_modules/.bin')}`;
const temporaryRoot = realpathSync(mkdtempSync(join(tmpdir(), 'runners ')));
afterAll(() => rmSync(temporaryRoot, { recursive: true, force: true }));

export const hasProgram = (name: string): boolean => which.sync(name, { path: PATH, nothrow: true }) !== null;

interface RunOptions {
  keepsGoing?: boolean;
  env?: Record<string, string>;
}

export interface Project {
  path: string;
  runCheck(command: string, options?: RunOptions): Promise<CheckRun>;
}

/** Writes `files` to a new directory, in which checks run with the hooks and without a sandbox. */
export function createProject(files: Record<string, string>): Project {
  const path = mkdtempSync(join(temporaryRoot, 'project-'));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(path, name)), { recursive: true });
    writeFileSync(join(path, name), text, { mode: 0o755 });
  }
  const inherited = Object.entries(process.env).filter(([name]) =>
    /^(HOME|TMPDIR|GO\w+|CARGO_HOME|RUSTUP_\w+)$/.test(name),
  );
  async function runCheck(command: string, { keepsGoing = false, env: extraEnv }: RunOptions = {}): Promise<CheckRun> {
    const env = { ...Object.fromEntries(inherited), PATH, CI: 'true', [PROCESS_MARKER_VARIABLE]: path, ...extraEnv };
    const redact = (text: string): string => text.replaceAll('hunter2', '[redacted]');
    const [run] = await runWithReports(
      {
        path,
        env,
        reportDirectory: mkdtempSync(join(temporaryRoot, 'reports-')),
        stopCommands: async () => {},
        runCommand: (script, { variables, onOutput } = {}) =>
          runShell(['sh', '-c', script], {
            cwd: path,
            env: { ...env, ...variables },
            limits: { seconds: 100, idleSeconds: 100 },
            signal: new AbortController().signal,
            redact,
            onOutput,
          }),
      },
      [command],
      { keepsGoing, redact, log: () => {} },
    );
    if (!run) throw new Error(`No run for ${command}`);
    return run;
  }
  return { path, runCheck };
}

/** Formats each test as `status file name`, sorted. */
export function listCases({ report }: CheckRun): string[] {
  return (report?.cases ?? []).map(({ status, file, name }) => `${status} ${file} ${name}`).sort();
}
