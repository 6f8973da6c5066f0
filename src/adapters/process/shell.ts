import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { stripControlCharacters, truncateMiddle } from '../../domain/text.js';
import { PROCESS_MARKER_VARIABLE, stopMarkedProcesses } from './process-marker.js';
import { startWatchdog, type TimeLimits } from './watchdog.js';

export interface ShellOptions {
  cwd: string;
  /** The complete environment, including the process marker. */
  env: Record<string, string>;
  limits: TimeLimits;
  signal: AbortSignal;
  /** Applied before the output is truncated, so that truncation cannot leave part of a secret. */
  redact(text: string): string;
  /** Receives all of the output, unredacted. */
  onOutput?(text: string): void;
}

export interface ShellResult {
  passed: boolean;
  /** Interleaved stdout and stderr, truncated in the middle. */
  output: string;
  ms: number;
  hasTimedOut?: true;
}

const MAX_BUFFERED_LENGTH = 32_000;
const MAX_OUTPUT_LENGTH = 8000;

/**
 * Runs a hook or a check. Background processes keep the process marker, so the caller can stop them when the attempt
 * ends.
 */
export async function runShell([program = '', ...args]: string[], options: ShellOptions): Promise<ShellResult> {
  options.signal.throwIfAborted();
  const startedAt = performance.now();
  const watchdog = startWatchdog(options.limits);
  const { cwd, env } = options;
  const child = execa(program, args, {
    cwd,
    env,
    extendEnv: false,
    detached: true,
    stdin: 'ignore',
    buffer: false,
    reject: false,
  });
  let head = '';
  let tail = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => {
      watchdog.resetIdleTimer();
      options.onOutput?.(text);
      if (head.length < MAX_BUFFERED_LENGTH) head += text;
      else tail = (tail + text).slice(-MAX_BUFFERED_LENGTH);
    });
  }
  const killProcesses = (): void => {
    child.kill('SIGKILL');
    void stopMarkedProcesses(env[PROCESS_MARKER_VARIABLE] as string);
  };
  for (const signal of [options.signal, watchdog.signal]) signal.addEventListener('abort', killProcesses);
  try {
    // A background server keeps the pipes open, so also resolve shortly after the `exit` event.
    await Promise.race([child, once(child, 'exit').then(() => sleep(100))]);
  } finally {
    watchdog.stop();
    options.signal.removeEventListener('abort', killProcesses);
  }
  options.signal.throwIfAborted();
  const timeoutReason = watchdog.getTimeoutReason();
  const output = truncateMiddle(options.redact(stripControlCharacters(head + tail)).trim(), MAX_OUTPUT_LENGTH);
  return {
    passed: child.exitCode === 0 && timeoutReason === null,
    output: timeoutReason ? `${output}\n\nThe command ${timeoutReason}.`.trim() : output,
    ms: Math.round(performance.now() - startedAt),
    ...(timeoutReason !== null && { hasTimedOut: true }),
  };
}
