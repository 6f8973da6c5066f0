import { resolve } from 'node:path';
import { getCloneScope, getRepositoryKey } from '../../../domain/clone-scope.js';
import { isRunClosed } from '../../../domain/run/selectors.js';
import { isTicketId, type TrackerKind } from '../../../domain/ticket/ticket.js';
import { readDurably } from '../../storage/backup/durable-files.js';
import { toRelativePath } from '../../storage/backup/paths.js';
import { isTracked } from '../../storage/backup/sync-backup.js';
import { readSnapshot } from '../../storage/runs.js';
import type { Identity, Workspace } from '../../storage/workspace.js';
import { listTicketFiles } from './ticket-directory.js';

// An uncommitted local ticket exists in one clone only, and another clone may have a different ticket with its id.

export interface TicketSource {
  workspace: Workspace;
  tracker: TrackerKind;
  ticketsDir: string;
}

export function isUncommittedTicket({ workspace, tracker, ticketsDir }: TicketSource, id: string): boolean {
  if (tracker !== 'local' || !isTicketId(id)) return false;
  const directory = resolve(workspace.root, ticketsDir);
  const [file] = readDurably(workspace, directory, () => listTicketFiles(directory, [id]).files);
  return file !== undefined && !isTracked(workspace, toRelativePath(workspace, file.path));
}

/** Returns the `repo` of ticket `id`'s open run, or of the run that would start now. It is part of the workflow id. */
export function resolveRunScope(source: TicketSource, identity: Identity, id: string): string {
  const run = readSnapshot(source.workspace, id);
  if (run && !isRunClosed(run) && getRepositoryKey(run.repo) === identity.repo) return run.repo;
  return isUncommittedTicket(source, id) ? getCloneScope(identity) : identity.repo;
}
