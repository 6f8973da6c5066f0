import { randomUUID } from 'node:crypto';
import { getPortVariables } from '../../adapters/process/port-range.js';
import { PROCESS_MARKER_VARIABLE } from '../../adapters/process/process-marker.js';
import { listUsedPorts } from '../../adapters/sandbox/network/host-ports.js';
import { buildConfinedEnv } from '../../adapters/sandbox/policy/confined-env.js';
import { withLock } from '../../adapters/storage/file-lock.js';
import { findRunView } from '../../adapters/storage/find-run-view.js';
import { readSnapshot } from '../../adapters/storage/runs.js';
import {
  getOperationLockPath,
  getTakeoverDirectory,
  getTakeoverWorktreePath,
  readTakeoverRecord,
  type TakeoverRecord,
} from '../../adapters/storage/takeovers.js';
import { prepareTakeoverWorktree } from '../../adapters/takeover/prepare-worktree.js';
import { readUncollectedWork } from '../../adapters/takeover/snapshot.js';
import { UserError } from '../../domain/errors.js';
import { getRunIdentity } from '../../domain/run/identifiers.js';
import { isRunOpen } from '../../domain/run/selectors.js';
import type { Run } from '../../domain/run/state.js';
import { isTakenOver } from '../../domain/run/takeover.js';
import { findTaskById } from '../../domain/run/task-lookup.js';
import type { Task } from '../../domain/task/task.js';
import { callOperation } from '../rpc/client.js';
import { createRequestId } from '../rpc/request-id.js';
import { resolveTaskReference, type TaskReference } from '../runs/task-reference.js';
import { assertWorkAllowed, type ClientSession } from '../session.js';
import { followRun } from '../watch/follow-run.js';

/** A run that is paused for the user, and its prepared worktree. */
export interface ActiveTakeover {
  run: Run;
  task: Task | undefined;
  record: TakeoverRecord;
  /** The worktree is as the user left it earlier in this takeover. */
  isReentered: boolean;
}

/** It lacks the workers' prefix, so a worker that restarts does not stop its processes. */
export const createTakeoverMarker = (): string => `takeover-${randomUUID()}.`;

/** The variables of the confined processes in a takeover worktree. */
export function createTakeoverVariables(
  { workspace, config }: ClientSession,
  run: Run,
  marker: string,
): Record<string, string> {
  return {
    FORMAN_TICKET: run.ticket.id,
    FORMAN_BRANCH: run.branch,
    [PROCESS_MARKER_VARIABLE]: marker,
    // The pool's worktrees are numbered from 1.
    ...getPortVariables(workspace.dir, 0, listUsedPorts(config)),
  };
}

/** Changes that were made for one task must not reach another. */
async function assertCanSelectTask({ workspace, git }: ClientSession, run: Run, taskId: string): Promise<void> {
  const { takeover, ticket } = run;
  const task = findTaskById(run, taskId);
  if (!takeover || !task || task.id === takeover.task || !isRunOpen(run)) return;
  const hasChanges = await withLock(getOperationLockPath(workspace, getRunIdentity(run)), async () => {
    const record = readTakeoverRecord(workspace, getTakeoverDirectory(workspace, getRunIdentity(run)));
    return record?.id === takeover.id && (await readUncollectedWork(git, record)).hasChanges;
  });
  if (!hasChanges) return;
  throw new UserError(
    'busy',
    `You have taken over ${takeover.task ?? ticket.id} and changed its worktree. \`forman resume ${ticket.id}\` hands that back first, and \`forman takeover ${ticket.id}\` opens it again.`,
  );
}

/** Pauses the run for the user, and waits until its agents have stopped and their work is saved. Returns its ticket. */
async function pauseForTakeover(session: ClientSession, { ticket, task }: TaskReference): Promise<string> {
  const { workspace, reportProgress } = session;
  const context = { ...session, tracker: session.trackerKind };
  const view = findRunView(workspace, ticket);
  const snapshot = view && readSnapshot(workspace, view.ticket);
  if (snapshot && task) await assertCanSelectTask(session, snapshot, task);
  const path = snapshot ? getTakeoverWorktreePath(getTakeoverDirectory(workspace, getRunIdentity(snapshot))) : '';
  const command = { kind: 'takeover', task, path } as const;
  const run = await callOperation(context, 'sendRunCommand', { ticket, command, requestId: createRequestId() });
  if (view?.status === 'in_progress') reportProgress(`Stopping ${run.ticket} and saving its work.`);
  await followRun(
    context,
    run,
    () => {},
    ({ stopping, takeover }) => !stopping || !takeover,
  );
  return run.ticket;
}

/** Takes over the ticket or sub-task `id`. Repeating it returns the same worktree, with the user's changes. */
export async function startTakeover(session: ClientSession, id: string, signal: AbortSignal): Promise<ActiveTakeover> {
  const { workspace, config, git, redact, reportProgress } = session;
  await assertWorkAllowed(config);
  const ticket = await pauseForTakeover({ ...session, signal }, resolveTaskReference(workspace, id));
  const openWorktree = async (): Promise<ActiveTakeover> => {
    const run = readSnapshot(workspace, ticket);
    if (!run?.takeover || !isTakenOver(run) || !isRunOpen(run))
      throw new UserError(
        'busy',
        `${ticket} was resumed or ended meanwhile. \`forman status ${ticket}\` shows its state.`,
      );
    const task = run.tasks.find((candidate) => candidate.id === run.takeover?.task);
    const previous = readTakeoverRecord(workspace, getTakeoverDirectory(workspace, getRunIdentity(run)));
    if (previous?.id === run.takeover.id) return { run, task, record: previous, isReentered: true };
    const record = await prepareTakeoverWorktree({
      id: run.takeover.id,
      run: getRunIdentity(run),
      task: task?.status === 'done' ? undefined : task,
      previous,
      env: { ...buildConfinedEnv(config), ...createTakeoverVariables(session, run, createTakeoverMarker()) },
      log: reportProgress,
      git,
      workspace,
      config,
      signal,
      redact,
    });
    return { run, task, record, isReentered: false };
  };
  return withLock(getOperationLockPath(workspace, { ticket }), openWorktree, signal);
}
