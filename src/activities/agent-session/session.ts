import type { Agent, AgentOutcome } from '../../adapters/agent/agent.js';
import { type AgentCandidates, createAgentCandidates } from '../../adapters/agent/agent-factory.js';
import { createSessionMeter, type SessionMeter } from '../../adapters/agent/run-metered-agent.js';
import { parseTokenUsage } from '../../adapters/agent/token-usage.js';
import type { AgentAttachments } from '../../adapters/attachments/store.js';
import type { Log } from '../../adapters/storage/activity-log.js';
import { getUsageLimitReset, recordUsageLimit } from '../../adapters/storage/usage-limits.js';
import { getErrorMessage } from '../../domain/errors.js';
import type { SessionInput } from '../../domain/run/activity-inputs.js';
import { redactJson } from '../../domain/secrets.js';
import type { Role } from '../../domain/task/role.js';
import {
  isSessionFailure,
  isSuspended,
  type SessionOutcome,
  type SessionReport,
  type SessionSuspension,
} from '../../domain/task/session-outcome.js';
import { describeSessionFailure } from '../../domain/task/session-text.js';
import type { Task } from '../../domain/task/task.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import { assertNoStorageFault } from '../runtime/storage-guard.js';
import type { WorktreeLeaseRequest } from '../runtime/worktree-lease.js';
import { prepareAttachments } from './attachments.js';
import { type ConversationSession, closeConversation, listParentCandidates } from './conversation.js';
import { failOverAgent, findUnavailability, getActiveAgent } from './failover.js';
import { type FeedbackInbox, openFeedbackInbox } from './feedback-inbox.js';
import { openJournal } from './journal.js';
import { recordSessionHealth } from './outages.js';
import { openSessionRecorder } from './session-recorder.js';

export interface AgentSession extends ConversationSession {
  /** Counts the current agent's cost on top of what a failover has handed over. */
  meter: SessionMeter;
  inbox: FeedbackInbox;
  log: Log;
  attachments?: AgentAttachments;
}

export function createUsageLimitOutcome(agent: Agent, until: number): SessionSuspension {
  return { kind: 'limited', agent: agent.name, until: new Date(until).toISOString() };
}

/** Writes a final `agentOutcome` to the journal. A usage limit is stored per account instead, for all runs. */
export function recordAgentOutcome(
  { journal, context, agent, recorder }: AgentSession,
  agentOutcome: AgentOutcome,
): void {
  if (agentOutcome.kind === 'answered' && agentOutcome.answer !== undefined)
    recorder.recordMessage('answer', JSON.stringify(redactJson(agentOutcome.answer, context.redact), null, 2));
  if (agentOutcome.kind === 'limited') recordUsageLimit(context.worker.workspace, agent.account, agentOutcome.retryAt);
  const isFinal =
    agentOutcome.kind === 'answered' || (agentOutcome.kind === 'failed' && agentOutcome.limit !== 'budget');
  journal.write({ running: false, agentOutcome: isFinal ? agentOutcome : null });
}

/** Records the outcome of an agent that finished after its worker died. */
async function recoverOutcome(session: AgentSession): Promise<void> {
  const agentOutcome = await session.agent.recoverOutcome(session.scratchDirectory);
  // A confined agent loses its network with the worker, so its failure then must use no attempt.
  if (!agentOutcome || agentOutcome.kind === 'outage' || (agentOutcome.kind === 'failed' && !agentOutcome.limit))
    return;
  const cost =
    agentOutcome.kind === 'answered'
      ? (agentOutcome.answer as { cost_usd?: unknown } | undefined)?.cost_usd
      : undefined;
  if (typeof cost === 'number') session.meter.recordCost(cost);
  const tokens = agentOutcome.kind === 'answered' && parseTokenUsage(agentOutcome.answer);
  if (tokens) session.recorder.recordTokens(tokens);
  recordAgentOutcome(session, agentOutcome);
}

function checkSuspension(session: AgentSession, candidates: AgentCandidates): SessionSuspension | null {
  if (session.journal.entry.agentOutcome) return null;
  failOverAgent(session, candidates);
  const { context, agent, meter } = session;
  const until = getUsageLimitReset(context.worker.workspace, agent.account);
  if (until) return createUsageLimitOutcome(agent, until);
  if (meter.getRemainingUsd() <= 0) return { kind: 'overBudget', limitUsd: session.input.budget.limit };
  // The step is repeated, and its guard waits for the next day.
  return meter.findHardLimit() ? { kind: 'interrupted' } : null;
}

/** True if the session's agent is unavailable and the other candidate is available now. */
function canFailOver({ context, agent }: AgentSession, { primary, fallback }: AgentCandidates): boolean {
  const other = agent === primary ? fallback : primary;
  const { workspace } = context.worker;
  return other !== null && findUnavailability(workspace, agent) !== null && !findUnavailability(workspace, other);
}

