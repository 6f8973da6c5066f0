import { createColors } from 'picocolors';
import type { Failure } from '../client/failure.js';
import { stripControlCharacters } from '../domain/text.js';
import { wrapText } from './layout.js';

export const EXIT_CODES = { ok: 0, halted: 1, couldNotStart: 2, interrupted: 130 } as const;

const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
export const isTerminal = Boolean(process.stderr.isTTY) && TERM !== 'dumb';
export const color = createColors(!NO_COLOR && (Boolean(FORCE_COLOR) || (isTerminal && Boolean(process.stdout.isTTY))));

/** Returns the column count of `stream`, or infinity if it is not a terminal. */
export function getTerminalWidth(stream: NodeJS.WriteStream): number {
  return (stream.isTTY && stream.columns) || Number.POSITIVE_INFINITY;
}

let eraseLiveRegion: (() => void) | undefined;

/**
 * Registers `erase` to run before each write. A redraw of the live region erases upwards, so it would otherwise delete
 * the lines written below it.
 */
export function setLiveRegionEraser(erase: (() => void) | undefined): void {
  eraseLiveRegion = erase;
}

/** Writes results to stdout. Callers must strip control characters from untrusted text before colouring it. */
export function printLines(...lines: string[]): void {
  eraseLiveRegion?.();
  if (lines.length > 0) process.stdout.write(`${lines.join('\n')}\n`);
}

/** Writes a progress message to stderr. */
export function printProgress(text: string): void {
  eraseLiveRegion?.();
  process.stderr.write(`${wrapText(stripControlCharacters(text), getTerminalWidth(process.stderr))}\n`);
}

/** Also escapes DEL and the C1 control characters, which `JSON.stringify` keeps and terminals interpret. */
export function printJson(value: unknown): void {
  printLines(
    JSON.stringify(value, null, 2).replace(/[\u007f-\u009f]/g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`),
  );
}

export function printFailure(failure: Failure): void {
  if (isJsonRequested) printJson(failure);
  process.stderr.write(
    `${wrapText(`${color.red('forman:')} ${stripControlCharacters(failure.error)}`, getTerminalWidth(process.stderr))}\n`,
  );
}

/** Read from `process.argv`, because argument parsing can fail before it reaches the flag. */
const isJsonRequested = process.argv.includes('--json');

/** Exits with code 130 after Ctrl-C. With `--json`, it still prints one JSON document. */
export function exitInterrupted(message: string): never {
  if (isJsonRequested) printJson({ error: message, code: 'interrupted' });
  printProgress(`\n${message}`);
  process.exit(EXIT_CODES.interrupted);
}

export async function flushOutput(): Promise<void> {
  await Promise.all(
    [process.stdout, process.stderr].map((stream) => new Promise((resolve) => stream.write('', resolve))),
  );
}

const MONTHS = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec'];

const padTwoDigits = (value: number): string => (value < 10 ? `0${value}` : `${value}`);

/** Formats `iso` as local time, with the date unless it is `today`. Avoids `Intl`, which is too slow for long logs. */
export function formatTime(iso: string, today = new Date()): string {
  const time = new Date(iso);
  const [month, date] = [time.getMonth(), time.getDate()];
  const isToday = date === today.getDate() && month === today.getMonth() && time.getFullYear() === today.getFullYear();
  const day = isToday ? '' : `${MONTHS[month]} ${padTwoDigits(date)} `;
  return `${day}${padTwoDigits(time.getHours())}:${padTwoDigits(time.getMinutes())}:${padTwoDigits(time.getSeconds())}`;
}
