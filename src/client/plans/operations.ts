import { randomBytes } from 'node:crypto';
import { readPlanFiles } from '../../adapters/storage/plan-files/plan-directory.js';
import { getPlanDirectory, type PlanStorageContext } from '../../adapters/storage/plan-files/plan-location.js';
import { withCurrentMirrorFile } from '../../adapters/storage/plan-files/sync-outcomes.js';
import { pullMirror, pushMirror } from '../../adapters/storage/plan-files/tracker-sync.js';
import { assertValidPlanState, readAcceptedPlan, readPlanState } from '../../adapters/storage/plans.js';
import { readRunView } from '../../adapters/storage/runs.js';
import { buildPlanRules } from '../../config/config.js';
import { assertSettingsLoaded } from '../../config/trust/errors.js';
import { type AnswerInput, isClosingAnswer } from '../../domain/decision/resolve-answer.js';
import { validateAnswerInput } from '../../domain/decision/validate-answer.js';
import { UserError } from '../../domain/errors.js';
import { MAX_PAYLOAD_BYTES, measureJsonBytes } from '../../domain/payload-size.js';
import type { PlanCommand } from '../../domain/plan/commands.js';
import { describeValidationError, type Plan } from '../../domain/plan/plan.js';
import { reducePlan } from '../../domain/plan/reducer.js';
import { getMembers, getPlanOutcome, getShippedMembers, isPlanOpen } from '../../domain/plan/selectors.js';
import { createPlanState, getPlanWorkflowId, type PlanState } from '../../domain/plan/state.js';
import { getTrackerEvent } from '../../domain/plan/tracker-event.js';
import { getRunWorkflowId } from '../../domain/run/identifiers.js';
import { formatList } from '../../domain/text.js';
import type { StateCursor } from '../../domain/versioned-state.js';
import { getWorkflowUrl } from '../../engine/target.js';
import { getExecutionHost, ignoreWorkflowNotFound } from '../../engine/workflows/lookup.js';
import { getPlanStartOptions, startPlan } from '../../engine/workflows/start-plan.js';
import { waitWhileResponsive } from '../../engine/workflows/wait-while-responsive.js';
import { planCommandUpdate } from '../../workflows/messages.js';
import { refreshRunFiles } from '../runs/attach.js';
import { sendUpdateWithStart, throwIfRejected } from '../send-update.js';
import { assertWorkAllowed, type ClientSession, endSuspension, runPreflightChecks } from '../session.js';
import { sendPlanOutcomes } from './send-outcomes.js';
import { terminatePlan } from './terminate-plan.js';

// Plan operations that need the engine or the tracker.

const getSessionPlanLocation = ({
  workspace,
  config,
}: ClientSession): PlanStorageContext & Pick<ClientSession, 'workspace'> => ({
  workspace,
  settings: config.settings,
});

function readValidPlan(session: ClientSession, slug: string): Plan {
  const { plan, errors } = readPlanFiles(getSessionPlanLocation(session), slug);
  if (errors.length === 0) return plan;
  throw new UserError('bad_plan', `The plan ${slug} is not valid:\n${formatList(errors.map(describeValidationError))}`);
}

/**
 * Returns the state from which a new workflow starts if `plan` has no running one, for example because its history was
 * deleted. Throws if the plan is running on another host.
 */
async function preparePlanStart(session: ClientSession, plan: PlanState): Promise<PlanState> {
  const { temporal, identity } = await session.connect();
  const handle = temporal.client.workflow.getHandle(getPlanWorkflowId(identity.repo, plan.slug));
  const execution = await temporal.withTimeout(10_000, () => handle.describe()).catch(ignoreWorkflowNotFound);
  if (execution?.status.name !== 'RUNNING') {
    const startedMembers = getMembers(plan).filter(({ key, stage }) => key && stage !== 'done');
    await refreshRunFiles(session, { tickets: startedMembers.map(({ run }) => run) });
  } else if (getExecutionHost(execution) !== identity.host) {
    throw new UserError(
      'busy',
      `The plan ${plan.slug} is running on ${getExecutionHost(execution)}. Follow or cancel it there.`,
    );
  }
  return reducePlan(plan, { kind: 'reopened', ...identity }, new Date().toISOString());
}

async function sendPlanCommand(
  session: ClientSession,
  plan: PlanState,
  command: PlanCommand,
  requestId: string,
): Promise<StateCursor> {
  const startOptions = getPlanStartOptions(await preparePlanStart(session, plan));
  return sendUpdateWithStart(
    session,
    { type: 'plan', startOptions },
    { update: planCommandUpdate, input: command, requestId },
  );
}

/**
 * Starts a plan, or makes a running plan reload its files. A cancelled plan restarts, keeping only merged milestones.
 */