/** Runs `body` as one attempt of an agent session, with a journal, a concurrency slot, budget tracking and usage limit handling. */
export async function withAgentSession<T extends { kind: string }>(
  context: ActivityContext,
  input: SessionInput,
  options: { role: Role; source: string; task?: Task },
  body: (session: AgentSession) => Promise<SessionOutcome<T>>,
): Promise<SessionReport<T>> {
  const { worker, signal } = context;
  const journal = openJournal<T>(worker.workspace, input.run, input.session);
  const { entry } = journal;
  const recorder = openSessionRecorder(context, input, options.role);
  let notes: string[] | undefined;
  const createReport = (outcome: SessionOutcome<T>): SessionReport<T> => ({
    outcome,
    costUsd: entry.costUsd,
    costEstimated: entry.costEstimated,
    usage: recorder.getUsage(),
    sessionId: entry.cwd ? entry.sessionId : null,
    notes,
  });
  if (entry.outcome) return createReport(entry.outcome);

  const candidates = await createAgentCandidates(
    { role: options.role, ticket: input.ticket },
    input.attempt,
    context.config,
    worker.workspace.root,
  );
  const log = context.createLogger(input.run.ticket, options.source);
  const budget = worker.budgetTracker.openSession(input.run.key, input.budget);
  budget.setCost(entry.costUsd);
  const meter = createSessionMeter({
    workspace: worker.workspace,
    name: input.run.ticket,
    session: `${input.run.key}.${input.session}`,
    initialUsd: entry.costUsd,
    getRemainingUsd: budget.getRemainingUsd,
    getDayBudget: () => worker.getConfig().settings.budget,
    onIncrease(costUsd, estimated) {
      journal.write({ costUsd, ...(estimated && { costEstimated: true }) });
      budget.setCost(costUsd);
      recorder.recordCost(costUsd, estimated);
    },
  });
  const session: AgentSession = {
    context,
    input,
    role: options.role,
    task: options.task,
    ...getActiveAgent(candidates, journal),
    journal,
    recorder,
    inbox: openFeedbackInbox(context, input, options.source, journal),
    log,
    meter: { ...meter, recordCost: (usd, estimated) => meter.recordCost(usd + (entry.handedOverUsd ?? 0), estimated) },
  };
  try {
    if (entry.running) await recoverOutcome(session);
    const runBody = (): Promise<SessionOutcome<T>> => session.inbox.runWithRestarts(() => body(session));
    // Checked again after acquiring the slot: another session may have reached a limit in the meantime.
    const runWithFailover = async (): Promise<SessionOutcome<T>> => {
      // Approval may have been withdrawn meanwhile. The step is then repeated, and waits.
      if (worker.getConfig().trust.status === 'unapproved') return { kind: 'interrupted' };
      const outcome = checkSuspension(session, candidates) ?? (await runBody());
      // On a new usage limit or outage, fail over to the other agent instead of waiting.
      if ((outcome.kind !== 'limited' && outcome.kind !== 'outage') || !candidates.fallback) return outcome;
      if (outcome.kind === 'outage' && !canFailOver(session, candidates)) return outcome;
      const secondOutcome = checkSuspension(session, candidates) ?? (await runBody());
      if (secondOutcome.kind !== 'limited') return secondOutcome;
      // Both agents are limited. Wait for the earlier reset, which may already have passed.
      return checkSuspension(session, candidates) ?? createUsageLimitOutcome(session.agent, Date.now());
    };
    // The attachments are fetched first, so that a slow tracker holds no slot.
    const runInSlot = async (): Promise<SessionOutcome<T>> => {
      const prepared = await prepareAttachments(context, input, log);
      session.attachments = prepared.attachments;
      if (prepared.notes.length > 0) notes = prepared.notes;
      return worker.agentSlots.withSlot(input.priority, signal, runWithFailover, () => log('waiting for a free slot'));
    };
    const outcome = checkSuspension(session, candidates) ?? (await runInSlot());
    assertNoStorageFault(worker.workspace);
    recorder.recordOutcome(outcome);
    if (!isSuspended(outcome)) {
      closeConversation(session);
      journal.write({ outcome });
    }
    // A new logger, because `log` drops lines once the agent has printed too many.
    const logFailure = context.createLogger(input.run.ticket, options.source);
    if (isSessionFailure(outcome)) logFailure(describeSessionFailure(options.role, context.redact(outcome.reason)));
    recordSessionHealth(worker.workspace, input, outcome);
    return createReport(outcome);
  } catch (error) {
    recorder.recordOutcome({ kind: 'interrupted', ...(!signal.aborted && { reason: getErrorMessage(error) }) });
    if (signal.aborted) return createReport({ kind: 'interrupted' });
    throw error;
  } finally {
    budget.close();
  }
}

export function createLeaseRequest(session: AgentSession, commit: string): WorktreeLeaseRequest {
  const { input, log } = session;
  return {
    preferredPath: listParentCandidates(session)[0]?.cwd,
    run: input.run,
    commit,
    log,
    session: { name: `${input.run.key}.${input.session}`, expectedWorktrees: input.expectedWorktrees },
  };
}
