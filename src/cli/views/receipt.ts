import { stripControlCharacters } from '../../domain/text.js';
import type { StateCursor } from '../../domain/versioned-state.js';
import type { GlobalFlags } from '../invocation.js';
import { printLines } from '../output.js';

/** Prints which answers a command took. With `--json`, the result has them as `receipt`. */
export function printReceipt(flags: GlobalFlags, cursor: StateCursor | null): void {
  if (cursor?.receipt && !flags.json) printLines(stripControlCharacters(cursor.receipt.message));
}
