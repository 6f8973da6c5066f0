import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { readExternalTicketsDirectory } from '../../adapters/storage/backup/tickets-directory.js';
import { readBacklogProblems } from '../../adapters/tracker/local/problem-cache.js';
import { listTicketFiles } from '../../adapters/tracker/local/ticket-directory.js';
import type { ClientContext } from '../context.js';
import { toFailure } from '../failure.js';

/**
 * Returns a message for each local ticket that is invalid or held, or only for ticket `id`. Loading the settings is
 * slow, so it uses the directory that the tracker last recorded, and checks the choice of tracker only if there is
 * something to report.
 */
export async function listTicketProblems({ workspace, env, tracker }: ClientContext, id?: string): Promise<string[]> {
  const directory = resolve(
    workspace.root,
    readExternalTicketsDirectory(workspace) ?? join(workspace.records, 'tickets'),
  );
  if (!existsSync(directory)) return [];
  try {
    const allProblems = await readBacklogProblems(workspace, directory);
    if (allProblems.length === 0) return [];
    const paths = id === undefined ? null : listTicketFiles(directory, [id]).files.map(({ path }) => path);
    const isOfTicket = (problem: string): boolean => paths?.some((path) => problem.includes(path)) ?? true;
    const problems = allProblems.filter(isOfTicket);
    if (problems.length === 0) return [];
    const { loadConfig } = await import('../../config/config.js');
    return (tracker ?? loadConfig(env, workspace.root).tracker) === 'local' ? problems : [];
  } catch (error) {
    // The runs must still be shown if the directory or the settings cannot be read.
    const failure = toFailure(error);
    if (failure.code !== 'unexpected') return [failure.error];
    throw error;
  }
}
