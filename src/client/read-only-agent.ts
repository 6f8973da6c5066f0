import { randomUUID } from 'node:crypto';
import { mkdtempSync, realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import type { AgentOutcome } from '../adapters/agent/agent.js';
import { type ConfiguredAgent, createAgentCandidates } from '../adapters/agent/agent-factory.js';
import { selectAvailableAgent, type Unavailability } from '../adapters/agent/failover.js';
import { removeOrphanedState } from '../adapters/agent/launcher/state-directory.js';
import type { AgentWorktree } from '../adapters/agent/run-agent.js';
import { createSessionMeter, type MeteredAgentRequest, runMeteredAgent } from '../adapters/agent/run-metered-agent.js';
import type { AttachmentFile } from '../adapters/attachments/source.js';
import { readAttachmentStore, syncAttachmentStore } from '../adapters/attachments/store.js';
import { openWorktreeSandbox } from '../adapters/git/worktree-sandbox.js';
import { PROCESS_MARKER_VARIABLE, stopMarkedProcesses } from '../adapters/process/process-marker.js';
import { startProcessSupervisor } from '../adapters/process/supervisor.js';
import { readDaySpending } from '../adapters/storage/spending.js';
import { getUsageLimitReset } from '../adapters/storage/usage-limits.js';
import { loadSettings, loadTrustedSettings } from '../config/settings.js';
import { assertTrusted } from '../config/trust/errors.js';
import { UserError } from '../domain/errors.js';
import { redactJson } from '../domain/secrets.js';
import type { SpendingActivity } from '../domain/spending/ledger.js';
import type { DayBudget } from '../domain/spending/view.js';
import type { Role } from '../domain/task/role.js';
import { formatUsd, toSingleLine } from '../domain/text.js';
import { getBuiltFilePath } from '../engine/build.js';
import { type AnswerFormat, getValidationError } from '../prompts/answer-format.js';
import type { ClientSession } from './session.js';
import { refreshSpending } from './spending/shared-spending.js';
import { openTemporaryClone } from './temporary-clone.js';

/** How long a conversation stays on the fallback agent after an outage. */
const OUTAGE_RETRY_MS = 300_000;

export interface AgentQuery<T> {
  role: Role;
  buildPrompt(earlierAttempt: string | null): string;
  format: AnswerFormat<T>;
  /** Returns a validation error for an answer that matches the schema, or null. */
  validate(value: T): Promise<string | null> | string | null;
  onActivity(text: string): void;
}

/** An interactive read-only agent that runs outside any workflow. */
export interface ReadOnlyAgent {
  /** A temporary directory that `close` deletes. */
  dir: string;
  /** Runs the query, unless the day cap is reached. Retries once after an invalid answer, with the error in the prompt. */
  ask<T>(query: AgentQuery<T>): Promise<T>;
  /** Gives `files` to the later queries. */
  attach(files: AttachmentFile[]): Promise<void>;
  getCostUsd(): number;
  isCostEstimated(): boolean;
  close(): Promise<void>;
}

/** The agent runs in a temporary clone of HEAD, so it cannot modify the user's checkout. Its cost is recorded under `activity`. */
export function openReadOnlyAgent(session: ClientSession, activity: SpendingActivity): ReadOnlyAgent {
  const { workspace, config, git, redact } = session;
  const { limits } = config.settings;
  let { budget } = config.settings;
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'forman-reader-')));
  const [processMarker, sessionId] = [`${basename(dir)}.`, randomUUID()];
  const clone = openTemporaryClone(session, dir);
  const cwd = clone.path;
  const attachmentStore = join(dir, '.attachments');
  const abortController = new AbortController();
  /** Stops the agent if this command is killed. */
  let supervisor: ReturnType<typeof startProcessSupervisor> | undefined;
  /** Cost in USD by agent name, for each agent that has started. */
  const costs = new Map<string, number>();
  let costEstimated = false;
  /** Usage limit reset times by account. */
  const limitResets = new Map<string, number>();
  /** When to try a service again after an outage, by service. */
  const outageRetryTimes = new Map<string, number>();
  const getCostUsd = (): number => [...costs.values()].reduce((sum, usd) => sum + usd, 0);

  /** An invalid settings file must not fail a turn that is being paid for. */
  function getDayBudget(): DayBudget {
    try {
      return loadSettings(session.env, workspace.root).budget;
    } catch {
      return budget;
    }
  }

  function findUnavailability({ account, service }: ConfiguredAgent): Unavailability | null {
    const resetTime = limitResets.get(account) ?? getUsageLimitReset(workspace, account) ?? 0;
    if (resetTime > Date.now()) return { kind: 'limited', until: resetTime };
    const retryTime = outageRetryTimes.get(service) ?? 0;
    return retryTime > Date.now() ? { kind: 'outage', until: retryTime } : null;
  }

  async function runSession<T>(
    agent: ConfiguredAgent,
    query: AgentQuery<T>,
    attempt: number,
    previousError: string | null,
  ): Promise<AgentOutcome> {
    supervisor ??= startProcessSupervisor(getBuiltFilePath('supervisor.js'), processMarker);
    await clone.prepare();
    // Resume the session, to reuse the context of earlier turns.
    const resume = costs.has(agent.name);
    if (!resume) costs.set(agent.name, 0);
    // A dry run must leave no file behind.
    const disposableDirectory = join(dir, '.sandbox');
    const sandbox = await openWorktreeSandbox(git, clone, { config, workspace, disposableDirectory });
    const request: MeteredAgentRequest = {
      config,
      sandbox,
      role: query.role,
      ticket: null,
      subtask: null,
      attempt,
      prompt: redact(query.buildPrompt(previousError)),
      attachments: readAttachmentStore(attachmentStore),
      schema: query.format.schema,
      validateAnswer: (answer) => getValidationError(query.format, answer),
      cwd,
      variables: { [PROCESS_MARKER_VARIABLE]: processMarker, PWD: cwd },
      scratchDirectory: join(dir, '.agent', agent.name),
      sessionId,
      resume,
      maxTurns: limits.turns,
      signal: abortController.signal,
      log: (text) => query.onActivity(toSingleLine(redact(text.replaceAll(`${cwd}/`, '')))),
    };
    const meter = createSessionMeter({
      workspace,
      name: activity,
      session: `${sessionId}.${[...costs.keys()].indexOf(agent.name)}`,
      initialUsd: costs.get(agent.name) ?? 0,
      getRemainingUsd: () => budget.ticketUsd - getCostUsd(),
      getDayBudget,
      onIncrease(usd, estimated) {
        costEstimated ||= estimated;
        costs.set(agent.name, usd);
      },
    });
    const worktree: AgentWorktree = {
      root: workspace.root,
      git,
      gitDir: clone.gitDir,
      onReadOnlyViolation: clone.markDirty,
    };
    const outcome = await runMeteredAgent(agent, request, worktree, meter).finally(() => sandbox.close());
    if (outcome.kind === 'limited') limitResets.set(agent.account, outcome.retryAt);
    if (outcome.kind === 'outage') outageRetryTimes.set(agent.service, Date.now() + OUTAGE_RETRY_MS);
    abortController.signal.throwIfAborted();
    if (outcome.kind === 'dayLimit') throw new UserError('day_cap', outcome.reason);
    if (outcome.kind === 'failed' && outcome.limit === 'budget')
      throw new UserError(
        'over_budget',
        `This conversation has cost ${formatUsd(getCostUsd(), costEstimated)}, and budget.ticketUsd is ${formatUsd(budget.ticketUsd)}. Start a new one, or raise that.`,
      );
    return outcome;
  }

  async function runAttempt<T>(
    query: AgentQuery<T>,
    attempt: number,
    previousError: string | null,
  ): Promise<{ value: T } | { error: string }> {
    const candidates = await createAgentCandidates({ role: query.role }, attempt, config, workspace.root);
    // Skip an agent with a known usage limit, whose retries would delay every turn.
    const agent = selectAvailableAgent(candidates, candidates.primary, findUnavailability, query.onActivity);
    let outcome = await runSession(agent, query, attempt, previousError);
    if (outcome.kind === 'limited' || outcome.kind === 'outage') {
      const retryAt = outcome.kind === 'limited' ? outcome.retryAt : Number.POSITIVE_INFINITY;
      const nextAgent = selectAvailableAgent(candidates, agent, findUnavailability, query.onActivity);
      if (nextAgent !== agent) outcome = await runSession(nextAgent, query, attempt, previousError);
      if (outcome.kind === 'limited') outcome = { kind: 'limited', retryAt: Math.min(retryAt, outcome.retryAt) };
    }
    if (outcome.kind === 'unavailable' || outcome.kind === 'outage')
      throw new UserError('no_agent', redact(outcome.reason));
    if (outcome.kind === 'limited')
      throw new UserError(
        'usage_limit',
        `The agent is at its usage limit until ${new Date(outcome.retryAt).toLocaleString()}. Try again then.`,
      );
    if (outcome.kind === 'failed') return { error: redact(outcome.reason) };
    const parsed = query.format.parse(redactJson(outcome.answer, (text) => redact(text.replaceAll(`${cwd}/`, ''))));
    const error = 'value' in parsed && (await query.validate(parsed.value));
    return error ? { error } : parsed;
  }

  return {
    dir,
    getCostUsd,
    isCostEstimated: () => costEstimated,
    async attach(files) {
      const sources = files.map(({ name, bytes }) => ({ key: name, name, read: async () => bytes }));
      await syncAttachmentStore(attachmentStore, sources, { secrets: [], signal: abortController.signal, redact });
    },
    async ask(query) {
      // During a conversation, approval can be withdrawn or an approved script can change.
      const { settings, trust } = loadTrustedSettings(session.env, workspace.root);
      assertTrusted(trust);
      budget = settings.budget;
      await refreshSpending(session, { publish: true });
      const { paused } = readDaySpending(workspace, budget);
      if (paused) throw new UserError('day_cap', paused.reason);
      const last = await runAttempt(query, 1, null)
        .then((first) => ('error' in first ? runAttempt(query, 2, first.error) : first))
        .finally(() => refreshSpending(session, { publish: true }));
      if ('value' in last) return last.value;
      throw new UserError(
        'bad_answer',
        `The agent gave no usable answer in two tries. ${toSingleLine(last.error, 600)}`,
      );
    },
    async close() {
      abortController.abort();
      supervisor?.stop();
      await clone.waitUntilCreated();
      await stopMarkedProcesses(processMarker);
      await rm(dir, { recursive: true, force: true, maxRetries: 3 });
      removeOrphanedState(config.ambient);
    },
  };
}
