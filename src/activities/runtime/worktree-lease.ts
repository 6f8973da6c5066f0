import { getCopyModeVariables } from '../../adapters/git/hard-links.js';
import type { PooledWorktree } from '../../adapters/git/worktree-pool.js';
import { openWorktreeShell, type WorktreeShell } from '../../adapters/git/worktree-shell.js';
import { getPortVariables } from '../../adapters/process/port-range.js';
import { PROCESS_MARKER_VARIABLE } from '../../adapters/process/process-marker.js';
import { listUsedPorts } from '../../adapters/sandbox/network/host-ports.js';
import type { Log } from '../../adapters/storage/activity-log.js';
import { prewarmCleanTree } from '../verification/clean-tree.js';
import type { ActivityContext } from './activity-context.js';

/** A worktree leased from the pool, with functions that run commands in it. */
export interface WorktreeLease extends WorktreeShell {
  worktree: PooledWorktree;
  /** The commit that was checked out. */
  commit: string;
  /** Environment variables added to every process that runs in this worktree. */
  variables: Record<string, string>;
  /** Set if the session will continue later, because an agent resumes its conversation only in the same directory. */
  keepsReservation?: boolean;
}

const PREWARM_DELAY_MS = 150;

async function openWorktreeLease(
  context: ActivityContext,
  worktree: PooledWorktree,
  { log, commit }: WorktreeLeaseRequest,
  runVariables: Record<string, string>,
): Promise<WorktreeLease> {
  const { worker } = context;
  const variables = {
    ...runVariables,
    [PROCESS_MARKER_VARIABLE]: worker.createProcessMarker(),
    ...getPortVariables(worker.workspace.dir, worktree.index, listUsedPorts(context.config)),
    ...getCopyModeVariables(worktree.path),
    PWD: worktree.path,
  };
  const { git, config, signal, redact } = context;
  const env = { ...context.env, ...variables };
  const { pool, workspace, checkTrees } = worker;
  const haveInputsChanged = (from: string, to: string): Promise<boolean> =>
    checkTrees.haveSetupInputsChanged(git, from, to);
  const options = { git, pool, workspace, config, env, signal, redact, log, haveInputsChanged };
  return Object.assign(await openWorktreeShell(worktree, options), { worktree, commit, variables });
}

export interface WorktreeLeaseRequest {
  run: { ticket: string; branch: string };
  commit: string;
  log: Log;
  task?: string;
  /** Set for an agent session. `name` selects its previous worktree, and `expectedWorktrees` sizes the pre-warming. */
  session?: { name: string; expectedWorktrees: number };
  /** The worktree to use if it is idle. */
  preferredPath?: string | undefined;
}

function prewarmWorktrees(context: ActivityContext, request: WorktreeLeaseRequest): void {
  const { commit } = request;
  // Only a task is followed by checks.
  if (request.task) prewarmCleanTree(context, request);
  const demandByTicket = new Map<string, number>();
  for (const { ticket, expectedWorktrees } of context.worker.worktreeDemand)
    demandByTicket.set(ticket, Math.max(expectedWorktrees, demandByTicket.get(ticket) ?? 0));
  const totalDemand = [...demandByTicket.values()].reduce((sum, expectedWorktrees) => sum + expectedWorktrees, 0);
  context.worker.pool.prewarm(commit, Math.min(totalDemand, context.config.settings.concurrency), async (worktree) => {
    const lease = await openWorktreeLease(context, worktree, request, {});
    await lease.provision().finally(lease.close);
  });
}

/** Runs `body` in a leased worktree, then stops its remaining processes and saves its uncommitted changes. */
export async function withWorktreeLease<T>(
  context: ActivityContext,
  request: WorktreeLeaseRequest,
  body: (lease: WorktreeLease) => Promise<T>,
): Promise<T> {
  const { pool, worktreeDemand } = context.worker;
  const { run, session, task } = request;
  const worktree = await pool.lease(request.commit, session?.name, request.preferredPath);
  const runVariables = { FORMAN_TICKET: run.ticket, FORMAN_BRANCH: run.branch, ...(task && { FORMAN_SUBTASK: task }) };
  let lease: WorktreeLease | undefined;
  const leaseDemand = { ticket: run.ticket, expectedWorktrees: session?.expectedWorktrees ?? 1 };
  worktreeDemand.add(leaseDemand);
  // Delayed so that pre-warming does not compete with the agent's start-up.
  const prewarmTimer = setTimeout(() => prewarmWorktrees(context, request), PREWARM_DELAY_MS);
  try {
    worktree.reservedFor = session?.name ?? null;
    lease = await openWorktreeLease(context, worktree, request, runVariables);
    const result = await body(lease);
    if (!context.signal.aborted && !lease.keepsReservation) worktree.reservedFor = null;
    return result;
  } finally {
    clearTimeout(prewarmTimer);
    worktreeDemand.delete(leaseDemand);
    await lease?.close().catch(context.worker.warn);
    await pool.release(worktree);
  }
}
