import { fetchBranchTip } from '../../adapters/git/branches.js';
import { type ExternalCommits, integrateExternalCommits } from '../../adapters/git/merge.js';
import { getRunHead, isBranchMovedExternally, readRunRefs, updateRunRefs } from '../../adapters/git/refs.js';
import { getPushedRefChanges } from '../../adapters/git/run-branch.js';
import { readTaskCommits } from '../../adapters/git/task-commits.js';
import { USER_COMMITS_REF, USER_COMMITS_START_REF } from '../../adapters/takeover/hand-back.js';
import { buildRunPolicy } from '../../config/config.js';
import type { ParentBranch } from '../../domain/run/state.js';
import type { PullRequestEnded, RefreshedBranch } from '../../domain/run/step-results.js';
import { syncMilestoneBranch } from '../plan/milestone-branch.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import { catchOutage, fetchRootBase, loadBranchView } from '../runtime/branch-view.js';
import type { Outage, RefreshInput } from '../types.js';
import { followBaseHistory } from './base-history.js';
import { fetchBaseTip } from './fetch-base.js';
import { getMergeOptions } from './merge-options.js';
import { renameRefusedBranch } from './name-branch.js';
import { findPullRequestEnd } from './pull-request-end.js';
import { adoptRewordedCommits } from './reword-branch.js';
import { takeBackUserWork } from './take-back.js';

/**
 * Reloads the settings, ends a takeover, and merges users' commits, the parent branches and, if `input.mergeBase` is set, the base.
 * Removes the commits that the base has dropped. Renames or updates a branch whose push was refused.
 */
