import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';

/** The terminal sends these to the whole foreground process group, so the child receives them itself. */
const KEYBOARD_SIGNALS = ['SIGINT', 'SIGQUIT'] as const;
const TERMINATION_SIGNALS = ['SIGHUP', 'SIGTERM'] as const;
const KILL_DELAY_MS = 3000;
/** Shows the cursor, and ends mouse and focus reporting, bracketed paste and the extended keyboard protocols. */
const RESET_SEQUENCE = '\x1b[0m\x1b[?25h\x1b[?1000;1002;1003;1004;1006;2004l\x1b[<u\x1b[>4m';

/** Ignores SIGTTOU, because a shell that is killed does not give the terminal back to this process group. */
function runStty(argument: string): string {
  const script = 'trap "" TTOU; exec stty "$1"';
  const { stdout } = spawnSync('/bin/sh', ['-c', script, 'sh', argument], { stdio: ['inherit', 'pipe', 'ignore'] });
  return String(stdout ?? '').trim();
}

export interface ForegroundOptions {
  argv: string[];
  env: Record<string, string | undefined>;
  cwd: string;
  /** Terminates the program. */
  signal?: AbortSignal;
}

/** Runs a program on this process's terminal, and restores the terminal afterwards. Returns null after a signal. */
export async function runInForeground({ argv, env, cwd, signal }: ForegroundOptions): Promise<number | null> {
  const [program = '', ...args] = argv;
  const terminalSettings = runStty('-g');
  const child = spawn(program, args, { cwd, env, stdio: 'inherit' });
  const ignoreSignal = (): void => {};
  const stopChild = (): void => {
    // An interactive shell ignores SIGTERM.
    child.kill('SIGHUP');
    setTimeout(() => child.kill('SIGKILL'), KILL_DELAY_MS).unref();
  };
  for (const name of KEYBOARD_SIGNALS) process.on(name, ignoreSignal);
  for (const name of TERMINATION_SIGNALS) process.on(name, stopChild);
  signal?.addEventListener('abort', stopChild);
  try {
    await once(child, 'exit');
    return child.exitCode;
  } finally {
    for (const name of KEYBOARD_SIGNALS) process.off(name, ignoreSignal);
    for (const name of TERMINATION_SIGNALS) process.off(name, stopChild);
    signal?.removeEventListener('abort', stopChild);
    // After a hang-up there is no terminal, and a write would end this process before its clean-up.
    if (terminalSettings && runStty('-g')) {
      runStty(terminalSettings);
      if (child.exitCode !== 0) process.stdout.write(RESET_SEQUENCE);
    }
  }
}
