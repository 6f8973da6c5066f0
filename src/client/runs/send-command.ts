import { formatMissingRunHint, readPlanStates } from '../../adapters/storage/plans.js';
import { readRunView, readSnapshot } from '../../adapters/storage/runs.js';
import { clearUsageLimits } from '../../adapters/storage/usage-limits.js';
import { readIdentity } from '../../adapters/storage/workspace.js';
import { openLocalTracker } from '../../adapters/tracker/index.js';
import type { Decision } from '../../domain/decision/decision.js';
import { isClosingAnswer, resolveAnswer } from '../../domain/decision/resolve-answer.js';
import { validateMessage } from '../../domain/decision/validate-answer.js';
import { UserError } from '../../domain/errors.js';
import { getMembers, isOverBudget, isPlanOpen } from '../../domain/plan/selectors.js';
import { findDecision, type RunCommand, validateCommand } from '../../domain/run/commands.js';
import { getRunWorkflowId } from '../../domain/run/identifiers.js';
import type { StateCursor } from '../../domain/versioned-state.js';
import { getExternalTarget } from '../../engine/target.js';
import { ignoreWorkflowNotFound, type RunExecution } from '../../engine/workflows/lookup.js';
import { runCommandUpdate } from '../../workflows/messages.js';
import { sendUpdate, throwIfRejected } from '../send-update.js';
import { assertWorkAllowed, type ClientSession, endSuspension } from '../session.js';
import { createRunAttachment, findOpenRun, queryRun, type RunAttachment, resolveTicketId } from './attach.js';
import { cancelRun } from './cancel-run.js';
import { resolveTaskReference } from './task-reference.js';
import { cancelWithoutWorker } from './terminate-run.js';

export interface SendCommandInput {
  /** For feedback, it can be a sub-task's id. */
  ticket: string;
  command: RunCommand;
  requestId: string;
}

/** Validates the command's text without the engine, and redacts it before it reaches the workflow's history. */
function sanitizeCommand({ redact }: ClientSession, command: RunCommand): RunCommand {
  const sanitizeText = (text: string): string => {
    throwIfRejected(validateMessage(text));
    return redact(text);
  };
  if (command.kind === 'answer' && command.option && !command.text) return command;
  if ('text' in command) return { ...command, text: sanitizeText(command.text) };
  return command.kind === 'resume' && command.note ? { ...command, note: sanitizeText(command.note) } : command;
}

/** Returns the decision in the run's record that `command` is a valid answer to. */
function findAnsweredDecision({ workspace }: ClientSession, ticket: string, command: RunCommand): Decision | undefined {
  if (command.kind !== 'answer') return undefined;
  const run = readSnapshot(workspace, ticket);
  return run && !validateCommand(run, command) ? findDecision(run, command.decision) : undefined;
}

function startsWork(command: RunCommand, decision: Decision | undefined): boolean {
  if (command.kind === 'answer') return !isClosingAnswer(decision, command);
  return command.kind === 'resume' || command.kind === 'feedback';
}

function isCancellation(command: RunCommand, decision: Decision | undefined): boolean {
  if (command.kind !== 'answer') return command.kind === 'cancel';
  return decision !== undefined && resolveAnswer(decision, command)?.action === 'cancel';
}

/** Throws if a plan has paused `ticket`, because the plan would pause it again after a resume. */
function assertNotPausedByPlan({ workspace }: ClientSession, ticket: string): void {
  const plan = readPlanStates(workspace).find(
    (candidate) =>
      isPlanOpen(candidate) &&
      getMembers(candidate).some(({ run, stage }) => run === ticket && stage === 'pausedByPlan'),
  );
  if (!plan) return;
  const cause = isOverBudget(plan)
    ? `its budget is spent. \`forman plan run ${plan.slug} --budget USD\` raises that`
    : `a milestone is paused. \`forman plan show ${plan.slug}\` names it; resume that`;
  throw new UserError('bad_input', `The plan ${plan.slug} has paused ${ticket}, because ${cause}.`);
}

/** Whether `ticket` could have an open run. Avoids starting the engine for a mistyped id. */
function canHaveOpenRun({ workspace, config }: ClientSession, ticket: string): boolean {
  const state = readRunView(workspace, ticket);
  return state
    ? state.phase !== 'closed' || getExternalTarget(config.ambient) !== null
    : readIdentity(workspace) !== null || getExternalTarget(config.ambient) !== null;
}

