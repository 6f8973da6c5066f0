import type { ClientContext } from '../../client/context.js';
import { followFiling } from '../../client/watch/follow-filing.js';
import { toFilingJson } from '../../domain/filing/state.js';
import type { StateCursor } from '../../domain/versioned-state.js';
import { type GlobalFlags, printResult } from '../invocation.js';
import { EXIT_CODES } from '../output.js';
import { formatFiling } from './filing.js';
import { printReceipt } from './receipt.js';

export async function showAnsweredFiling(
  flags: GlobalFlags,
  context: ClientContext,
  key: string,
  cursor: StateCursor | null,
): Promise<void> {
  const filing = await followFiling(context, key, cursor);
  printReceipt(flags, cursor);
  printResult(flags, { ...toFilingJson(filing), receipt: cursor?.receipt }, () => formatFiling(filing));
  if (filing.status === 'failed' || filing.status === 'filing') process.exitCode = EXIT_CODES.halted;
}
