import { type DayBudget, describeHardLimit } from '../../domain/spending/view.js';
import { readDaySpending, recordSpending } from '../storage/spending.js';
import type { Workspace } from '../storage/workspace.js';
import type { Agent, AgentOutcome } from './agent.js';
import type { AgentWorktree } from './run-agent.js';
import { type ConfinedAgentRequest, runConfinedAgent } from './run-confined-agent.js';

/** The cost of one session, which outlives the calls of its agent. */
export interface SessionMeter {
  /** Records `usd` as the session's total cost, if that is an increase. */
  recordCost(usd: number, estimated?: boolean): void;
  /** Returns what is left of the ticket's or the conversation's budget. */
  getRemainingUsd(): number;
  /** Returns why the day's spending allows no session, or null. */
  findHardLimit(): string | null;
}

export interface SessionAccount extends Pick<SessionMeter, 'getRemainingUsd'> {
  workspace: Workspace;
  /** A ticket id or a `SpendingActivity`. */
  name: string;
  /** Identifies the session across retries and restarts. */
  session: string;
  /** The session's total cost before this meter was created. */
  initialUsd: number;
  /** Called at each check, so that a changed setting applies to a session in progress. */
  getDayBudget(): DayBudget;
  /** Called with the session's new total, after the ledger has it. */
  onIncrease(usd: number, estimated: boolean): void;
}

export function createSessionMeter(account: SessionAccount): SessionMeter {
  const { workspace, name, session, getRemainingUsd } = account;
  let recordedUsd = account.initialUsd;
  return {
    getRemainingUsd,
    findHardLimit: () => describeHardLimit(readDaySpending(workspace, account.getDayBudget())),
    recordCost(sessionUsd, estimated = false) {
      if (!Number.isFinite(sessionUsd) || sessionUsd <= recordedUsd) return;
      const usd = sessionUsd - recordedUsd;
      recordSpending(workspace, { name, usd, estimated, time: Date.now(), session, sessionUsd });
      recordedUsd = sessionUsd;
      account.onIncrease(sessionUsd, estimated);
    },
  };
}

export type MeteredAgentRequest = Omit<ConfinedAgentRequest, 'onCost' | 'budgetUsd'>;

/** `dayLimit` means that the session was not started, or was stopped, and can be continued later. */
export type MeteredOutcome = AgentOutcome | { kind: 'dayLimit'; reason: string };

/** Starts every agent session. It records each cost report, and stops the agent at its budget or the day's hard limit. */
export async function runMeteredAgent(
  agent: Agent,
  request: MeteredAgentRequest,
  worktree: AgentWorktree,
  meter: SessionMeter,
): Promise<MeteredOutcome> {
  const limitAbort = new AbortController();
  const findLimitOutcome = (): MeteredOutcome | null => {
    if (meter.getRemainingUsd() <= 0) return { kind: 'failed', reason: 'The budget is spent.', limit: 'budget' };
    const reason = meter.findHardLimit();
    return reason ? { kind: 'dayLimit', reason } : null;
  };
  let limitOutcome = findLimitOutcome();
  if (limitOutcome) return limitOutcome;
  const confinedRequest: ConfinedAgentRequest = {
    ...request,
    budgetUsd: meter.getRemainingUsd(),
    signal: AbortSignal.any([request.signal, limitAbort.signal]),
    onCost(usd, estimated) {
      meter.recordCost(usd, estimated);
      limitOutcome ??= findLimitOutcome();
      if (limitOutcome) limitAbort.abort();
    },
  };
  const outcome = await runConfinedAgent(agent, confinedRequest, worktree);
  // An answer has been paid for, so it is used even if its cost reached a limit.
  return outcome.kind === 'answered' ? outcome : (limitOutcome ?? outcome);
}
