import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { AgentCandidates, ConfiguredAgent } from '../../adapters/agent/agent-factory.js';
import { selectAvailableAgent, type Unavailability } from '../../adapters/agent/failover.js';
import type { Log } from '../../adapters/storage/activity-log.js';
import { readModelHealth } from '../../adapters/storage/model-health.js';
import { getUsageLimitReset } from '../../adapters/storage/usage-limits.js';
import type { Workspace } from '../../adapters/storage/workspace.js';
import { findOutage } from '../../domain/dispatch/model-health.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import type { Journal } from './journal.js';

interface FailoverSession {
  context: ActivityContext;
  journal: Journal<unknown>;
  agent: ConfiguredAgent;
  scratchDirectory: string;
  log: Log;
}

/** Returns the agent that the journal assigns to the session, and its scratch directory. */
export function getActiveAgent(
  candidates: AgentCandidates,
  { dir, entry }: Journal<unknown>,
): { agent: ConfiguredAgent; scratchDirectory: string } {
  return entry.onFallback && candidates.fallback
    ? { agent: candidates.fallback, scratchDirectory: join(dir, 'fallback') }
    : { agent: candidates.primary, scratchDirectory: join(dir, 'agent') };
}

export function findUnavailability(workspace: Workspace, { account, service }: ConfiguredAgent): Unavailability | null {
  const resetTime = getUsageLimitReset(workspace, account);
  if (resetTime) return { kind: 'limited', until: resetTime };
  const retryAt = findOutage(readModelHealth(workspace), service)?.retryAt ?? 0;
  return retryAt > Date.now() ? { kind: 'outage', until: retryAt } : null;
}

/** Switches `session` to the other agent if the current one is unavailable and the other is available sooner. */
export function failOverAgent(session: FailoverSession, candidates: AgentCandidates): void {
  const { context, journal, agent, log } = session;
  const { workspace } = context.worker;
  const nextAgent = selectAvailableAgent(candidates, agent, (each) => findUnavailability(workspace, each), log);
  if (nextAgent === agent) return;
  // Use a new session id: the worktree's files are kept, but an agent cannot resume another agent's conversation.
  journal.write({
    onFallback: nextAgent === candidates.fallback,
    sessionId: randomUUID(),
    cwd: null,
    handedOverUsd: journal.entry.costUsd,
  });
  Object.assign(session, getActiveAgent(candidates, journal));
}
