import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { sessionMessageSchema, sessionRecordSchema, tokensSchema } from '../../domain/schemas/usage.js';
import type { Tokens } from '../../domain/spending/tokens.js';
import { getFailoverSessionName } from '../../domain/task/session-names.js';
import type { SessionMessage, SessionRecord } from '../../domain/task/session-record.js';
import { appendLine, appendVersion, readJsonLines, readLatestVersion } from './files.js';
import type { Workspace } from './workspace.js';

// Each session has two files: its record, and its messages, which a listing does not read.

export interface TicketLogs {
  workspace: Pick<Workspace, 'dir'>;
  ticket: string;
}

type SessionKey = Pick<SessionRecord, 'run_key' | 'name'>;

export interface StoredSession {
  record: SessionRecord;
  /** The part of `record.tokens` from before the agent's latest launch. */
  earlierTokens: Tokens;
}

const RECORD_SUFFIX = '.session.jsonl';
/** Each launch sends the prompt again, and an outage can cause hundreds. Above this size, prompts are not stored. */
const MAX_MESSAGES_BYTES = 2 * 1024 * 1024;

const storedSessionSchema = z.lazy(() => z.object({ record: sessionRecordSchema, earlierTokens: tokensSchema }));

export function getSessionRecordsDirectory({ workspace, ticket }: TicketLogs): string {
  return join(workspace.dir, 'session-logs', ticket);
}

function getPath(logs: TicketLogs, { run_key, name }: SessionKey, suffix = RECORD_SUFFIX): string {
  return join(getSessionRecordsDirectory(logs), `${run_key}.${name}${suffix}`);
}

const getMessagesPath = (logs: TicketLogs, key: SessionKey): string => getPath(logs, key, '.messages.jsonl');

export function writeStoredSession(logs: TicketLogs, session: StoredSession): void {
  appendVersion(getPath(logs, session.record), session);
}

/** Reads the sessions of one attempt, in order. It has several only after a failover. */
export function readAttemptSessions(logs: TicketLogs, { run_key, name }: SessionKey): StoredSession[] {
  const sessions: StoredSession[] = [];
  for (;;) {
    const path = getPath(logs, { run_key, name: getFailoverSessionName(name, sessions.length) });
    const session = readLatestVersion(path, storedSessionSchema);
    if (!session) return sessions;
    sessions.push(session);
  }
}

/** Reads the records of all runs of the ticket, oldest first. */
export function readSessionRecords(logs: TicketLogs): SessionRecord[] {
  const directory = getSessionRecordsDirectory(logs);
  return (existsSync(directory) ? readdirSync(directory) : [])
    .filter((name) => name.endsWith(RECORD_SUFFIX))
    .flatMap((name) => readLatestVersion(join(directory, name), storedSessionSchema)?.record ?? [])
    .sort((a, b) => Date.parse(a.started_at) - Date.parse(b.started_at));
}

/** Call it after `writeStoredSession`, which creates the directory. */
export function appendSessionMessage(logs: TicketLogs, key: SessionKey, message: SessionMessage): void {
  const path = getMessagesPath(logs, key);
  const isFull = (statSync(path, { throwIfNoEntry: false })?.size ?? 0) > MAX_MESSAGES_BYTES;
  if (!isFull || message.kind === 'feedback' || message.kind === 'answer') appendLine(path, JSON.stringify(message));
}

export function readSessionMessages(logs: TicketLogs, key: SessionKey): SessionMessage[] {
  return readJsonLines(getMessagesPath(logs, key), sessionMessageSchema);
}
