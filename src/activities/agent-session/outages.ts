import type { AgentOutage } from '../../adapters/agent/agent.js';
import type { ConfiguredAgent } from '../../adapters/agent/agent-factory.js';
import { readModelHealth, updateModelHealth } from '../../adapters/storage/model-health.js';
import type { Workspace } from '../../adapters/storage/workspace.js';
import {
  applyModelError,
  applyModelResponse,
  removeSession,
  setSessionWaiting,
} from '../../domain/dispatch/model-health.js';
import type { SessionInput } from '../../domain/run/activity-inputs.js';
import { getFirstSessionName } from '../../domain/task/session-names.js';
import { isSessionFailure, isSuspended, type SessionSuspension } from '../../domain/task/session-outcome.js';
import { stripControlCharacters } from '../../domain/text.js';

type OutageWait = Extract<SessionSuspension, { kind: 'outage' }>;

/** Reports the results of one agent execution to the workspace's model health. */
export interface HealthReporter {
  reportResponse(): void;
  /** Returns a failure if the error is attributed to this session, and otherwise the wait before its next try. */
  reportError(outage: AgentOutage): OutageWait | { kind: 'failed'; reason: string };
}

/** Both attempts of a session share a key, because the second is likely to send the same requests. */
const getSessionKey = ({ run, session }: SessionInput): string => `${run.key}.${getFirstSessionName(session)}`;

export function createHealthReporter(
  workspace: Workspace,
  input: SessionInput,
  { service }: ConfiguredAgent,
): HealthReporter {
  const source = { session: getSessionKey(input), service };
  let requestedAt = Date.now();
  let isPaid = false;
  return {
    reportResponse() {
      const now = Date.now();
      updateModelHealth(workspace, (health) => applyModelResponse(health, { ...source, requestedAt }, now));
      [requestedAt, isPaid] = [now, true];
    },
    reportError({ cause, reason: rawReason, detail }) {
      const reason = stripControlCharacters(rawReason);
      const error = { ...source, ticket: input.run.ticket, requestedAt, cause, reason, isPaid };
      const { health, verdict } = applyModelError(readModelHealth(workspace), error, Date.now());
      updateModelHealth(workspace, () => health);
      if (verdict.kind === 'fail')
        return {
          kind: 'failed',
          reason: `The model service answers other requests, but keeps failing this session's: ${detail}`,
        };
      const [since, until] = [new Date(verdict.since).toISOString(), new Date(verdict.until).toISOString()];
      return { kind: 'outage', reason, since, until, isRejected: cause === 'credentials' || cause === 'certificate' };
    },
  };
}

/** Records whether the session now waits for an outage, or has ended with `outcome`. */
export function recordSessionHealth(workspace: Workspace, input: SessionInput, outcome: { kind: string }): void {
  const key = getSessionKey(input);
  const willContinue = isSuspended(outcome) || (isSessionFailure(outcome) && input.canRetry);
  updateModelHealth(workspace, (health) =>
    willContinue ? setSessionWaiting(health, key, outcome.kind === 'outage') : removeSession(health, key),
  );
}
