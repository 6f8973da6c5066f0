import type { Identity } from '../../adapters/storage/workspace.js';
import { resolveRunScope } from '../../adapters/tracker/local/ticket-scope.js';
import type { ClientSession } from '../session.js';

/** Returns the `repo` of the open or next run of `ticket`. */
export function getRunScope(
  { workspace, trackerKind, config }: ClientSession,
  identity: Identity,
  ticket: string,
): string {
  return resolveRunScope({ workspace, tracker: trackerKind, ticketsDir: config.settings.ticketsDir }, identity, ticket);
}
