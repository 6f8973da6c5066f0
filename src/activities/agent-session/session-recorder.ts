import type { ConfiguredAgent } from '../../adapters/agent/agent-factory.js';
import {
  appendSessionMessage,
  readAttemptSessions,
  writeStoredSession,
} from '../../adapters/storage/session-records.js';
import type { SessionInput } from '../../domain/run/activity-inputs.js';
import { addTokens, NO_TOKENS, type Tokens } from '../../domain/spending/tokens.js';
import { type SessionUsage, sumSessionUsage } from '../../domain/spending/usage.js';
import type { Role } from '../../domain/task/role.js';
import { getFailoverSessionName } from '../../domain/task/session-names.js';
import {
  describeSessionEnd,
  type SessionMessage,
  type SessionRecord,
  toSessionUsage,
} from '../../domain/task/session-record.js';
import { roundUsd, stripControlCharacters, truncateMiddle } from '../../domain/text.js';
import type { ActivityContext } from '../runtime/activity-context.js';

const MAX_MESSAGE_LENGTH = 500_000;
const MAX_REASON_LENGTH = 8000;

/** Writes the records of one attempt, for `forman logs` and the totals by role. All text is redacted here. */
export interface SessionRecorder {
  /** Continues the latest record, or starts one if `agent` is not the one that it names. */
  recordLaunch(agent: Pick<ConfiguredAgent, 'name' | 'model'>, task: string | null): void;
  /** `name` is the session whose conversation the agent continues, or null if it starts cold. */
  setContinuedSession(name: string | null): void;
  recordMessage(kind: SessionMessage['kind'], text: string): void;
  /** `tokens` is the total of the latest launch. */
  recordTokens(tokens: Tokens, estimated?: boolean): void;
  /** `attemptUsd` is the total of the attempt. */
  recordCost(attemptUsd: number, estimated: boolean): void;
  recordOutcome(outcome: { kind: string; reason?: string }): void;
  /** Undefined until an agent has been launched. */
  getUsage(): SessionUsage | undefined;
}

export function openSessionRecorder(
  {
    worker,
    redact,
  }: Pick<ActivityContext, 'redact'> & { worker: Pick<ActivityContext['worker'], 'workspace' | 'warn'> },
  { run, session: attemptName, attempt }: Pick<SessionInput, 'run' | 'session' | 'attempt'>,
  role: Role,
): SessionRecorder {
  const logs = { workspace: worker.workspace, ticket: run.ticket };
  const sessions = readAttemptSessions(logs, { run_key: run.key, name: attemptName });
  const getTime = (): string => new Date().toISOString();
  // Redaction comes first, because it cannot match a truncated secret.
  const sanitizeText = (text: string, maxLength: number): string =>
    truncateMiddle(stripControlCharacters(redact(text)), maxLength);

  /** A failed write must not fail the session. Its usage is still reported, from memory. */
  function tryWrite(write: () => void): void {
    try {
      write();
    } catch (error) {
      worker.warn(error);
    }
  }

  function updateRecord(change: Partial<SessionRecord>): void {
    const current = sessions.at(-1);
    if (!current) return;
    Object.assign(current.record, change);
    tryWrite(() => writeStoredSession(logs, current));
  }

  return {
    recordLaunch({ name: agent, model = null }, task) {
      const running = { model, status: 'running', ended_at: null, reason: null } as const;
      const current = sessions.at(-1);
      if (current?.record.agent === agent) {
        current.earlierTokens = current.record.tokens ?? NO_TOKENS;
        return updateRecord(running);
      }
      updateRecord({
        status: 'interrupted',
        ended_at: current?.record.ended_at ?? getTime(),
        reason: `Its agent had a usage limit or an outage, so the ${agent} agent took over.`,
      });
      const record: SessionRecord = {
        name: getFailoverSessionName(attemptName, sessions.length),
        run_key: run.key,
        ...{ role, task, attempt, agent, continues: null, started_at: getTime(), ...running },
        ...{ tokens: null, tokens_estimated: false, cost_usd: 0, cost_estimated: false },
      };
      sessions.push({ record, earlierTokens: NO_TOKENS });
      updateRecord({});
    },
    setContinuedSession: (name) => updateRecord({ continues: name }),
    recordMessage(kind, text) {
      const record = sessions.at(-1)?.record;
      const message = { at: getTime(), kind, text: sanitizeText(text, MAX_MESSAGE_LENGTH) };
      if (record) tryWrite(() => appendSessionMessage(logs, record, message));
    },
    recordTokens(tokens, estimated) {
      const total = addTokens(sessions.at(-1)?.earlierTokens ?? NO_TOKENS, tokens);
      updateRecord({ tokens: total, ...(estimated && { tokens_estimated: true }) });
    },
    recordCost(attemptUsd, estimated) {
      const ownUsd = sessions.slice(0, -1).reduce((rest, { record }) => rest - record.cost_usd, attemptUsd);
      updateRecord({ cost_usd: roundUsd(ownUsd), ...(estimated && { cost_estimated: true }) });
    },
    recordOutcome(outcome) {
      const { status, reason } = describeSessionEnd(outcome);
      // An attempt that waits again, without a launch, keeps the reason for which its agent stopped.
      if (status === 'interrupted' && sessions.at(-1)?.record.status !== 'running') return;
      updateRecord({ status, ended_at: getTime(), reason: reason && sanitizeText(reason, MAX_REASON_LENGTH) });
    },
    getUsage: () => sumSessionUsage(sessions.map(({ record }) => toSessionUsage(record))),
  };
}
