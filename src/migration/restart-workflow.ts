import type { WorkflowStartOptions } from '@temporalio/client';
import { defaultPayloadConverter } from '@temporalio/common';
import { writeFiling } from '../adapters/storage/filings.js';
import { writePlanState } from '../adapters/storage/plans.js';
import { createRunProjector, writeDispatcherState } from '../adapters/storage/runs.js';
import type { Identity, Workspace } from '../adapters/storage/workspace.js';
import { reducePlan } from '../domain/plan/reducer.js';
import { compactRun } from '../domain/run/compact.js';
import { getRunWorkflowId } from '../domain/run/identifiers.js';
import { type Redactor, redactJson } from '../domain/secrets.js';
import type { TemporalClient } from '../engine/connection.js';
import { answerSignal } from '../workflows/messages.js';
import { getHostOptions, getRunStartOptions } from '../workflows/start-options.js';
import { fetchWorkflowStart } from './history.js';
import { migrateDispatcher } from './migrate-dispatcher.js';
import { migrateFiling } from './migrate-filing.js';
import { migratePlan } from './migrate-plan.js';
import { migrateRun } from './migrate-run.js';
import type { WorkflowType } from './upgrade-record.js';
import type { ReplayState } from './version-1/replay-state.js';
import { dispatcherV1Schema, filingV1Schema, planV1Schema, runV1Schema } from './version-1/schemas.js';

export interface MigrationContext {
  temporal: TemporalClient;
  workspace: Workspace;
  identity: Identity;
  /** Replaces known secrets, of which version 1 knew fewer. */
  redact: Redactor;
}

/** What differs between the starts of the four workflow types. `answer` is sent as a signal with the start. */
type Restart = Partial<WorkflowStartOptions> & { answer?: string | null };

function prepareRun({ workspace }: MigrationContext, replayed: ReplayState): Restart {
  const run = compactRun(migrateRun(runV1Schema.parse(replayed.state), replayed));
  createRunProjector(workspace)(run);
  return getRunStartOptions(run);
}

async function preparePlan({ temporal, workspace }: MigrationContext, replayed: ReplayState): Promise<Restart> {
  const planV1 = planV1Schema.parse(replayed.state);
  let plan = migratePlan(planV1, replayed);
  // An activity that failed or was interrupted may have started runs that the plan has not recorded.
  for (const { id, run, key, parents } of [...planV1.unconfirmed, ...(replayed.lastActivity?.input.starts ?? [])]) {
    const isUnrecorded = [...plan.milestones, ...plan.tickets].some(
      (member) => member.id === id && member.key === null,
    );
    const isCurrentKey = !plan.tickets.some((ticket) => ticket.id === id && ticket.cancelled);
    if (!isUnrecorded || !isCurrentKey) continue;
    if ((await fetchWorkflowStart(temporal, getRunWorkflowId(plan.repo, run)))?.input.key !== key) continue;
    const branches = parents.map(({ heir, ...parent }) => ({ ...parent, replacementBase: heir }));
    const start = { id, run, key, parents: branches, targetMilestone: null, chainLength: 0, answer: null };
    plan = reducePlan(plan, { kind: 'memberStarted', start }, new Date().toISOString());
  }
  writePlanState(workspace, plan);
  return { args: [plan], memo: { host: plan.host } };
}

function prepareFiling({ workspace }: MigrationContext, { state, lastDecision }: ReplayState): Restart {
  const { filing, answer } = migrateFiling(filingV1Schema.parse(state), lastDecision);
  writeFiling(workspace, filing);
  return { args: [filing], answer };
}

function prepareDispatcher({ workspace }: MigrationContext, { state }: ReplayState): Restart {
  const dispatcher = migrateDispatcher(dispatcherV1Schema.parse(state));
  writeDispatcherState(workspace, dispatcher);
  return { args: [dispatcher], memo: { watch: dispatcher.watch } };
}

/** Each migrates the state and writes its files, which activities read before the new workflow has published them. */
const PREPARE_BY_TYPE = { plan: preparePlan, ticket: prepareRun, filing: prepareFiling, dispatcher: prepareDispatcher };

/** Terminates a version 1 workflow and starts its replacement under the same id, in one server transaction. */
export async function restartWorkflow(
  context: MigrationContext,
  { workflowId, type }: { workflowId: string; type: WorkflowType },
  replayed: ReplayState,
): Promise<void> {
  const { client, withTimeout } = context.temporal;
  // A string without whitespace can be an identifier, such as a branch or a commit, which redaction would corrupt.
  const state = redactJson(replayed.state, (text) => (/\s/.test(text) ? context.redact(text) : text));
  const { answer, ...typeOptions } = await PREPARE_BY_TYPE[type](context, { ...replayed, state });
  await withTimeout(30_000, async () => {
    const { raw } = await client.workflow.getHandle(workflowId).describe();
    const summary = raw.executionConfig?.userMetadata?.summary;
    const options: WorkflowStartOptions = {
      ...getHostOptions(context.identity),
      staticSummary: summary ? defaultPayloadConverter.fromPayload<string>(summary) : undefined,
      ...typeOptions,
      workflowId,
      workflowIdReusePolicy: 'ALLOW_DUPLICATE',
      workflowIdConflictPolicy: 'TERMINATE_EXISTING',
    };
    if (!answer) return client.workflow.start(type, options);
    return client.workflow.signalWithStart(type, {
      ...options,
      signal: answerSignal.name,
      signalArgs: [{ text: answer }],
    });
  });
}
