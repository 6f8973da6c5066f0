import { createInterface } from 'node:readline';
import { confirm, password, select, text } from '@clack/prompts';
import { UserError } from '../domain/errors.js';
import { toSingleLine } from '../domain/text.js';
import { EXIT_CODES } from './output.js';

// Interactive prompts. If stdin is not a terminal, each prompt reads one line from it.

let stdinLines: AsyncIterator<string> | undefined;

async function readPipedLine(): Promise<string> {
  stdinLines ??= createInterface({ input: process.stdin })[Symbol.asyncIterator]();
  return String((await stdinLines.next()).value ?? '').trim();
}

function exitIfCancelled<T extends string | boolean>(answer: T | symbol): T {
  if (typeof answer === 'symbol') process.exit(EXIT_CODES.interrupted);
  return answer;
}

export async function askText(message: string): Promise<string> {
  if (!process.stdin.isTTY) return readPipedLine();
  return (exitIfCancelled<string>(await text({ message, output: process.stderr })) ?? '').trim();
}

/** Needs a terminal. The default answer is no. */
export async function askConfirmation(message: string): Promise<boolean> {
  return exitIfCancelled<boolean>(await confirm({ message, initialValue: false, output: process.stderr }));
}

export async function askSecret(message: string): Promise<string> {
  if (!process.stdin.isTTY) return readPipedLine();
  return (exitIfCancelled<string>(await password({ message, output: process.stderr })) ?? '').trim();
}

/** Returns the selected value, or undefined for an empty piped line. */
export async function askChoice(
  message: string,
  options: { value: string; label: string }[],
): Promise<string | undefined> {
  if (process.stdin.isTTY) {
    const displayOptions = options.map(({ value, label }) => ({ value, label: toSingleLine(label) }));
    return exitIfCancelled<string>(await select({ message, options: displayOptions, output: process.stderr }));
  }
  const line = await readPipedLine();
  const chosen = options.find(
    ({ value }, index) => value.toLowerCase() === line.toLowerCase() || String(index + 1) === line,
  );
  if (line && !chosen)
    throw new UserError('bad_input', `"${line}" is not one of: ${options.map(({ value }) => value).join(', ')}.`);
  return chosen?.value;
}
