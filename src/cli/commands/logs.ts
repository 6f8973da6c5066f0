import { setTimeout as sleep } from 'node:timers/promises';
import type { ClientContext } from '../../client/context.js';
import { canLogGrow, type LogEntry, tailLog } from '../../client/runs/logs.js';
import {
  describeMissingSessions,
  listSessions,
  readSessionDetail,
  type SessionDetail,
  selectSessions,
} from '../../client/runs/sessions.js';
import { loadRunView } from '../../client/runs/status.js';
import type { RunView } from '../../domain/run/view.js';
import type { SessionRecord } from '../../domain/task/session-record.js';
import { toSingleLine } from '../../domain/text.js';
import { createCommandContext, type GlobalFlags } from '../invocation.js';
import { color, exitInterrupted, flushOutput, formatTime, printJson, printLines, printProgress } from '../output.js';
import { formatSession, formatSessionDetail } from '../views/sessions.js';

type LogsFlags = GlobalFlags & { follow?: boolean; sessions?: boolean; session?: string; prompts?: boolean };

function formatLogEntries(entries: LogEntry[], width: number): string {
  const today = new Date();
  const labels = new Map<string, string>();
  const formatEntry = ({ at, source, text }: LogEntry): string => {
    if (!labels.has(source)) labels.set(source, color.cyan(toSingleLine(source).padEnd(width)));
    return `${color.dim(formatTime(at, today))} ${labels.get(source)} ${toSingleLine(text, 500)}`;
  };
  return entries.map(formatEntry).join('\n');
}

async function showActivity(context: ClientContext, { ticket }: RunView, flags: LogsFlags): Promise<void> {
  const readNewEntries = tailLog(context, ticket, 'start');
  const width = ticket.length + 5;
  const jsonEntries: LogEntry[] = [];
  let entryCount = 0;
  process.on('SIGINT', () => exitInterrupted(`Stopped following ${ticket}, whose run goes on.`));
  for (let hasMore = true; hasMore; ) {
    // Evaluated before reading, so that lines written just before the run stops are not missed.
    hasMore = Boolean(flags.follow) && canLogGrow(context, ticket);
    for (let entries = readNewEntries(); entries.length > 0; entries = readNewEntries()) {
      entryCount += entries.length;
      if (flags.json) for (const entry of entries) jsonEntries.push(entry);
      else printLines(formatLogEntries(entries, width));
      await flushOutput();
    }
    if (hasMore) await sleep(100);
  }
  // Read again, because a run that was followed has changed.
  const sessions = listSessions(context, await loadRunView(context, ticket));
  if (flags.json) printJson({ ticket, entries: jsonEntries, sessions });
  else if (entryCount === 0)
    printProgress(`${ticket} has no agent activity on this machine. \`forman gc\` removes the logs of ended runs.`);
  else if (sessions.length > 0)
    printProgress(
      `\`forman logs ${ticket} --sessions\` lists its sessions, and \`--prompts\` adds their prompts and answers.`,
    );
}

async function showSessions(context: ClientContext, view: RunView, flags: LogsFlags): Promise<void> {
  const { ticket } = view;
  const allSessions = listSessions(context, view);
  const sessions =
    flags.session === undefined ? allSessions : selectSessions(allSessions, ticket, flags.session).reverse();
  const hasMessages = flags.prompts || flags.session !== undefined;
  const readDetail = (session: SessionRecord): SessionDetail => readSessionDetail(context, ticket, session);
  if (flags.json) return printJson({ ticket, sessions: hasMessages ? sessions.map(readDetail) : sessions });
  for (const session of sessions) {
    printLines(...(hasMessages ? formatSessionDetail(readDetail(session)) : formatSession(session)));
    await flushOutput();
  }
  if (sessions.length === 0) printProgress(describeMissingSessions(ticket));
  else if (!hasMessages) printProgress(`\`forman logs ${ticket} --session NAME\` shows a session's prompt and answer.`);
}

export async function showLogs(flags: LogsFlags, id: string): Promise<void> {
  const context = await createCommandContext(flags);
  const view = await loadRunView(context, id);
  const isSessionView = flags.sessions || flags.prompts || flags.session !== undefined;
  await (isSessionView ? showSessions : showActivity)(context, view, flags);
}
