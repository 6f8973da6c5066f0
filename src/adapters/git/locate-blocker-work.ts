import type { Settings } from '../../config/schema.js';
import { type BlockerWork, selectUnconfirmedBlockers } from '../../domain/dispatch/blocker-work.js';
import { getErrorMessage } from '../../domain/errors.js';
import type { KnownRun } from '../../domain/run/create.js';
import { getPullRequest, getRunOutcome, isShipped } from '../../domain/run/selectors.js';
import type { Run } from '../../domain/run/state.js';
import { toRunView } from '../../domain/run/view.js';
import type { Redactor } from '../../domain/secrets.js';
import { toSingleLine } from '../../domain/text.js';
import type { Ticket } from '../../domain/ticket/ticket.js';
import { readTargetMilestoneRun } from '../storage/member-runs.js';
import { findWithdrawnBlockers } from '../storage/plan-files/withdrawn-blockers.js';
import { readSnapshot } from '../storage/runs.js';
import type { Workspace } from '../storage/workspace.js';
import { listAncestorBranches } from './ancestor-branches.js';
import { type Branches, fetchBranchTip } from './branches.js';
import { containsWork } from './contains-work.js';
import { type Git, isAncestor } from './git.js';
import { readRunRefs } from './refs.js';
import { selectBaseBranch } from './remote.js';

export interface BlockerWorkSource {
  git: Git;
  workspace: Workspace;
  settings: Settings;
  redact: Redactor;
  loadBranches(): Promise<Branches>;
}

/**
 * Returns the commits of which any one holds the work of `run`: its last commit, and those of `branchTips` that a person
 * has amended or extended. `run` is null if another host has it.
 */
async function listWorkHeads(git: Git, run: Run | null, branchTips: string[]): Promise<string[]> {
  if (!run) return branchTips;
  const { privateRefs } = await readRunRefs(git, { ticket: run.ticket.id, key: run.key, branch: run.branch });
  // `forman gc` deletes the refs of an ended run, after which git may prune its commits.
  const head = privateRefs.get('head') ?? run.publishedCommit;
  if (!head || (await git.tryRun(['cat-file', '-e', head])).code !== 0) return branchTips;
  const heads = head === privateRefs.get('start') ? [] : [head];
  for (const tip of new Set(branchTips)) if (!(await isAncestor(git, tip, head))) heads.push(tip);
  return heads;
}

async function locateWork(
  { git, workspace, settings }: BlockerWorkSource,
  branches: Branches,
  ticket: string,
  { branch, status, merged }: KnownRun,
  ancestorBranches: string[],
): Promise<BlockerWork> {
  const base = selectBaseBranch(branches, branches.gitSettings, settings.baseBranch);
  const pushRemote = await branches.loadPushRemote({ ticket, branch });
  const [localTip, remoteTip] = [branches.local.tips.get(branch), pushRemote?.tips.get(branch)];
  await branches.fetchTip(base.branch, base.commit);
  if (remoteTip) await pushRemote?.fetchTip(branch, remoteTip);

  const snapshot = readSnapshot(workspace, ticket);
  const heads = await listWorkHeads(
    git,
    snapshot,
    [remoteTip, localTip].filter((tip) => tip !== undefined),
  );
  const pullRequestNumber = (snapshot && getPullRequest(snapshot)?.number) ?? null;
  const isMergedInto = async (commit: string | undefined): Promise<boolean> => {
    for (const head of heads)
      if (commit && (await containsWork(git, commit, { ticket, head, pullRequestNumber }))) return true;
    return false;
  };
  if (await isMergedInto(base.commit)) return { kind: 'merged' };

  // A stacked pull request is merged into its parent's branch, after which its own branch may be deleted.
  let containingBranch: string | undefined;
  for (const ancestor of status === 'done' ? ancestorBranches : []) {
    const tip = await fetchBranchTip(branches, pushRemote, ancestor);
    // The commits of another host's deleted branch are unknown, so the nearest ancestor is assumed to have them.
    if (!tip || !((!snapshot && heads.length === 0) || (await isMergedInto(tip)))) continue;
    containingBranch = ancestor;
    heads.push(tip);
    break;
  }
  if (containingBranch && (await isMergedInto(base.commit))) return { kind: 'merged' };

  const isInLocalBase = await isMergedInto(branches.local.tips.get(base.branch));
  const hasBranch = [branch, containingBranch, snapshot?.membership?.targetMilestone?.branch].some(
    (name) => name && (branches.local.tips.has(name) || pushRemote?.tips.has(name)),
  );
  const isAbandoned = heads.length === 0 || status === 'cancelled' || !hasBranch;
  if (isAbandoned && !isInLocalBase) return { kind: 'absent' };
  const startTip = branches.remote ? remoteTip : localTip;
  return {
    kind: 'missing',
    branch: containingBranch ?? branch,
    base: base.branch,
    remote: branches.remote?.tips.size ? branches.remote.name : null,
    isInLocalBase,
    // A stacked run drops the commits of a parent that is cancelled, or that may be merged.
    isStackable:
      !containingBranch && status === 'done' && merged === false && startTip !== undefined && heads.includes(startTip),
  };
}

/** Compares the run of each of `blockerIds` with the base as it is now. Reads no branches if `blockerIds` is empty. */
export async function locateBlockerWork(
  source: BlockerWorkSource,
  blockerIds: string[],
  runs: ReadonlyMap<string, KnownRun>,
): Promise<Map<string, BlockerWork>> {
  const workById = new Map<string, BlockerWork>();
  let pendingBranches: Promise<Branches> | undefined;
  for (const id of blockerIds) {
    const run = runs.get(id);
    if (!run) continue;
    // The work of a goal's ticket reaches the base with that of the goal, whose merge may have squashed it.
    const goalRun = readTargetMilestoneRun(source.workspace, id);
    if (goalRun && isShipped(goalRun)) {
      workById.set(id, { kind: 'merged' });
      continue;
    }
    const goalView = goalRun && getRunOutcome(goalRun)?.status === 'done' ? toRunView(goalRun) : null;
    const ownerId = goalView?.ticket ?? id;
    pendingBranches ??= source.loadBranches();
    try {
      const ancestorBranches = listAncestorBranches(source.workspace, runs, ownerId);
      const work = await locateWork(source, await pendingBranches, ownerId, goalView ?? run, ancestorBranches);
      // A dependant is stacked on the branch of its own blocker, which lacks the rest of the goal.
      workById.set(id, goalView && work.kind === 'missing' ? { ...work, isStackable: false } : work);
    } catch (error) {
      workById.set(id, { kind: 'unknown', reason: toSingleLine(source.redact(getErrorMessage(error))) });
    }
  }
  return workById;
}

/** Returns the work of those blockers of `tickets` whose tracker state does not show whether the base has it. */
export async function locateBacklogBlockerWork(
  source: BlockerWorkSource,
  tickets: Ticket[],
  runs: ReadonlyMap<string, KnownRun>,
): Promise<Map<string, BlockerWork>> {
  const workById = await locateBlockerWork(source, selectUnconfirmedBlockers(tickets, runs), runs);
  return new Map([...workById, ...findWithdrawnBlockers(source.workspace, tickets)]);
}
