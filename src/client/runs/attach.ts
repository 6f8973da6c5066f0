import { recordAbandonedSessions } from '../../adapters/storage/abandoned-sessions.js';
import { findRunView } from '../../adapters/storage/find-run-view.js';
import { assertValidSnapshot, createRunProjector, readSnapshot } from '../../adapters/storage/runs.js';
import { UserError } from '../../domain/errors.js';
import { getRunWorkflowId } from '../../domain/run/identifiers.js';
import { reduceRun } from '../../domain/run/reducer.js';
import { isRunClosed } from '../../domain/run/selectors.js';
import type { Run } from '../../domain/run/state.js';
import type { StateCursor } from '../../domain/versioned-state.js';
import { createOtherKeyError } from '../../engine/encryption/keys.js';
import { getWorkflowUrl } from '../../engine/target.js';
import { flushClosedRun } from '../../engine/workflows/flush-closed-run.js';
import { findRunExecution, type RunExecution } from '../../engine/workflows/lookup.js';
import { startRun } from '../../engine/workflows/start-run.js';
import { parseRun } from '../../migration/parse-state.js';
import { runQuery } from '../../workflows/messages.js';
import type { ClientSession, EngineConnection } from '../session.js';
import { getRunScope } from './run-scope.js';

/** Identifies a run to follow. Its files are current once they reach `cursor`. */
export interface RunAttachment {
  ticket: string;
  cursor: StateCursor | null;
  url: string | null;
  /** True if the run is on another host, so that no local worker writes its files. */
  remote: boolean;
}

export function createRunAttachment(
  { target, identity }: EngineConnection,
  { ticket, repo, host }: Pick<RunExecution, 'ticket' | 'repo' | 'host'>,
  cursor: StateCursor | null,
): RunAttachment {
  return {
    ticket,
    cursor,
    url: getWorkflowUrl(target, getRunWorkflowId(repo, ticket)),
    remote: host !== identity.host,
  };
}

/** Returns the ticket id in the letter case that its run uses, or `id` if it has no run. */
export function resolveTicketId({ workspace }: ClientSession, id: string): string {
  return findRunView(workspace, id)?.ticket ?? id;
}

const HISTORY_LOST_NOTE = 'Temporal had no history of this run, so it continues from its record in .forman/.';

/** Finds the open workflow of `ticket`. Restarts the run from its snapshot if its history was deleted. */
export async function findOpenRun(session: ClientSession, ticket: string): Promise<RunExecution | null> {
  const { temporal, identity, searchable } = await session.connect();
  const repo = getRunScope(session, identity, ticket);
  const execution =
    (await findRunExecution(temporal, repo, ticket)) ?? (await findRunExecution(temporal, repo, ticket.toUpperCase()));
  if (execution?.isOpen) return execution;
  if (!execution) assertValidSnapshot(session.workspace, ticket);
  const stored = readSnapshot(session.workspace, ticket);
  if (!stored || isRunClosed(stored)) return null;
  const snapshot = recordAbandonedSessions(session.workspace, stored);
  const now = new Date().toISOString();
  if (execution) {
    if (!execution.isTerminated) return null;
    const closedRun = reduceRun(snapshot, { kind: 'workflowTerminated' }, now);
    createRunProjector(session.workspace)(closedRun);
    await flushClosedRun(temporal, closedRun);
    return null;
  }
  session.reportProgress(HISTORY_LOST_NOTE);
  const overrides = { ...identity, repo, searchable };
  const restoredRun = reduceRun(snapshot, { kind: 'restoredFromSnapshot', note: HISTORY_LOST_NOTE, overrides }, now);
  await startRun(temporal, restoredRun, false);
  return findRunExecution(temporal, repo, ticket);
}

export async function queryRun(
  { temporal, identity }: EngineConnection,
  { ticket, repo, host, hasOtherKey }: RunExecution,
): Promise<Run> {
  if (hasOtherKey) throw createOtherKeyError(`The run of ${ticket} on ${host}`);
  const handle = temporal.client.workflow.getHandle(getRunWorkflowId(repo, ticket));
  const timeoutMs = host === identity.host ? 20_000 : 3000;
  const state = await temporal
    .withTimeout(timeoutMs, () => handle.query(runQuery))
    .catch(() => {
      const remedy =
        host === identity.host
          ? 'Try again, or restart it with `forman down`.'
          : `\`forman move ${ticket}\` moves it to this host.`;
      throw new UserError('no_answer', `${ticket} is running on ${host}, whose worker does not respond. ${remedy}`);
    });
  // Another host may run another version of forman.
  const run = parseRun(state, `The run of ${ticket} on ${host}`);
  if (!run) throw new UserError('bad_record', `The state of ${ticket} on ${host} is not valid. Upgrade forman there.`);
  return run;
}

/** Updates the files of runs that no local worker updates: runs on other hosts, and terminated runs. */
export async function refreshRunFiles(session: ClientSession, { tickets }: { tickets: string[] }): Promise<void> {
  const connection = await session.connect();
  const writeRunFiles = createRunProjector(session.workspace);
  const refreshRun = async (ticket: string): Promise<void> => {
    const execution =
      (await findOpenRun(session, ticket)) ??
      (await findRunExecution(connection.temporal, getRunScope(session, connection.identity, ticket), ticket));
    if (execution && !execution.isTerminated && execution.host !== connection.identity.host)
      writeRunFiles(await queryRun(connection, execution));
  };
  await Promise.all(tickets.map(refreshRun));
}
