import { join } from 'node:path';
import * as z from 'zod/mini';
import type { ExternalEvent } from '../../domain/run/external-events.js';
import { getRunIdentity } from '../../domain/run/identifiers.js';
import type { Run } from '../../domain/run/state.js';
import { sumSessionUsage } from '../../domain/spending/usage.js';
import { getRetrySessionName } from '../../domain/task/session-names.js';
import type { OpenSessionCost } from '../../domain/task/session-outcome.js';
import { toSessionUsage } from '../../domain/task/session-record.js';
import { readLatestVersion } from './files.js';
import { readAttemptSessions } from './session-records.js';
import type { Workspace } from './workspace.js';

export const JOURNAL_FILE = 'journal.jsonl';

const journalCostSchema = z.lazy(() => z.object({ costUsd: z.number(), costEstimated: z.optional(z.boolean()) }));

export const getSessionsRoot = (workspace: Pick<Workspace, 'dir'>): string => join(workspace.dir, 'sessions');

/** The directory of the journals and scratch files of a run's agent sessions. */
export function getSessionsDirectory(workspace: Pick<Workspace, 'dir'>, run: { ticket: string; key: string }): string {
  return join(getSessionsRoot(workspace), `${run.ticket}.${run.key}`);
}

/** Reads the totals so far of each session of `run` that has launched an agent and has no final result. */
export function readOpenSessionCosts(workspace: Pick<Workspace, 'dir'>, run: Run): OpenSessionCost[] {
  const directory = getSessionsDirectory(workspace, getRunIdentity(run));
  const logs = { workspace, ticket: run.ticket.id };
  return Object.values(run.sessions).flatMap(({ name }) => {
    const attemptNames = [name, getRetrySessionName(name)];
    const journals = attemptNames.flatMap(
      (attemptName) => readLatestVersion(join(directory, attemptName, JOURNAL_FILE), journalCostSchema) ?? [],
    );
    const usd = journals.reduce((sum, { costUsd }) => sum + costUsd, 0);
    const sessions = attemptNames.flatMap((attemptName) =>
      readAttemptSessions(logs, { run_key: run.key, name: attemptName }),
    );
    const usage = sumSessionUsage(sessions.map(({ record }) => toSessionUsage(record)));
    const estimated = journals.some(({ costEstimated }) => costEstimated);
    return usd > 0 || usage ? { name, usd, estimated, ...(usage && { usage }) } : [];
  });
}

/** The dot keeps the directory from having the name of a session. */
export function getAttachmentStore(workspace: Workspace, run: { ticket: string; key: string }): string {
  return join(getSessionsDirectory(workspace, run), 'ticket.attachments');
}

/**
 * Returns an event with the costs of the open sessions of `run`, or null if there are none. A session whose worker
 * died reports its cost only if it is continued, which a pause or a cancellation prevents.
 */
export function readSessionCosts(workspace: Workspace, run: Run): ExternalEvent | null {
  const costs = readOpenSessionCosts(workspace, run);
  return costs.length > 0 ? { kind: 'sessionCosts', costs } : null;
}
