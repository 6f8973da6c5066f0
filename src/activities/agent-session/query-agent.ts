import type { AgentRequest } from '../../adapters/agent/agent.js';
import type { AgentWorktree } from '../../adapters/agent/run-agent.js';
import {
  type MeteredAgentRequest,
  type MeteredOutcome,
  runMeteredAgent,
} from '../../adapters/agent/run-metered-agent.js';
import { listTrackedPaths } from '../../adapters/git/diff.js';
import { PROCESS_MARKER_VARIABLE, stopMarkedProcesses } from '../../adapters/process/process-marker.js';
import { redactJson } from '../../domain/secrets.js';
import type { SessionOutcome } from '../../domain/task/session-outcome.js';
import { stripControlCharacters } from '../../domain/text.js';
import { type AnswerFormat, getValidationError } from '../../prompts/answer-format.js';
import { type Prompt, renderPrompt } from '../../prompts/prompt.js';
import { interruptOnStorageFault } from '../runtime/storage-guard.js';
import type { WorktreeLease } from '../runtime/worktree-lease.js';
import { prepareConversation, updateConversation } from './conversation.js';
import { createHealthReporter, type HealthReporter } from './outages.js';
import { type AgentSession, createUsageLimitOutcome, recordAgentOutcome } from './session.js';

type AgentQuery<T> = Pick<AgentRequest, 'subtask'> & { prompt: Prompt; format: AnswerFormat<T> };

const RESTART_OUTCOME = { kind: 'restart', reason: 'stopped, to start again on its work with new feedback' } as const;

async function invokeAgent(
  session: AgentSession,
  lease: WorktreeLease,
  query: AgentQuery<unknown>,
  health: HealthReporter,
): Promise<MeteredOutcome | typeof RESTART_OUTCOME> {
  const { context, input, agent, journal, meter, recorder, log } = session;
  const { limits } = context.config.settings;
  const { id, title, description } = input.ticket;
  const marker = `${lease.variables[PROCESS_MARKER_VARIABLE]}agent.`;
  const { worktree } = lease;
  const resume = journal.entry.cwd === worktree.path;
  log(
    `${session.role} session ${journal.entry.cwd ? 'resumed' : 'started'}${input.attempt > 1 ? `, attempt ${input.attempt}` : ''}`,
  );
  journal.write({ cwd: worktree.path, running: true });
  recorder.recordLaunch(agent, query.subtask?.id ?? null);

  const agentWorktree: AgentWorktree = {
    root: context.worker.workspace.root,
    git: context.git,
    gitDir: worktree.gitDir,
    provisionedPaths: worktree.kept,
    onReadOnlyViolation(paths) {
      const kept = worktree.kept.filter(
        (keptPath) => !paths.some((path) => path.startsWith(keptPath) || keptPath.startsWith(path)),
      );
      if (kept.length < worktree.kept.length) context.worker.pool.update(worktree, { kept, setup: null });
    },
  };
  const delivery = session.inbox.openDelivery(agent);
  const prompt = { ...query.prompt, request: [...query.prompt.request, delivery.promptSection] };
  try {
    const request: MeteredAgentRequest = {
      config: context.config,
      sandbox: lease.sandbox,
      role: session.role,
      ticket: { id, title, description },
      subtask: query.subtask,
      attempt: input.attempt,
      prompt: renderPrompt(prompt),
      attachments: session.attachments,
      schema: query.format.schema,
      validateAnswer: (answer) => getValidationError(query.format, answer),
      cwd: worktree.path,
      listTrackedPaths: () => listTrackedPaths(context.git, lease.commit),
      variables: { ...lease.variables, [PROCESS_MARKER_VARIABLE]: marker },
      scratchDirectory: session.scratchDirectory,
      sessionId: journal.entry.sessionId,
      resume,
      ...(await prepareConversation(session, lease, prompt, resume)),
      maxTurns: limits.turns * (input.ranOutOfTurns ? 2 : 1),
      signal: AbortSignal.any([context.signal, delivery.restartSignal]),
      feedbackSection: delivery.promptSection,
      subscribeToMessages: delivery.subscribeToMessages,
      log: (text) => log(text, journal.entry.costUsd || undefined, journal.entry.costEstimated),
      onModelResponse: health.reportResponse,
      onTokens: recorder.recordTokens,
      onMessageSent: recorder.recordMessage,
    };
    const agentOutcome = await interruptOnStorageFault(
      context.worker.workspace,
      () => runMeteredAgent(agent, request, agentWorktree, meter),
      ({ kind }) => kind === 'failed',
    );
    if (agentOutcome.kind !== 'answered') context.signal.throwIfAborted();
    return agentOutcome.kind === 'failed' && delivery.restartSignal.aborted ? RESTART_OUTCOME : agentOutcome;
  } finally {
    delivery.close();
    await stopMarkedProcesses(marker);
  }
}

/** Runs the agent, unless the journal already holds its outcome, and parses the answer with `query.format`. */
export async function queryAgent<T>(
  session: AgentSession,
  lease: WorktreeLease,
  query: AgentQuery<T>,
): Promise<SessionOutcome<{ kind: 'answered'; value: T; denials?: string | undefined }>> {
  const { context, journal } = session;
  let { agentOutcome } = journal.entry;
  const health = createHealthReporter(context.worker.workspace, session.input, session.agent);
  if (!agentOutcome) {
    context.signal.throwIfAborted();
    const outcome = await invokeAgent(session, lease, query, health);
    if (outcome.kind === 'dayLimit' || outcome.kind === 'restart') {
      session.log(outcome.reason);
      journal.write({ running: false });
      lease.keepsReservation = true;
      return { kind: 'interrupted' };
    }
    agentOutcome = redactJson(outcome, context.redact);
    recordAgentOutcome(session, agentOutcome);
    if (agentOutcome.kind === 'answered') health.reportResponse();
  }
  switch (agentOutcome.kind) {
    case 'outage': {
      const outcome = health.reportError(agentOutcome);
      lease.keepsReservation = outcome.kind === 'outage';
      return outcome;
    }
    case 'limited':
      lease.keepsReservation = true;
      return createUsageLimitOutcome(session.agent, agentOutcome.retryAt);
    case 'unavailable':
      return agentOutcome;
    case 'failed':
      if (agentOutcome.limit === 'budget') return { kind: 'overBudget', limitUsd: session.input.budget.limit };
      return {
        kind: 'failed',
        reason: stripControlCharacters(agentOutcome.reason),
        ranOutOfTurns: agentOutcome.limit === 'turns',
      };
    case 'answered': {
      const parsed = query.format.parse(redactJson(agentOutcome.answer, context.redact));
      if ('value' in parsed) updateConversation(session, { status: 'answered' });
      return 'value' in parsed
        ? { kind: 'answered', value: parsed.value, denials: agentOutcome.denials }
        : { kind: 'failed', reason: parsed.error };
    }
  }
}