export async function refreshBranch(
  context: ActivityContext,
  input: RefreshInput,
): Promise<RefreshedBranch | PullRequestEnded | Outage> {
  const pullRequestEnd = await findPullRequestEnd(context, input);
  if (pullRequestEnd) return pullRequestEnd;
  const { git, worker } = context;
  const mergeUpdates = async (): Promise<RefreshedBranch> => {
    const handBack = input.handBack && (await takeBackUserWork(context, input.run, input.handBack));
    const [view, initialRefs] = await Promise.all([loadBranchView(context), readRunRefs(git, input.run)]);
    const run = { ...input.run, branch: await renameRefusedBranch(context, input, view, initialRefs.privateRefs) };
    const isRenamed = run.branch !== input.run.branch;
    const refs = isRenamed ? await readRunRefs(git, run) : initialRefs;
    const mergeOptions = await getMergeOptions(context, run);
    const isReworded = await adoptRewordedCommits(context, run, refs);
    const initialHead = getRunHead(refs);
    let conflict: RefreshedBranch['conflict'] = null;
    /** Returns true if the commit was merged. After the first conflict, later calls do nothing and return false. */
    const mergeCommit = async (
      request: Omit<ExternalCommits, 'ticket' | 'head'>,
      trackingRefs: Record<string, string | null> = {},
    ): Promise<boolean> => {
      if (conflict) return false;
      const result = await integrateExternalCommits(
        git,
        { ...request, ticket: run.ticket, head: getRunHead(refs) },
        mergeOptions,
      );
      if ('conflict' in result) conflict = { commit: result.conflict, source: request.source };
      const changes: Record<string, string | null> =
        'conflict' in result ? { merging: result.conflict } : { head: result.head, ...trackingRefs };
      await updateRunRefs(git, run, refs, changes);
      return !conflict;
    };

    const takeoverCommits = refs.privateRefs.get(USER_COMMITS_REF);
    if (takeoverCommits) {
      await mergeCommit(
        {
          theirs: takeoverCommits,
          lastIntegrated: refs.privateRefs.get(USER_COMMITS_START_REF) ?? null,
          source: 'your commits from the takeover',
          linear: !refs.privateRefs.has('pushed'),
        },
        { [USER_COMMITS_REF]: null, [USER_COMMITS_START_REF]: null },
      );
    }

    const pushRemote = await view.loadPushRemote(run);
    const remoteTip = pushRemote?.tips.get(run.branch);
    const mergeLocalCommits = async (): Promise<void> => {
      if (!refs.localBranchTip || !isBranchMovedExternally(refs)) return;
      const lastIntegrated = refs.privateRefs.get('mirrored') ?? null;
      await mergeCommit(
        {
          theirs: refs.localBranchTip,
          lastIntegrated,
          source: `your commits on ${run.branch}`,
          linear: !refs.privateRefs.has('pushed'),
        },
        { mirrored: refs.localBranchTip },
      );
    };
    // Commits that the user also pushed are taken from the remote, where they replace the last push without a merge.
    const isLocalTipPushed = refs.localBranchTip === remoteTip;
    if (!isLocalTipPushed) await mergeLocalCommits();
    if (pushRemote && remoteTip) {
      await pushRemote.fetchTip(run.branch, remoteTip);
      const lastIntegrated = refs.privateRefs.get('pushed') ?? null;
      await mergeCommit(
        { theirs: remoteTip, lastIntegrated, source: `the commits pushed to ${run.branch}`, linear: true },
        getPushedRefChanges(pushRemote.name, remoteTip),
      );
    } else if (refs.privateRefs.has('pushed')) await updateRunRefs(git, run, refs, { pushed: null });
    if (isLocalTipPushed) await mergeLocalCommits();

    const isBehind = refs.privateRefs.has('behind');
    const hasUserCommits = getRunHead(refs) !== initialHead;
    // The base reaches a plan's ticket through its milestone, so that it is not part of the ticket's diff.
    const base =
      isBehind && input.targetMilestone
        ? {
            ...input.base,
            commit: await syncMilestoneBranch(context, input.targetMilestone, view, { mergeBase: true }),
          }
        : await fetchBaseTip(context, input, view);
    const parents: ParentBranch[] = [];
    for (const parent of input.parents) {
      const next = parent.replacementBase ?? parent;
      // A closed parent's target branch may also be deleted. The local copy of that branch is then out of date.
      const nextRemote = next.ticket ? await view.loadPushRemote({ ...next, ticket: next.ticket }) : view.remote;
      const isBranchDeleted = parent.replacementBase && !(nextRemote ?? view.local).tips.has(next.branch);
      const { ticket, branch } = isBranchDeleted ? { ticket: null, ...base } : next;
      const parentTip = await fetchBranchTip(
        view,
        ticket ? await view.loadPushRemote({ ticket, branch }) : view.remote,
        branch,
      );
      const isMerged =
        parentTip &&
        (await mergeCommit({
          theirs: parentTip,
          lastIntegrated: parent.commit,
          source: branch,
          linear: input.parents.length === 1,
        }));
      if (!isMerged) parents.push(parent);
      else if (ticket && !parents.some((existing) => existing.ticket === ticket))
        parents.push({ ticket, branch, commit: parentTip, replacementBase: null });
    }
    if (!conflict) {
      const commit = await followBaseHistory(context, run, { refs, base: input.base, tip: base.commit }, parents[0]);
      if (commit) conflict = { commit, source: base.branch };
    }
    // A hook that demands the base often forbids merge commits too. No one has seen an unpushed branch, so it is rebased.
    const linear = isBehind && !refs.privateRefs.has('pushed');
    if ((input.mergeBase || isBehind) && parents.length === 0)
      await mergeCommit({ theirs: base.commit, lastIntegrated: null, source: base.branch, linear });
    if (isBehind && (parents.length > 0 || input.targetMilestone)) {
      const { branch, commit } = await fetchRootBase(context, view, run.ticket);
      await mergeCommit({ theirs: commit, lastIntegrated: null, source: branch, linear: false });
    }

    const skippedCommits = (input.skippedTaskIds ?? []).flatMap((id) => {
      const commit = refs.privateRefs.get(`done/${id}`);
      return commit ? [[id, commit]] : [];
    });
    const policy = buildRunPolicy(context.config.settings, worker.searchable);
    return {
      kind: 'refreshed',
      policy,
      head: getRunHead(refs),
      pushed: refs.privateRefs.get('pushed') ?? null,
      base,
      parents,
      conflict,
      ...((linear || isReworded) && { taskCommits: await readTaskCommits(git, base.commit, getRunHead(refs)) }),
      ...(skippedCommits.length > 0 && { skippedTaskCommits: Object.fromEntries(skippedCommits) }),
      ...(handBack && { handBack }),
      ...(isRenamed && { branch: run.branch }),
      ...((isBehind || isReworded) && !hasUserCommits && !conflict && { isBaseUpdate: true }),
    };
  };
  // Serialized with merges into this run's branch, in case it is a milestone.
  return catchOutage(() => worker.runExclusive(input.run.key, mergeUpdates));
}
