import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { getLogPath, readLog } from '../../adapters/storage/activity-log.js';
import { getRunDirectory, readRunView, readSnapshot } from '../../adapters/storage/runs.js';
import type { Workspace } from '../../adapters/storage/workspace.js';
import { type Card, createRunCard } from '../../domain/board/card.js';
import type { RunView } from '../../domain/run/view.js';
import { isTicketId } from '../../domain/ticket/ticket.js';

export interface RunCard {
  /** Changes whenever the run's files change. */
  fileVersion: string;
  state: RunView;
  card: Card;
}

export function getFileVersion(path: string): string {
  const stat = statSync(path, { throwIfNoEntry: false });
  return stat ? `${stat.ino}.${stat.mtimeMs}.${stat.size}` : '';
}

export function listRunDirectories({ records }: Workspace): string[] {
  const entries = existsSync(records) ? readdirSync(records, { withFileTypes: true }) : [];
  return entries.filter((entry) => entry.isDirectory() && isTicketId(entry.name)).map(({ name }) => name);
}

/** Returns `previous` without parsing if the run's files are unchanged. */
export function readRunCard(workspace: Workspace, id: string, previous: RunCard | undefined): RunCard | null {
  const fileVersion = ['state.json', 'snapshot.json']
    .map((name) => getFileVersion(join(getRunDirectory(workspace, id), name)))
    .join();
  if (previous?.fileVersion === fileVersion) return previous;
  const [state, run] = [readRunView(workspace, id), readSnapshot(workspace, id)];
  return state?.workflow_id && run?.tasks ? { fileVersion, state, card: createRunCard(run, state) } : null;
}

export function readLastActivity(workspace: Workspace, id: string): string | null {
  return readLog(getLogPath(workspace, id), -4096).entries.findLast(({ text }) => text)?.text ?? null;
}
