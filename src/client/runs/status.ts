import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../../adapters/storage/files.js';
import { findRunView } from '../../adapters/storage/find-run-view.js';
import { formatMissingRunHint, getPlanRecordsDirectory } from '../../adapters/storage/plans.js';
import { getRunDirectory, readRunViews } from '../../adapters/storage/runs.js';
import { readIdentity } from '../../adapters/storage/workspace.js';
import { loadVariables } from '../../config/variables.js';
import { UserError } from '../../domain/errors.js';
import type { PlanSummary } from '../../domain/plan/summary.js';
import type { RunView } from '../../domain/run/view.js';
import { describeStoppedEngine } from '../../domain/run/view-text.js';
import { sumRunUsage, type UsageRow } from '../../domain/spending/usage-view.js';
import type { DaySpending } from '../../domain/spending/view.js';
import {
  getServerFiles,
  getWorkerFiles,
  readLiveRecord,
  type ServerRecord,
  serverRecordSchema,
  workerRecordSchema,
} from '../../engine/process/process-files.js';
import { getExternalTarget, getLocalTarget, getWorkflowUrl, locateUi, type ServerTarget } from '../../engine/target.js';
import type { ClientContext } from '../context.js';
import { loadPlanSummaries } from '../plans/plan-summaries.js';
import { findDaySpending } from '../spending/spending.js';
import { getPickingStatus, isPickingOn, type PickingStatus } from './picking-status.js';

// These functions only read files and locks. They do not load Temporal, and work while the engine is stopped.

export interface EngineStatus {
  running: boolean;
  address: string | null;
  namespace: string | null;
  ui_url: string | null;
  server_pid: number | null;
  worker_pid: number | null;
}

function findServer({ workspace, env }: ClientContext): { target: ServerTarget | null; server: ServerRecord | null } {
  const external = getExternalTarget(loadVariables(env, null).ambient);
  const server = external ? null : readLiveRecord(getServerFiles(workspace.home), serverRecordSchema);
  return { target: external ?? (server && getLocalTarget(workspace.home, server)), server };
}

/** Like `getWorkflowUrl`. Returns null while the built-in server is stopped. */
export function findWorkflowUrl(context: ClientContext, workflowId?: string): string | null {
  const { target } = findServer(context);
  return target && getWorkflowUrl(target, workflowId);
}

export function getEngineStatus(context: ClientContext): EngineStatus {
  const { target, server } = findServer(context);
  const worker = readLiveRecord(getWorkerFiles(context.workspace.dir), workerRecordSchema);
  return {
    running: Boolean(target && worker?.ready),
    address: target?.address ?? null,
    namespace: target?.namespace ?? null,
    ui_url: (target && locateUi(target)?.url) ?? null,
    server_pid: server?.pid ?? null,
    worker_pid: worker?.pid ?? null,
  };
}

/** On a shared server, first updates the files of other hosts' runs. */
async function updateRemoteRuns(context: ClientContext): Promise<void> {
  if (getExternalTarget(loadVariables(context.env, null).ambient))
    await (await import('./remote-runs.js')).fetchRemoteRuns(context);
}

async function loadRunViews(context: ClientContext): Promise<RunView[]> {
  await updateRemoteRuns(context);
  return readRunViews(context.workspace);
}

/** Throws if ticket `id` has no run. */
export async function loadRunView(context: ClientContext, id: string): Promise<RunView> {
  await updateRemoteRuns(context);
  const view = findRunView(context.workspace, id);
  if (view) return view;
  throw new UserError('no_run', `${id} has no run here. ${formatMissingRunHint(context.workspace, id)}`);
}

export interface StatusReport {
  engine: EngineStatus;
  tickets: RunView[];
  picking: PickingStatus;
}

export interface StalledRun {
  ticket: string;
  reason: string;
}

/** Returns the runs among `tickets` that need this clone's engine, if it is stopped. Another host has its own. */
export function listStalledRuns(
  { workspace }: ClientContext,
  { running }: Pick<EngineStatus, 'running'>,
  tickets: RunView[],
): StalledRun[] {
  if (running) return [];
  const host = readIdentity(workspace)?.host;
  return tickets.flatMap((view) => {
    const reason = (host ?? view.host) === view.host && describeStoppedEngine(view);
    return reason ? { ticket: view.ticket, reason } : [];
  });
}

type RunStatusReport = StatusReport & { stalled: StalledRun[] };

/** `spending` is null unless `needsSpending` is set or picking is on, because it may have to load the settings. */
async function loadStatus(
  context: ClientContext,
  id: string | undefined,
  needsSpending: boolean,
): Promise<{ status: RunStatusReport; spending: DaySpending | null }> {
  const tickets = id === undefined ? await loadRunViews(context) : [await loadRunView(context, id)];
  const spending = needsSpending || isPickingOn(context) ? await findDaySpending(context) : null;
  const engine = getEngineStatus(context);
  const status = {
    engine,
    tickets,
    stalled: listStalledRuns(context, engine, tickets),
    picking: getPickingStatus(context, tickets, spending),
  };
  return { status, spending };
}

export async function getStatus(context: ClientContext, id?: string): Promise<RunStatusReport> {
  return (await loadStatus(context, id, false)).status;
}

/**
 * Adds to `getStatus` today's spending, which is null if the settings are invalid, the totals by role of its runs, and
 * the plans unless `id` is given.
 */
export async function getStatusWithSpending(
  context: ClientContext,
  id?: string,
): Promise<RunStatusReport & { spending: DaySpending | null; usage: UsageRow[]; plans: PlanSummary[] }> {
  const { status, spending } = await loadStatus(context, id, true);
  const hasPlans = id === undefined && existsSync(getPlanRecordsDirectory(context.workspace));
  const plans = hasPlans ? await loadPlanSummaries(context) : [];
  return { ...status, plans, spending, usage: sumRunUsage(status.tickets) };
}

export function readPullRequestText({ workspace }: ClientContext, ticket: string): string | null {
  return readText(join(getRunDirectory(workspace, ticket), 'pull-request.md'));
}

export async function getTemporalUiUrl(context: ClientContext, id?: string): Promise<string> {
  const run = id === undefined ? undefined : (await getStatus(context, id)).tickets[0];
  const url = findWorkflowUrl(context, run?.workflow_id);
  if (!url) throw new UserError('no_ui', "forman does not know where this server's UI is. Set TEMPORAL_UI_URL.");
  return url;
}
