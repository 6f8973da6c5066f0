import { describeTokens } from '../spending/usage-text.js';
import { formatDuration, formatUsd, toSingleLine, truncateMiddle } from '../text.js';
import type { Role } from './role.js';
import type { SessionMessage, SessionRecord } from './session-record.js';

export const MESSAGE_LABELS: Record<SessionMessage['kind'], string> = {
  instructions: 'Added to the system prompt',
  prompt: 'Prompt',
  feedback: 'Feedback',
  follow_up: 'Follow-up',
  answer: 'Answer',
};

/** Returns two lines: what the session was, and what it used. */
export function describeSession(session: SessionRecord): string[] {
  const { role, task, attempt, agent, model, continues, started_at, ended_at, cost_usd, cost_estimated } = session;
  const identity = [
    task ? `${role} ${task}` : role,
    attempt > 1 && `attempt ${attempt}`,
    model ? `${agent} agent (${model})` : `${agent} agent`,
    continues ? `continued ${continues}` : 'started cold',
  ];
  const usage = [
    ended_at && formatDuration(Date.parse(ended_at) - Date.parse(started_at)),
    formatUsd(cost_usd, cost_estimated),
    describeTokens(session),
  ];
  return [identity, usage].map((parts) => parts.filter(Boolean).join(', '));
}

/** Leaves room for the rest of a line of the activity log, which has at most 500 characters. */
const MAX_LOGGED_REASON_LENGTH = 460;

/** Returns the line of the activity log for a failed session. It keeps the end of `reason`, where stderr has the cause. */
export function describeSessionFailure(role: Role, reason: string): string {
  return `${role} session failed: ${truncateMiddle(toSingleLine(reason, reason.length), MAX_LOGGED_REASON_LENGTH)}`;
}

/** Cuts the middle of the longest `messages`, so that their texts have at most `maxLength` characters in all. */
export function truncateMessages(messages: SessionMessage[], maxLength: number): SessionMessage[] {
  const lengths = messages.map(({ text }) => text.length).sort((a, b) => a - b);
  let [remainingLength, limit] = [maxLength, maxLength];
  for (const [index, length] of lengths.entries()) {
    limit = Math.floor(remainingLength / (lengths.length - index));
    if (length > limit) break;
    remainingLength -= length;
  }
  return messages.map((message) => ({ ...message, text: truncateMiddle(message.text, limit) }));
}
