import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { stripControlCharacters } from '../../../domain/text.js';
import { getTerminationSignal } from '../../process/exit-status.js';
import type { SandboxedCommand } from '../../sandbox/sandbox.js';
import { stopProcessGroup } from '../process-group.js';

const MAX_STDERR_CHARS = 2000;

export interface AgentProcess {
  process: ChildProcessWithoutNullStreams;
  /** Resolves on exit or spawn failure with a description, such as "exited with status 1". */
  exited: Promise<string>;
  getStderr(): string;
  /** Terminates the process group. */
  stop(): Promise<void>;
}

/** Spawns `command` in its own process group. `stop` also releases it. */
export function spawnAgentProcess(command: SandboxedCommand, cwd: string): AgentProcess {
  const [program = '', ...args] = command.argv;
  const child = spawn(program, args, { cwd, env: command.env, detached: true });
  let stderr = '';
  let stopping: Promise<void> | undefined;
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    stderr = (stderr + text).slice(-MAX_STDERR_CHARS);
  });
  // Ignore EPIPE: `exited` reports a process that has terminated.
  child.stdin.on('error', () => {});
  return {
    process: child,
    exited: new Promise((resolve) => {
      child.once('error', (error) => resolve(`could not be started (${error.message})`));
      child.once('exit', (code) => {
        const signal = getTerminationSignal(child);
        resolve(signal ? `was killed by ${signal}` : `exited with status ${code}`);
      });
    }),
    getStderr: () => stripControlCharacters(stderr).trim(),
    stop() {
      stopping ??= (child.pid === undefined ? Promise.resolve() : stopProcessGroup(child.pid)).finally(command.release);
      return stopping;
    },
  };
}
