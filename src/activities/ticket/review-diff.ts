import { getPatch } from '../../adapters/git/diff.js';
import { type Git, isAncestor } from '../../adapters/git/git.js';
import { mergeTrees } from '../../adapters/git/merge.js';
import type { Inspection, Review } from '../../domain/verification/evidence.js';
import type { ReviewPromptInput } from '../../prompts/review.js';

type CommitRange = Pick<Inspection, 'base' | 'commit'>;

/** Returns the branch's own changes since `earlier`, or null if its history or its base has been replaced. */
async function getPatchSince(git: Git, earlier: CommitRange, { base, commit }: CommitRange): Promise<string | null> {
  if (!(await isAncestor(git, earlier.commit, commit)) || !(await isAncestor(git, earlier.base, base))) return null;
  // This merge omits the base's changes. It keeps its conflict markers, so that the patch shows each resolution.
  const reviewedTree = earlier.base === base ? earlier.commit : (await mergeTrees(git, earlier.commit, base)).tree;
  return getPatch(git, reviewedTree, commit);
}

/** Selects what the reviewer reads: the changes since `lastReview` if they are shorter than the whole diff. */
export async function readReviewDiff(
  git: Git,
  range: CommitRange,
  lastReview: Review | undefined,
): Promise<Pick<ReviewPromptInput, 'diff' | 'lastReview'>> {
  const [diff, diffSince] = await Promise.all([
    getPatch(git, range.base, range.commit),
    lastReview?.base ? getPatchSince(git, { base: lastReview.base, commit: lastReview.commit }, range) : null,
  ]);
  return diffSince !== null && diffSince.length < diff.length
    ? { diff: diffSince, lastReview }
    : { diff, lastReview: undefined };
}
