import { readSessionMessages, readSessionRecords } from '../../adapters/storage/session-records.js';
import { UserError } from '../../domain/errors.js';
import { isWorking, type RunView } from '../../domain/run/view.js';
import type { SessionMessage, SessionRecord } from '../../domain/task/session-record.js';
import { toSingleLine } from '../../domain/text.js';
import { getWorkerFiles, isProcessAlive } from '../../engine/process/process-files.js';
import type { ClientContext } from '../context.js';

// These functions only read files and locks, so they work while the engine is stopped.

type SessionScope = Pick<ClientContext, 'workspace'>;

export interface SessionDetail extends SessionRecord {
  messages: SessionMessage[];
}

const MAX_SUGGESTED_NAMES = 10;

/** Lists the sessions of all runs of the ticket, oldest first. The names of an earlier run end in `@` and its key. */
export function listSessions({ workspace }: SessionScope, view: RunView): SessionRecord[] {
  const isActive = (isWorking(view) || view.stopping || view.ending) && isProcessAlive(getWorkerFiles(workspace.dir));
  return readSessionRecords({ workspace, ticket: view.ticket }).map((record) => {
    const isCurrentRun = record.run_key === view.run_key;
    const qualifyName = (name: string): string => (isCurrentRun ? name : `${name}@${record.run_key}`);
    // A worker that is killed records no end.
    const isOrphaned = record.status === 'running' && !(isActive && isCurrentRun && view.phase !== 'closed');
    return {
      ...record,
      name: qualifyName(record.name),
      continues: record.continues && qualifyName(record.continues),
      ...(isOrphaned && { status: 'interrupted', reason: 'The engine stopped while it was running.' }),
    };
  });
}

export const describeMissingSessions = (ticket: string): string =>
  `No session of ${ticket} is recorded on this machine. \`forman gc\` removes the logs of ended runs.`;

/** Selects the sessions whose name, task or role is `query`, newest first. It ignores case, and throws if none match. */
export function selectSessions(
  sessions: SessionRecord[],
  ticket: string,
  query: string,
): [SessionRecord, ...SessionRecord[]] {
  const isMatch = (value: string | null): boolean => value?.toLowerCase() === query.trim().toLowerCase();
  const [latest, ...earlier] = sessions.filter(({ name, task, role }) => [name, task, role].some(isMatch)).reverse();
  if (latest) return [latest, ...earlier];
  const names = sessions.slice(-MAX_SUGGESTED_NAMES).map(({ name }) => name);
  const remedy =
    names.length > 0
      ? `Name a task, a role or a session, such as: ${names.join(', ')}.`
      : describeMissingSessions(ticket);
  throw new UserError('unknown_session', `${ticket} has no session "${toSingleLine(query, 80)}". ${remedy}`);
}

/** Adds the messages to `session`, which `listSessions` returned. */
export function readSessionDetail({ workspace }: SessionScope, ticket: string, session: SessionRecord): SessionDetail {
  const { run_key } = session;
  const name = session.name.replace(`@${run_key}`, '');
  return { ...session, messages: readSessionMessages({ workspace, ticket }, { run_key, name }) };
}

/** Reads the latest of `sessions` that matches `query`. */
export function readLatestSession(
  scope: SessionScope,
  ticket: string,
  sessions: SessionRecord[],
  query: string,
): SessionDetail {
  return readSessionDetail(scope, ticket, selectSessions(sessions, ticket, query)[0]);
}
