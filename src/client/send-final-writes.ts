import { openRepositoryCodeHost } from '../adapters/forge/open-for-repository.js';
import { selectBaseRemote } from '../adapters/git/select-remotes.js';
import { openTracker } from '../adapters/tracker/index.js';
import { sendWrite, type WriteDestinations } from '../adapters/tracker/send-write.js';
import { assertSettingsLoaded } from '../config/trust/errors.js';
import { getErrorMessage } from '../domain/errors.js';
import type { PendingWrite } from '../domain/run/state.js';
import type { TicketRef, TrackerKind } from '../domain/ticket/ticket.js';
import { readRemoteSource } from './load-branches.js';
import type { ClientSession } from './session.js';

/**
 * Sends `writes` once, because their workflow was terminated and cannot retry them. A failure of the tracker does not
 * stop the writes to the code host, or the reverse. Returns warnings, which include each failure passed to `onFailure`.
 */
export async function sendFinalWrites(
  session: ClientSession,
  { tracker, ticket, writes }: { tracker: TrackerKind; ticket: TicketRef; writes: PendingWrite[] },
  onFailure?: (reason: string) => void,
): Promise<string[]> {
  const { workspace, config, git, redact } = session;
  const destinations: WriteDestinations = {
    redact,
    getTracker: () => openTracker(tracker, workspace, config),
    async getCodeHostAccess() {
      assertSettingsLoaded(config.trust, ['remote']);
      const remote = await selectBaseRemote(await readRemoteSource(session));
      return openRepositoryCodeHost(git, remote, config);
    },
  };
  const queues = {
    tracker: writes.filter(({ pullRequest }) => !pullRequest),
    'pull request': writes.filter(({ pullRequest }) => pullRequest),
  };
  const warnings: string[] = [];
  for (const [destination, queue] of Object.entries(queues)) {
    try {
      for (const write of queue) {
        const warning = await sendWrite(destinations, ticket, write);
        if (warning) warnings.push(warning);
      }
    } catch (error) {
      const reason = redact(getErrorMessage(error));
      warnings.push(`The last writes to the ${destination} were not sent: ${reason}`);
      onFailure?.(reason);
    }
  }
  return warnings;
}
