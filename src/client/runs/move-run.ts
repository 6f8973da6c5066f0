import { fetchBranchTip } from '../../adapters/git/branches.js';
import { BRANCH_REF_PREFIX, getRunRefName, readRunRefs, updateRunRefs } from '../../adapters/git/refs.js';
import { fetchPrivateRef } from '../../adapters/git/remote.js';
import { resolvePushSource } from '../../adapters/git/remote-urls.js';
import { REMOTE_REF_PREFIX } from '../../adapters/git/select-remotes.js';
import { readTaskCommits } from '../../adapters/git/task-commits.js';
import { UserError } from '../../domain/errors.js';
import { getRunIdentity, getRunWorkflowId } from '../../domain/run/identifiers.js';
import { reduceRun } from '../../domain/run/reducer.js';
import { getRunStatus, getTargetBranch } from '../../domain/run/selectors.js';
import type { Run } from '../../domain/run/state.js';
import { isWorking } from '../../domain/run/view.js';
import { replayRun } from '../../engine/workflows/replay.js';
import { startRun } from '../../engine/workflows/start-run.js';
import { loadBranches } from '../load-branches.js';
import { type ClientSession, runPreflightChecks } from '../session.js';
import { createRunAttachment, findOpenRun, queryRun, type RunAttachment, resolveTicketId } from './attach.js';

/** Creates the run's refs in this clone from its last pushed commit. Returns a map from task id to commit. */
async function fetchRunCommits(session: ClientSession, run: Run): Promise<Record<string, string>> {
  if (!run.base) return {};
  const { git } = session;
  const runIdentity = getRunIdentity(run);
  const branches = await loadBranches(session);
  const defaultRemote = await branches.loadPushRemote(runIdentity);
  if (!defaultRemote || !branches.remote)
    throw new UserError(
      'no_remote',
      'This clone has no remote, so it cannot reach the work. Add the one that the other host used.',
    );
  // The other host may have had no separate push remote.
  const pushRemote = [defaultRemote, branches.remote].find(({ tips }) => tips.has(run.branch)) ?? defaultRemote;
  const target = getTargetBranch(run);
  for (const remote of new Set([branches.remote, pushRemote]))
    for (const branch of [run.base.branch, target.branch, run.branch]) await fetchBranchTip(branches, remote, branch);
  const pushed = pushRemote.tips.get(run.branch) ?? null;
  const checkpointRef = getRunRefName(runIdentity, 'checkpoint');
  const head =
    (await fetchPrivateRef(git, await resolvePushSource(git, pushRemote.name), checkpointRef)) ??
    pushed ??
    target.commit;

  const refs = await readRunRefs(git, runIdentity);
  const deletedRefs = Object.fromEntries(
    [...refs.privateRefs.keys()].filter((ref) => ref.startsWith('done/')).map((ref) => [ref, null]),
  );
  // The run merges any commits that the user has pushed since.
  await updateRunRefs(git, runIdentity, refs, {
    ...deletedRefs,
    start: target.commit,
    head,
    [BRANCH_REF_PREFIX + run.branch]: head,
    ...(pushed && { [REMOTE_REF_PREFIX + pushRemote.name]: pushed }),
    pushed: head === pushed ? pushed : run.publishedCommit,
  });
  return readTaskCommits(git, target.commit, head);
}

/** Terminates the run on its current host and restarts it on this host. */
export async function moveRun(session: ClientSession, input: { ticket: string }): Promise<RunAttachment> {
  const execution = await findOpenRun(session, resolveTicketId(session, input.ticket));
  if (!execution) throw new UserError('no_run', `${input.ticket} has no open run. \`forman status\` lists the runs.`);
  const connection = await session.connect();
  const { temporal, identity } = connection;
  if (execution.host === identity.host) return createRunAttachment(connection, execution, null);

  const notice = await runPreflightChecks(session);
  if (notice) session.reportProgress(notice);
  const queriedRun = await queryRun(connection, execution).catch(() => null);
  if (queriedRun && isWorking({ status: getRunStatus(queriedRun) })) {
    throw new UserError(
      'busy',
      `${execution.host} is still working on ${execution.ticket}. Run \`forman pause ${execution.ticket}\` first, so that no work is done twice.`,
    );
  }
  if (queriedRun?.takeover) {
    throw new UserError(
      'busy',
      `${execution.ticket} is taken over on ${execution.host}, where the changes are. Resume it first, so that none is left behind.`,
    );
  }
  const run = queriedRun ?? (await replayRun(temporal, getRunWorkflowId(execution.repo, execution.ticket)));
  const pushedCommits = await fetchRunCommits(session, run);
  const movedRun = reduceRun(
    run,
    { kind: 'movedToHost', host: identity.host, pushedCommits },
    new Date().toISOString(),
  );
  await startRun(temporal, movedRun, true, true);
  return createRunAttachment(
    connection,
    { ...execution, host: identity.host },
    { key: movedRun.key, revision: movedRun.revision },
  );
}
