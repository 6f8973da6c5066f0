import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import * as z from 'zod/mini';
import type { AgentOutcome } from '../../adapters/agent/agent.js';
import { appendVersion, readLatestVersion } from '../../adapters/storage/files.js';
import { getSessionsDirectory, JOURNAL_FILE } from '../../adapters/storage/sessions.js';
import type { Workspace } from '../../adapters/storage/workspace.js';
import type { SessionOutcome } from '../../domain/task/session-outcome.js';

/** A session's progress. It is written around each step that must not be repeated, which makes retries idempotent. */
export interface JournalEntry<T> {
  sessionId: string;
  costUsd: number;
  costEstimated?: boolean;
  onFallback?: boolean;
  /** The part of `costUsd` incurred before the last failover. */
  handedOverUsd?: number;
  /** The directory in which the agent was last started. */
  cwd: string | null;
  /** True if the agent was started and its exit has not been recorded. */
  running: boolean;
  /** The agent's final outcome. Once it is set, the agent is not run again. */
  agentOutcome: AgentOutcome | null;
  outcome: SessionOutcome<T> | null;
  /** True once `outcome`, a failure, has been thrown to Temporal to schedule the second attempt. */
  retryScheduled?: boolean;
  /** The ids of the feedback messages that the agent has been given. */
  seenFeedbackIds?: string[];
}

/** Only forman writes outcomes, so their other fields are not validated. */
const outcomeSchema = z.nullable(z.looseObject({ kind: z.string() }));

/** The file format. It stores `agentOutcome` under the key `said`. */
const storedEntrySchema = z.object({
  sessionId: z.string(),
  costUsd: z.number(),
  costEstimated: z.optional(z.boolean()),
  onFallback: z.optional(z.boolean()),
  handedOverUsd: z.optional(z.number()),
  cwd: z.nullable(z.string()),
  running: z.boolean(),
  said: outcomeSchema,
  outcome: outcomeSchema,
  retryScheduled: z.optional(z.boolean()),
  seenFeedbackIds: z.optional(z.array(z.string())),
});

/** Entries whose write failed, as on a full disk, by path. The activity's retry continues from them. */
const unwrittenEntries = new Map<string, z.infer<typeof storedEntrySchema>>();

function readEntry<T>(path: string): JournalEntry<T> | null {
  const stored = unwrittenEntries.get(path) ?? readLatestVersion(path, storedEntrySchema);
  if (!stored) return null;
  const { said: agentOutcome, ...fields } = stored;
  return { ...fields, agentOutcome } as JournalEntry<T>;
}

function writeEntry<T>(path: string, { agentOutcome, ...fields }: JournalEntry<T>): void {
  const stored = { ...fields, said: agentOutcome };
  unwrittenEntries.set(path, storedEntrySchema.parse(stored));
  appendVersion(path, stored);
  unwrittenEntries.delete(path);
}

export interface Journal<T> {
  dir: string;
  entry: JournalEntry<T>;
  write(change: Partial<JournalEntry<T>>): void;
}

export function openJournal<T>(
  workspace: Workspace,
  run: { ticket: string; key: string },
  session: string,
): Journal<T> {
  const dir = join(getSessionsDirectory(workspace, run), session);
  const path = join(dir, JOURNAL_FILE);
  const entry = readEntry<T>(path) ?? {
    sessionId: randomUUID(),
    costUsd: 0,
    cwd: null,
    running: false,
    agentOutcome: null,
    outcome: null,
  };
  return { dir, entry, write: (change) => writeEntry(path, Object.assign(entry, change)) };
}
