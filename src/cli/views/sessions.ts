import type { SessionDetail } from '../../client/runs/sessions.js';
import type { SessionRecord } from '../../domain/task/session-record.js';
import { describeSession, MESSAGE_LABELS } from '../../domain/task/session-text.js';
import { toSingleLine } from '../../domain/text.js';
import { indentText } from '../layout.js';
import { color, formatTime } from '../output.js';

const STATUS_COLORS: Record<SessionRecord['status'], (text: string) => string> = {
  running: color.cyan,
  answered: color.green,
  failed: color.red,
  interrupted: color.yellow,
};

export function formatSession(session: SessionRecord): string[] {
  const { name, status, started_at, reason } = session;
  return [
    `${color.dim(formatTime(started_at))} ${color.bold(toSingleLine(name))}  ${STATUS_COLORS[status](status)}`,
    ...describeSession(session).map((line) => color.dim(`  ${toSingleLine(line, 500)}`)),
    ...(reason ? [indentText(reason)] : []),
  ];
}

/** Message text is indented, so that it cannot pass for a heading. */
export function formatSessionDetail(session: SessionDetail): string[] {
  const messages = session.messages.flatMap(({ at, kind, text }) => [
    '',
    `  ${color.dim(formatTime(at))} ${color.cyan(MESSAGE_LABELS[kind])}`,
    indentText(text, '    '),
  ]);
  return [...formatSession(session), ...messages, ''];
}
