import { findDroppedCommit, removeDroppedCommits } from '../../adapters/git/dropped-commits.js';
import { isAncestor } from '../../adapters/git/git.js';
import { getRunHead, type RunRef, type RunRefs, updateRunRefs } from '../../adapters/git/refs.js';
import type { BranchTip, ParentBranch } from '../../domain/run/state.js';
import type { ActivityContext } from '../runtime/activity-context.js';
import { getSigningOptions } from './commit-task.js';

const DROPPED_REF_PREFIX = 'dropped/';

export interface BaseHistory {
  refs: RunRefs;
  /** The base as the run's state has it. It is used if the run has no `base` ref. */
  base: BranchTip;
  /** The current tip of the base. */
  tip: string;
}

const getLastTip = ({ refs, base }: BaseHistory): string => refs.privateRefs.get('base') ?? base.commit;

/** Returns the newest ancestor of `commit` that the base has dropped, or null. */
export function findDroppedAncestor(
  { git }: ActivityContext,
  history: BaseHistory,
  commit = getRunHead(history.refs),
): Promise<string | null> {
  const droppedTips = [...history.refs.privateRefs].filter(([name]) => name.startsWith(DROPPED_REF_PREFIX));
  return findDroppedCommit(git, commit, [getLastTip(history), ...droppedTips.map(([, tip]) => tip)], history.tip);
}

/** A replaced tip is kept, because a person or a parent branch can bring its commits back later. */
async function recordBaseTip({ git }: ActivityContext, run: RunRef, history: BaseHistory): Promise<void> {
  const { refs, tip } = history;
  if (refs.privateRefs.get('base') === tip) return;
  const lastTip = getLastTip(history);
  const isReplaced =
    !(await isAncestor(git, lastTip, tip)) && (await git.tryRun(['cat-file', '-e', lastTip])).code === 0;
  await updateRunRefs(git, run, refs, { base: tip, ...(isReplaced && { [DROPPED_REF_PREFIX + lastTip]: lastTip }) });
}

/**
 * Records the base's tip, and rewrites the run's branch without the commits that the base has dropped. On a conflict,
 * returns the commit that must be merged first. The caller must hold the lock on `run.key`.
 */
export async function followBaseHistory(
  context: ActivityContext,
  run: RunRef,
  history: BaseHistory,
  parent: ParentBranch | undefined,
): Promise<string | null> {
  const { git } = context;
  const { refs, tip } = history;
  await recordBaseTip(context, run, history);
  // Each pass handles one rewrite of the base.
  for (;;) {
    const dropped = await findDroppedAncestor(context, history);
    if (!dropped) return null;
    const cleanParent =
      parent?.commit && !(await findDroppedAncestor(context, history, parent.commit)) && parent.commit;
    const onto = cleanParent || tip;
    const removal = { head: getRunHead(refs), dropped, onto, previousConflict: refs.privateRefs.get('replacement') };
    const result = await removeDroppedCommits(git, removal, await getSigningOptions(context));
    if ('conflict' in result) {
      await updateRunRefs(git, run, refs, { merging: result.conflict, replacement: result.conflict });
      return result.conflict;
    }
    await updateRunRefs(git, run, refs, { head: result.head, start: onto, replacement: null });
  }
}
