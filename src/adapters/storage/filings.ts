import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Filing } from '../../domain/filing/state.js';
import { parseFiling } from '../../migration/parse-state.js';
import { removeDurably, writeDurably } from './backup/durable-files.js';
import type { BackupPaths } from './backup/paths.js';
import { formatRecord } from './files.js';
import { backUpInvalidWorkflowState, readWorkflowState } from './workflow-state.js';
import type { Workspace } from './workspace.js';

// Projections of filing workflows. The dot in the directory name prevents a collision with a ticket id.

type WorkspacePaths = Pick<Workspace, 'records'>;

export const getFilingsDirectory = (workspace: WorkspacePaths): string => join(workspace.records, 'push.filings');
const getFilingPath = (workspace: WorkspacePaths, key: string): string =>
  join(getFilingsDirectory(workspace), `${key}.json`);

export function readFiling(workspace: WorkspacePaths, key: string): Filing | null {
  return readWorkflowState(getFilingPath(workspace, key), parseFiling);
}

export function readFilings(workspace: WorkspacePaths): Filing[] {
  const names = existsSync(getFilingsDirectory(workspace)) ? readdirSync(getFilingsDirectory(workspace)) : [];
  return names.flatMap((name) => (name.endsWith('.json') && readFiling(workspace, name.slice(0, -5))) || []);
}

export function writeFiling(workspace: BackupPaths, filing: Filing): void {
  backUpInvalidWorkflowState(getFilingPath(workspace, filing.key), parseFiling);
  writeDurably(workspace, getFilingPath(workspace, filing.key), formatRecord(filing));
}

export function deleteFiling(workspace: BackupPaths, key: string): void {
  removeDurably(workspace, getFilingPath(workspace, key));
}

/** Returns the titles and ids of tickets whose blocking relations or attachments are not filed yet, and which must not be picked. */
export function findTicketsAwaitingRelations(workspace: WorkspacePaths): Set<string> {
  const unfinished = readFilings(workspace).filter(({ status }) => status === 'filing' || status === 'failed');
  return new Set(
    unfinished.flatMap(({ tickets, ordering }) => [
      ...ordering.map(({ blocked }) => (typeof blocked === 'number' ? (tickets[blocked]?.title ?? '') : blocked.id)),
      ...tickets.flatMap(({ title, attachments }) => (attachments ? title : [])),
    ]),
  );
}
