import { spawn } from 'node:child_process';
import type { OutputFiles } from './output-files.js';

/**
 * Waits for the end of stdin, which means that the worker has died, and then runs its arguments with the last line on
 * stdin. A shell waits instead of Node, whose start-up would add to every session.
 */
const STANDBY_SCRIPT = `while IFS= read -r line; do last=$line; done; printf '%s' "$last" | "$@"`;

export interface CrashHandler {
  /** Replaces the secrets to redact. They pass through a pipe, so that they are in no file, argument or variable. */
  setSecrets(secrets: string[]): void;
  stop(): void;
}

/**
 * Starts a process that saves the redacted `output` of the agent `pid` if this process dies first. It has no process
 * marker, so the process supervisor does not stop it.
 */
export function startCrashHandler(
  argv: string[],
  { output, scratchDirectory, pid }: { output: OutputFiles; scratchDirectory: string; pid: number },
): CrashHandler {
  const child = spawn('/bin/sh', ['-c', STANDBY_SCRIPT, 'sh', ...argv, scratchDirectory, String(pid)], {
    env: {},
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore', output.stdout, output.stderr],
  });
  // Without the handler, a crash only causes the session to run again.
  for (const emitter of [child, child.stdin]) emitter?.on('error', () => {});
  let sentSecrets: string[] | undefined;
  return {
    setSecrets(secrets) {
      if (secrets !== sentSecrets) child.stdin?.write(`${JSON.stringify(secrets)}\n`);
      sentSecrets = secrets;
    },
    stop: () => void child.kill('SIGKILL'),
  };
}
