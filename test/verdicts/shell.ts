import { execFile } from 'node:child_process';

const COMMAND_TIMEOUT_MS = 600_000;

/** The user's environment, without their git configuration and the variables that `npm run` and Jest add. */
const BASE_ENV = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(npm_|JEST_|NODE_ENV$|GIT_(?!SSL_))/.test(name)),
  ),
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
};

export interface ShellResult {
  passed: boolean;
  output: string;
}

/** Runs `command` in `cwd`, unconfined. */
export function runShell(command: string, cwd: string, env: Record<string, string> = {}): Promise<ShellResult> {
  const options = { cwd, env: { ...BASE_ENV, ...env }, timeout: COMMAND_TIMEOUT_MS, maxBuffer: 2 ** 26 };
  return new Promise((resolve) => {
    execFile('sh', ['-c', command], options, (error, stdout, stderr) =>
      resolve({ passed: error === null, output: (stdout + stderr).trim() }),
    );
  });
}

/** Like `runShell`, but returns the output, and throws unless `command` exits 0. */
export async function runShellOrThrow(command: string, cwd: string): Promise<string> {
  const { passed, output } = await runShell(command, cwd);
  if (!passed) throw new Error(`"${command}" failed in ${cwd}:\n${output}`);
  return output;
}
