import { expect, test } from '@jest/globals';
import { pollBranches } from '../../../src/activities/dispatcher/poll-branches.js';
import type { ExternalEvent } from '../../../src/domain/run/external-events.js';
import type { Run } from '../../../src/domain/run/state.js';
import { pushAsUser } from '../../support/awaiting-review.js';
import { PULL_REQUEST } from '../../support/step-results.js';
import { useActivities } from './use-activities.js';

test('a ticket is not merged into a milestone that was rewritten since its publication', async () => {
  const { environment, activities, runIdentity, runTask } = await useActivities();
  const purged = pushAsUser(environment, 'main', { 'password.txt': 'hunter2\n' });
  const targetMilestone = { ticket: 'shop-m1', key: 'km', branch: 'shop-m1/first' };
  await activities.prepareBranch({ run: targetMilestone, parents: [] });
  await activities.prepareBranch({ run: runIdentity, parents: [], targetMilestone });
  await runTask();
  for (const branch of ['main', targetMilestone.branch])
    environment.remoteGit('update-ref', `refs/heads/${branch}`, `${purged}^`);

  const commit = environment.git('rev-parse', runIdentity.branch);
  const result = await activities.mergeIntoMilestone({ run: runIdentity, title: 'Work', commit, targetMilestone });
  expect([result, environment.remoteGit('for-each-ref', '--contains', purged)]).toEqual([{ kind: 'branchMoved' }, '']);
});

test("a poll reports a moved parent while the day's budget is spent, and follows a renamed base", async () => {
  const { environment, run, prepareBranch, createContext } = await useActivities();
  const { base } = await prepareBranch();
  const { commit } = base;
  const runInReview: Run = {
    ...run,
    base,
    phase: { kind: 'awaitingReview' },
    pullRequest: { kind: 'open', ...PULL_REQUEST },
    inspection: { commit: 'head', base: commit, files: [], fileCount: 1, checks: [], weakened: [] },
  };
  const pollEvents = async (polledRun: Run, canSpend: boolean) => {
    const events: ExternalEvent[] = [];
    await pollBranches(await createContext(), [polledRun], canSpend, (_, detected) => events.push(...detected));
    return events;
  };

  environment.remoteGit('branch', 'parent', 'main');
  const parentTip = pushAsUser(environment, 'parent', { 'parent.txt': 'parent\n' });
  const parents = [{ ticket: 'ENG-0', branch: 'parent', commit, replacementBase: null }];
  expect(await pollEvents({ ...runInReview, parents }, false)).toEqual([
    { kind: 'baseTip', commit: parentTip, canSpend: false },
  ]);

  environment.remoteGit('branch', '--move', 'main', 'production');
  const tip = pushAsUser(environment, 'production', { 'base.txt': 'base\n' });
  expect(await pollEvents(runInReview, true)).toEqual([{ kind: 'baseTip', commit: tip, canSpend: true }]);
});
