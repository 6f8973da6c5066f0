import {
  type CleanTree,
  type CleanTreeOptions,
  leaseCleanTree,
  warmCleanTree,
} from '../../adapters/clean-tree/lease-clean-tree.js';
import { resolveCommands } from '../../adapters/git/resolve-commands.js';
import { PROCESS_MARKER_VARIABLE } from '../../adapters/process/process-marker.js';
import type { Log } from '../../adapters/storage/activity-log.js';
import type { ActivityContext } from '../runtime/activity-context.js';

export type { CleanTree };

export interface CleanTreeRequest {
  run: { ticket: string; branch: string };
  commit: string;
  /** A commit whose set-up output is valid for `commit`. */
  equivalentCommit?: string;
  log: Log;
}

function buildTreeOptions(
  context: ActivityContext,
  { run, log, equivalentCommit }: CleanTreeRequest,
): CleanTreeOptions {
  const { worker, git, config, signal, redact } = context;
  return {
    git,
    config,
    signal,
    redact,
    log,
    equivalentCommit,
    pool: worker.checkTrees,
    workspace: worker.workspace,
    env: { ...context.env, [PROCESS_MARKER_VARIABLE]: worker.createProcessMarker() },
    variables: { FORMAN_TICKET: run.ticket, FORMAN_BRANCH: run.branch },
    getSecrets: context.secrets.list,
    warn: worker.warn,
  };
}

/** Waits for a check slot, and runs `body` in a clean tree. `body` must not lease another one. */
export function withCleanTree<T>(
  context: ActivityContext,
  request: CleanTreeRequest,
  body: (tree: CleanTree) => Promise<T>,
): Promise<T> {
  return context.worker.checkSlots.withSlot([], context.signal, () =>
    leaseCleanTree(buildTreeOptions(context, request), request.commit, body),
  );
}

/** Sets up the first clean tree in the background, if the commit has both a set-up and checks. */
export function prewarmCleanTree(context: ActivityContext, request: CleanTreeRequest): void {
  const { git, config, worker } = context;
  worker.checkTrees.prewarm(async (pool) => {
    const { setup, checks } = await resolveCommands(git, config.settings, request.commit, config.ambient);
    if (setup && checks.length > 0)
      await warmCleanTree({ ...buildTreeOptions(context, request), pool }, request.commit);
  });
}
