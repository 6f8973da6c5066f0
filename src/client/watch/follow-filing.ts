import { getFilingsDirectory, readFiling } from '../../adapters/storage/filings.js';
import type { Filing } from '../../domain/filing/state.js';
import type { StateCursor } from '../../domain/versioned-state.js';
import type { ClientContext } from '../context.js';
import { followState } from './follow-state.js';

/** How long the command waits during a tracker outage. The filing workflow itself retries indefinitely. */
const OUTAGE_TIMEOUT_MS = 15_000;

/** Follows the filing `key` from `cursor`, until it stops writing to the tracker or its next retry is too late. */
export function followFiling(context: ClientContext, key: string, cursor: StateCursor | null): Promise<Filing> {
  const deadline = Date.now() + OUTAGE_TIMEOUT_MS;
  return followState(context, {
    cursor,
    readState: () => readFiling(context.workspace, key),
    getCursor: (filing) => filing,
    isDone: ({ status, wait }) => status !== 'filing' || (wait !== null && Date.parse(wait.until) > deadline),
    getDirectories: () => [getFilingsDirectory(context.workspace)],
  });
}
