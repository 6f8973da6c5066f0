import { expect, test } from '@jest/globals';
import { readReviewDiff } from '../../../src/activities/ticket/review-diff.js';
import type { Review } from '../../../src/domain/verification/evidence.js';
import { useActivities } from './use-activities.js';

test("a repeat review gets the branch's own changes since the last review, or else the whole diff", async () => {
  const { environment, createContext } = await useActivities();
  const { git } = await createContext();
  const commitFile = (path: string, text: string) => {
    environment.write(path, text);
    environment.git('add', path);
    environment.git('commit', '--message', path);
    return environment.git('rev-parse', 'HEAD');
  };
  const base = commitFile('shared', 'original\n');
  commitFile('upstream', 'from the base\n');
  const newBase = commitFile('shared', 'theirs\n');
  environment.git('switch', '--create', 'topic', base);
  commitFile('shared', 'ours\n');
  const reviewedCommit = commitFile('feature', 'already reviewed\n'.repeat(50));
  const fixedCommit = commitFile('fix', 'the fix\n');
  const lastReview = { commit: reviewedCommit, base } as Review;

  const afterFix = await readReviewDiff(git, { base, commit: fixedCommit }, lastReview);
  expect(afterFix).toEqual({ diff: expect.stringContaining('+the fix'), lastReview });
  expect(afterFix.diff).not.toContain('already reviewed');

  expect(() => environment.git('merge', newBase)).toThrow();
  const afterMerge = await readReviewDiff(git, { base: newBase, commit: commitFile('shared', 'ours\n') }, lastReview);
  expect(afterMerge.diff).toMatch(/\+the fix.*\n-theirs/s);
  expect(afterMerge.diff).not.toMatch(/already reviewed|from the base/);

  const unusableReviews = {
    absent: undefined,
    storedByEarlierRelease: { commit: reviewedCommit },
    rewritten: { commit: newBase, base },
    deleted: { commit: '1'.repeat(40), base },
    retargeted: { commit: fixedCommit, base: reviewedCommit },
  };
  for (const review of Object.values(unusableReviews))
    expect(await readReviewDiff(git, { base, commit: fixedCommit }, review as Review)).toEqual({
      diff: expect.stringContaining('+already reviewed'),
      lastReview: undefined,
    });
});