export async function runPlan(
  session: ClientSession,
  { slug, requestId, budgetUsd }: { slug: string; requestId: string; budgetUsd?: number },
): Promise<{ url: string | null; cursor: StateCursor }> {
  await assertWorkAllowed(session.config);
  assertValidPlanState(session.workspace, slug);
  const previous = readPlanState(session.workspace, slug);
  if (previous?.goal && !isPlanOpen(previous))
    throw new UserError(
      'plan_ended',
      `${slug} has ended. \`forman pull --ticket ${previous.goal.ticket}\` restarts its goal.`,
    );
  const resumable = previous && getPlanOutcome(previous) !== 'cancelled' ? previous : null;
  if (!resumable || !readAcceptedPlan(session.workspace, slug)) readValidPlan(session, slug);
  const notice = await runPreflightChecks(session);
  if (notice && !resumable) session.reportProgress(notice);
  const { identity, target } = await session.connect();
  const initialFields = {
    ...identity,
    slug,
    key: randomBytes(4).toString('hex'),
    rules: buildPlanRules(session.config.settings),
  };
  const keptFields = previous && {
    ...getShippedMembers(previous),
    chosenBudget: previous.chosenBudget,
    // Decision numbers continue, so that a stale id names no new decision.
    counters: { runs: 0, decisions: previous.counters.decisions },
  };
  const plan = resumable ?? { ...createPlanState(initialFields), ...keptFields };
  const cursor = await sendPlanCommand(session, plan, { kind: 'reload', budgetUsd }, requestId);
  return { url: getWorkflowUrl(target, getPlanWorkflowId(identity.repo, slug)), cursor };
}

function readOpenPlan({ workspace }: ClientSession, slug: string): PlanState {
  const plan = readPlanState(workspace, slug);
  if (plan && isPlanOpen(plan)) return plan;
  throw new UserError('no_run', `The plan ${slug} is not running. \`forman plan run ${slug}\` starts it.`);
}

/** Resolves once the plan and its runs have ended, so that it can be restarted at once, and the tracker is told. */
export async function cancelPlan(session: ClientSession, { slug }: { slug: string }): Promise<void> {
  await endPlanWorkflow(session, slug);
  await sendPlanOutcomes(session, slug);
}

async function endPlanWorkflow(session: ClientSession, slug: string): Promise<void> {
  const storedPlan = readOpenPlan(session, slug);
  const connection = await session.connect().catch(() => null);
  if (!connection) return terminatePlan(session, storedPlan);
  const { temporal, identity } = connection;
  const plan = await preparePlanStart(session, storedPlan);
  if (measureJsonBytes(plan) > MAX_PAYLOAD_BYTES) return terminatePlan(session, plan);
  const workflowId = getPlanWorkflowId(identity.repo, slug);
  await startPlan(temporal, plan);
  await temporal.withTimeout(15_000, () => temporal.client.workflow.getHandle(workflowId).cancel());
  const readLatestPlan = (): PlanState => readPlanState(session.workspace, slug) ?? plan;
  if (!(await waitWhileResponsive(temporal, workflowId, () => !isPlanOpen(readLatestPlan()))))
    return terminatePlan(session, readLatestPlan());
  for (const { run } of getMembers(readLatestPlan()).filter(({ key, stage }) => key && stage === 'dropped')) {
    const isRunClosed = (): boolean => readRunView(session.workspace, run)?.phase === 'closed';
    if (!isRunClosed())
      await waitWhileResponsive(temporal, getRunWorkflowId(plan.repo, run), isRunClosed).catch(ignoreWorkflowNotFound);
  }
}

export async function answerPlan(
  session: ClientSession,
  { slug, decision, text, option, requestId }: { slug: string; decision: string; requestId: string } & AnswerInput,
): Promise<{ cursor: StateCursor }> {
  throwIfRejected(validateAnswerInput({ text, option }));
  const plan = readOpenPlan(session, slug);
  const openDecision = plan.decisions.find(({ id }) => id === decision);
  if (!isClosingAnswer(openDecision, { text, option })) {
    await assertWorkAllowed(session.config);
    await endSuspension(session);
  }
  const command = { kind: 'answer', decision, text: session.redact(text), option } as const;
  return { cursor: await sendPlanCommand(session, plan, command, requestId) };
}

export async function syncPlan(
  session: ClientSession,
  { slug, direction, project }: { slug: string; direction: 'push' | 'pull'; project?: string },
): Promise<{ slug: string; tracker: string; changes: string[]; warnings: string[] }> {
  assertSettingsLoaded(session.config.trust, ['plansDir']);
  const state = readPlanState(session.workspace, slug);
  if (state?.goal)
    throw new UserError(
      'bad_input',
      `${slug} is the plan of ${state.goal.ticket}, whose tickets are in the tracker already.`,
    );
  const [plan, dir, tracker] = [
    readValidPlan(session, slug),
    getPlanDirectory(getSessionPlanLocation(session), slug),
    await session.openTracker(),
  ];
  if (project && (direction === 'pull' || !tracker.createProject))
    throw new UserError('bad_input', '--project applies only to a push to Linear. Remove it.');
  const options = { dir, plan, project, goal: null, label: session.config.label, redact: session.redact };
  const { changes, warnings } = await withCurrentMirrorFile(getSessionPlanLocation(session), slug, () =>
    direction === 'pull'
      ? pullMirror(tracker, dir, plan)
      : pushMirror(tracker, { ...options, getTicketEvent: (ticket) => getTrackerEvent(state, ticket) }),
  );
  return { slug, tracker: tracker.kind, changes, warnings };
}