function createNoRunError({ workspace }: ClientSession, ticket: string, { kind }: RunCommand): UserError {
  const outcome = readRunView(workspace, ticket)?.outcome;
  const remedy =
    kind === 'answer' ? '`forman inbox` lists what waits for an answer.' : formatMissingRunHint(workspace, ticket);
  return new UserError('no_run', `${ticket} has no open run. ${outcome ? `${outcome} ` : ''}${remedy}`);
}

/** Sends `command` as a Temporal Update. Returns null if the workflow has closed meanwhile. */
export async function sendCommandUpdate(
  session: ClientSession,
  execution: RunExecution,
  command: RunCommand,
  requestId: string,
): Promise<StateCursor | null> {
  const connection = await session.connect();
  // The query throws if the other host's worker is down. An Update would be applied whenever that worker returned.
  if (execution.host !== connection.identity.host || execution.hasOtherKey) await queryRun(connection, execution);
  if (startsWork(command, findAnsweredDecision(session, execution.ticket, command))) await endSuspension(session);
  const workflowId = getRunWorkflowId(execution.repo, execution.ticket);
  return sendUpdate(session, (client) =>
    client.workflow.getHandle(workflowId).executeUpdate(runCommandUpdate, { args: [command], updateId: requestId }),
  ).catch(ignoreWorkflowNotFound);
}

/** Sends one command to a ticket's open run. */
export async function sendRunCommand(session: ClientSession, input: SendCommandInput): Promise<RunAttachment> {
  const reference = resolveTaskReference(session.workspace, input.ticket);
  const isForTask = input.command.kind === 'feedback' && reference.task !== undefined;
  const command = sanitizeCommand(session, { ...input.command, ...(isForTask && { task: reference.task }) });
  const ticket = resolveTicketId(session, isForTask ? reference.ticket : input.ticket.trim());
  const decision = findAnsweredDecision(session, ticket, command);
  if (startsWork(command, decision)) await assertWorkAllowed(session.config);
  if (!canHaveOpenRun(session, ticket)) throw createNoRunError(session, ticket, command);
  if (isCancellation(command, decision) && !(await session.connect().catch(() => null))) {
    const attachment = await cancelWithoutWorker(session, ticket);
    if (attachment) return attachment;
  }
  const execution = await findOpenRun(session, ticket);
  if (!execution) throw createNoRunError(session, ticket, command);
  if (command.kind === 'cancel') return cancelRun(session, execution);
  const connection = await session.connect();
  if (command.kind === 'takeover' && execution.host !== connection.identity.host)
    throw new UserError(
      'other_host',
      `${ticket} runs on ${execution.host}, which has its work. Take it over there, or pause it and run \`forman move ${ticket}\` first.`,
    );
  if (command.kind === 'resume') {
    assertNotPausedByPlan(session, execution.ticket);
    clearUsageLimits(session.workspace);
  }
  const cursor = await sendCommandUpdate(session, execution, command, input.requestId);
  if (!cursor) throw createNoRunError(session, ticket, command);
  return createRunAttachment(connection, execution, cursor);
}

/**
 * Implements `forman done`: closes a local ticket and approves its open run. Does not close tickets in other trackers.
 */
export async function markTicketDone(
  session: ClientSession,
  input: { ticket: string; requestId: string },
): Promise<{ ticket: string; run: RunAttachment | null }> {
  const id = resolveTicketId(session, input.ticket.trim());
  const state = readRunView(session.workspace, id);
  const open = state !== null && state.phase !== 'closed';
  const kind = state?.tracker ?? session.trackerKind;
  let ticket = id;
  if (kind === 'local') {
    const tracker = await openLocalTracker(session.workspace, session.config);
    const found = await tracker.get(id);
    if (!found)
      throw new UserError(
        'unknown_ticket',
        `The local tracker has no ticket ${id}. \`forman next\` lists the open ones.`,
      );
    await tracker.close(found.id);
    ticket = found.id;
  } else if (!open)
    throw new UserError(
      'not_local',
      `\`forman done\` closes local tickets, and this is the ${kind} tracker. Close ${id} there.`,
    );
  return {
    ticket,
    run: open
      ? await sendRunCommand(session, {
          ticket,
          command: { kind: 'approve', endsRun: true },
          requestId: input.requestId,
        })
      : null,
  };
}
