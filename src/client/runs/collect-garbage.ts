import { closeSync, existsSync, realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { removeOrphanedState } from '../../adapters/agent/launcher/state-directory.js';
import { getCheckTreesDirectory } from '../../adapters/clean-tree/layout.js';
import { openCheckTreePool } from '../../adapters/clean-tree/tree-pool.js';
import { splitLines } from '../../adapters/git/git.js';
import { getRunRefName, listRunRefs } from '../../adapters/git/refs.js';
import { FETCHED_REF_PREFIX } from '../../adapters/git/remote.js';
import { openWorktreePool } from '../../adapters/git/worktree-pool.js';
import { stopMarkedProcesses } from '../../adapters/process/process-marker.js';
import { trimSandboxCaches } from '../../adapters/sandbox/policy/caches.js';
import { getLogPath } from '../../adapters/storage/activity-log.js';
import { tryAcquireLock, withLock } from '../../adapters/storage/file-lock.js';
import { readRunView, readRunViews, readSnapshot } from '../../adapters/storage/runs.js';
import { getSessionRecordsDirectory } from '../../adapters/storage/session-records.js';
import { listTakeoverRecords } from '../../adapters/storage/takeovers.js';
import { getProcessMarkerPrefix } from '../../adapters/storage/workspace.js';
import { releaseTakeoverWorktree } from '../../adapters/takeover/release-worktree.js';
import { getErrorMessage } from '../../domain/errors.js';
import { getWorkerFiles } from '../../engine/process/process-files.js';
import { pruneUnusedAttachments } from '../filings/attachments.js';
import type { ClientSession } from '../session.js';

export interface GarbageCollectionResult {
  worktrees: number;
  refs: number;
  logs: number;
  /** Ticket ids of ended runs whose refs were kept because no branch contains their commits. */
  kept: string[];
}

/** Saves and removes idle worktrees. If no worker is running, holds the worker lock meanwhile. */
async function removeIdleWorktrees({
  pool,
  checkTrees,
  workspace,
  git,
  reportProgress,
}: ClientSession): Promise<number> {
  const dir = join(workspace.dir, 'worktrees');
  if (pool && checkTrees) return (await pool.trim(0)) + (await checkTrees.trim(0));
  if (!existsSync(dir)) return 0;
  const files = getWorkerFiles(workspace.dir);
  return withLock(files.controlLock, async () => {
    const lock = tryAcquireLock(files.lock);
    if (lock === null) return 0;
    try {
      await stopMarkedProcesses(getProcessMarkerPrefix(workspace));
      const warn = (error: unknown): void => reportProgress(getErrorMessage(error));
      const directory = realpathSync(dir);
      const worktreePool = await openWorktreePool({ git, directory, gitDir: workspace.gitDir, warn });
      const checkTreePool = await openCheckTreePool(getCheckTreesDirectory(directory), warn);
      return (await worktreePool.trim(0)) + (await checkTreePool.trim(0));
    } finally {
      closeSync(lock);
    }
  });
}

/** Deletes the refs of ended runs, except `head` and `work/*` refs whose commit no branch contains. */
async function deleteEndedRunRefs({ git }: ClientSession): Promise<Pick<GarbageCollectionResult, 'refs' | 'kept'>> {
  const runs = await listRunRefs(git);
  const ended = runs.filter(({ privateRefs }) => privateRefs.has('ended'));
  const commits = [...new Set(ended.flatMap(({ privateRefs }) => [...privateRefs.values()]))];
  const input = commits.map((commit) => `${commit}\n`).join('');
  const unreachableCommits = new Set(
    commits.length > 0
      ? splitLines(await git(['rev-list', '--stdin', '--not', '--branches', '--remotes'], { input }))
      : [],
  );
  const kept = new Set<string>();
  const refsToDelete = ended.flatMap((run) => {
    const refsToKeep = [...run.privateRefs]
      .filter(([name, commit]) => unreachableCommits.has(commit) && (name === 'head' || name.startsWith('work/')))
      .map(([name]) => name);
    if (refsToKeep.length > 0) kept.add(run.ticket);
    return [...run.privateRefs.keys()]
      .filter((name) => !refsToKeep.includes(name) && (name !== 'ended' || refsToKeep.length === 0))
      .map((name) => getRunRefName(run, name));
  });
  // Only open runs need the fetched copies of remote branches.
  if (ended.length === runs.length)
    refsToDelete.push(...splitLines(await git(['for-each-ref', '--format=%(refname)', FETCHED_REF_PREFIX])));
  if (refsToDelete.length > 0)
    await git(['update-ref', '--stdin'], { input: refsToDelete.map((ref) => `delete ${ref}\n`).join('') });
  return { refs: refsToDelete.length, kept: [...kept] };
}

export async function collectGarbage(session: ClientSession, _: object): Promise<GarbageCollectionResult> {
  const { workspace } = session;
  const worktrees = await removeIdleWorktrees(session);
  await trimSandboxCaches(session.config.ambient, workspace);
  const closed = readRunViews(workspace).filter(({ phase }) => phase === 'closed');
  for (const { run } of listTakeoverRecords(workspace)) {
    const view = readRunView(workspace, run.ticket);
    const hasEnded = view !== null && (view.run_key !== run.key || view.phase === 'closed');
    const keptWorkText = hasEnded && (await releaseTakeoverWorktree(session.git, workspace, run));
    if (keptWorkText) session.reportProgress(`${run.ticket}: ${keptWorkText}`);
  }
  const logs = closed.map(({ ticket }) => getLogPath(workspace, ticket)).filter((file) => existsSync(file));
  const journals = closed.map(({ ticket }) =>
    join(workspace.dir, 'sessions', `${ticket}.${readSnapshot(workspace, ticket)?.key}`),
  );
  const sessionRecords = closed.map(({ ticket }) => getSessionRecordsDirectory({ workspace, ticket }));
  for (const path of [...logs, ...journals, ...sessionRecords]) rmSync(path, { recursive: true, force: true });
  removeOrphanedState(session.config.ambient);
  pruneUnusedAttachments(session);
  return { worktrees, logs: logs.length, ...(await deleteEndedRunRefs(session)) };
}
