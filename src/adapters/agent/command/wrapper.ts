import { spawn } from 'node:child_process';
import { closeSync } from 'node:fs';
import type { Command } from '../../sandbox/sandbox.js';
import type { AgentRequest } from '../agent.js';
import { EXIT_MARKER, type OutputFiles, openUnlinkedFile, WRAPPER_NAME } from './output-files.js';

// The status is written to stdout so that it also separates the agent's output from that of orphaned children.
const WRAPPER_SCRIPT = `"$@"; status=$?; printf '\\n${EXIT_MARKER}%s\\n' "$status"; exit "$status"`;

export interface WrappedProcess {
  pid: number | undefined;
  /** Resolves on exit, even if a child still has the output open. Resolves with an error if the spawn failed. */
  exited: Promise<unknown>;
}

/** Returns the command that runs `argv` and then appends its exit status to stdout. */
export function buildWrapperArgv(argv: string[]): string[] {
  return ['/bin/sh', '-c', WRAPPER_SCRIPT, WRAPPER_NAME, ...argv];
}

/** Spawns `command` with stdio redirected to files instead of pipes, so that its result survives a worker crash. */
export function spawnWrappedProcess(
  { argv, env }: Command,
  request: AgentRequest,
  output: OutputFiles,
): WrappedProcess {
  const { role, ticket, subtask, attempt, prompt, schema, scratchDirectory, cwd } = request;
  const attachments = request.attachments?.files.map(({ path }) => path);
  const requestLine = `${JSON.stringify({ role, ticket, subtask, attempt, prompt, schema, attachments })}\n`;
  const stdin = openUnlinkedFile(scratchDirectory, requestLine);
  const [program = '', ...args] = argv;
  try {
    const child = spawn(program, args, { cwd, env, detached: true, stdio: [stdin, output.stdout, output.stderr] });
    const exited = new Promise<Error | null>((resolve) => {
      child.once('exit', () => resolve(null)).once('error', resolve);
    });
    return { pid: child.pid, exited };
  } catch (error) {
    return { pid: undefined, exited: Promise.resolve(error) };
  } finally {
    closeSync(stdin);
  }
}
