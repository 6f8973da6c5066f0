import type { RunIdentity } from '../../domain/run/identifiers.js';
import type { Git } from './git.js';
import { getRunRefName, isBranchMovedExternally, readRunRefs, updateRunRefs } from './refs.js';

/**
 * Marks the refs of a closed run as ended, and deletes those of merged work. Returns a warning if the local branch is
 * behind the run's `head` ref.
 */
export async function releaseRunRefs(git: Git, run: RunIdentity, merged: boolean): Promise<string | null> {
  const refs = await readRunRefs(git, run);
  const head = refs.privateRefs.get('head');
  // A checked-out branch may be behind `head`, in which case only these refs keep the later commits reachable.
  if (head && merged && head === (refs.privateRefs.get('pushed') ?? refs.localBranchTip)) {
    const obsoleteRefs = [...refs.privateRefs.keys()].filter((name) => !name.startsWith('work/'));
    const hasUnfinishedWork = obsoleteRefs.length < refs.privateRefs.size;
    await updateRunRefs(
      git,
      run,
      { ...refs, isCheckedOut: true },
      { ...Object.fromEntries(obsoleteRefs.map((name) => [name, null])), ended: hasUnfinishedWork ? head : null },
    );
  } else if (head) await updateRunRefs(git, run, refs, { ended: head });
  const isBranchBehind =
    !merged && refs.localBranchTip !== undefined && refs.localBranchTip !== head && !isBranchMovedExternally(refs);
  return isBranchBehind
    ? `Its branch was in use, so it lacks the latest commits: \`git merge ${getRunRefName(run, 'head')}\` there adds them.`
    : null;
}
