import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import type { Conversation, SessionReference } from '../../domain/conversation/conversation.js';
import type { Run } from '../../domain/run/state.js';
import { flag, number, type Schema, text, textList, textOrNull } from '../../domain/schemas/common.js';
import { ROLES } from '../../domain/task/role.js';
import { readRecord, writeRecord } from './files.js';
import { readSnapshot } from './runs.js';
import { getSessionsDirectory, getSessionsRoot } from './sessions.js';
import type { Workspace } from './workspace.js';

const conversationSchema: Schema<Conversation> = z.lazy(() =>
  z.object({
    id: text,
    isContinued: flag,
    isCompacted: flag,
    contextTokens: number,
    ticket: text,
    key: text,
    session: text,
    sessionId: text,
    role: z.enum(ROLES),
    firstRole: z.enum(ROLES),
    task: textOrNull,
    agent: text,
    service: text,
    cwd: text,
    takeoverPath: z.optional(text),
    scratchDirectory: text,
    parent: z.nullable(z.object({ ticket: text, key: text, session: text })),
    status: z.enum(['open', 'answered', 'failed']),
    commit: text,
    isCommitted: flag,
    files: textList,
    sectionDigests: textList,
    rulesDigest: text,
    updatedAt: number,
  }),
);

const getConversationPath = (workspace: Workspace, reference: SessionReference): string =>
  join(getSessionsDirectory(workspace, reference), reference.session, 'conversation.json');

/** Returns null if the record is missing or unreadable, because a session can always start cold. */
export function readConversation(workspace: Workspace, reference: SessionReference): Conversation | null {
  return readRecord(getConversationPath(workspace, reference), conversationSchema);
}

export function writeConversation(workspace: Workspace, conversation: Conversation): void {
  writeRecord(getConversationPath(workspace, conversation), conversation);
}

/** Returns the runs that have sessions on this machine. A directory's name is `<ticket>.<key>`. */
export function findRunsWithSessions(workspace: Workspace): Run[] {
  const root = getSessionsRoot(workspace);
  return (existsSync(root) ? readdirSync(root) : []).flatMap((name) => {
    const prefixes = [...name.matchAll(/\./g)].map(({ index }) => name.slice(0, index));
    return prefixes.flatMap((ticket) => {
      const run = readSnapshot(workspace, ticket);
      return run && name === `${ticket}.${run.key}` ? run : [];
    });
  });
}

export function listConversations(workspace: Workspace, run: { ticket: string; key: string }): Conversation[] {
  const directory = getSessionsDirectory(workspace, run);
  return (existsSync(directory) ? readdirSync(directory) : []).flatMap(
    (session) => readConversation(workspace, { ...run, session }) ?? [],
  );
}
