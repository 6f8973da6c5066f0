import { spawn } from 'node:child_process';
import { constants } from 'node:os';

export interface OutputListeners {
  onStdout(chunk: Buffer): void;
  onStderr(chunk: Buffer): void;
}

const PIPE_DRAIN_MS = 500;
const NOT_FOUND_EXIT_CODE = 127;

/** Runs `program`, and resolves to its exit code as a shell would report it. Without `listeners`, output is inherited. */
export function runProgram(program: string, args: string[], listeners?: OutputListeners): Promise<number> {
  return new Promise((resolve) => {
    const child = spawn(program, args, { stdio: listeners ? ['inherit', 'pipe', 'pipe'] : 'inherit' });
    child.stdout?.on('data', (chunk) => listeners?.onStdout(chunk));
    child.stderr?.on('data', (chunk) => listeners?.onStderr(chunk));
    child.on('error', () => {
      process.stderr.write(`sh: ${program}: not found\n`);
      resolve(NOT_FOUND_EXIT_CODE);
    });
    // A background process may keep the pipes open.
    child.on('exit', () => {
      const closePipes = (): void => {
        for (const stream of [child.stdout, child.stderr]) stream?.destroy();
      };
      setTimeout(() => setImmediate(closePipes), PIPE_DRAIN_MS).unref();
    });
    child.on('close', (code, signal) => resolve(code ?? 128 + (signal ? constants.signals[signal] : 0)));
  });
}

/** Returns a listener that calls `onLine` with each complete line, including its line break. */
export function createLineSplitter(onLine: (line: string) => void): (chunk: Buffer) => void {
  const decoder = new TextDecoder();
  let partialLine = '';
  return (chunk) => {
    const lines = (partialLine + decoder.decode(chunk, { stream: true })).split('\n');
    partialLine = lines.pop() ?? '';
    for (const line of lines) onLine(`${line}\n`);
  };
}

/** Returns the standard output of `program`, whatever its exit code. */
export async function readProgramOutput(program: string, args: string[]): Promise<string> {
  const chunks: Buffer[] = [];
  await runProgram(program, args, { onStdout: (chunk) => chunks.push(chunk), onStderr: () => {} });
  return Buffer.concat(chunks).toString();
}
