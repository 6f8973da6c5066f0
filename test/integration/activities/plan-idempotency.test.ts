import { expect, test } from '@jest/globals';
import type { GoalSplit } from '../../../src/domain/run/step-results.js';
import { pushAsUser } from '../../support/awaiting-review.js';
import { writePlan } from '../../support/plans.js';
import { useActivities } from './use-activities.js';

const createMemberStart = (id: string) => ({
  id,
  run: `shop-${id}`,
  key: `k${id}`,
  targetMilestone: null,
  parents: [],
  chainLength: 0,
  answer: null,
});

test('pollPlan and prepareMemberRuns are idempotent, and an outdated files digest starts no run', async () => {
  const { environment, activities, startedRuns } = await useActivities();
  writePlan(environment, [{ id: '1', labels: ['ui'], track: 'data' }]);
  const pollPlan = () => activities.pollPlan({ slug: 'shop', filesDigest: null, runs: [] });
  const first = await pollPlan();
  expect(await pollPlan()).toEqual(first);

  const prepareRuns = (filesDigest = String(first.outline?.filesDigest)) =>
    activities.prepareMemberRuns({ slug: 'shop', filesDigest, tracker: 'plan', starts: [createMemberStart('1')] });
  expect(await prepareRuns('older')).toEqual({ kind: 'outdated' });
  const prepared = await prepareRuns();
  expect(prepared).toMatchObject({ existingKeys: [], runs: [{ ticket: { id: 'shop-1', labels: ['ui', 'data'] } }] });

  for (const run of prepared.kind === 'prepared' ? prepared.runs : []) startedRuns.set(run.ticket.id, run);
  expect([await prepareRuns(), await prepareRuns('older')]).toEqual(
    Array(2).fill({ kind: 'prepared', runs: [], existingKeys: ['k1'] }),
  );
});

test('prepareMemberRuns omits the runs that exceed 1 MiB, but always returns one', async () => {
  const { environment, activities } = await useActivities();
  const ids = ['1', '2', '3'];
  writePlan(
    environment,
    ids.map((id) => ({ id })),
  );
  const { outline } = await activities.pollPlan({ slug: 'shop', filesDigest: null, runs: [] });
  const prepareRuns = (answerLength: number) => {
    const starts = ids.map((id) => ({ ...createMemberStart(id), answer: 'x'.repeat(answerLength) }));
    return activities.prepareMemberRuns({
      slug: 'shop',
      filesDigest: String(outline?.filesDigest),
      tracker: 'plan',
      starts,
    });
  };

  expect(await prepareRuns(400_000)).toMatchObject({ runs: [{ key: 'k1' }, { key: 'k2' }] });
  expect(await prepareRuns(1_100_000)).toMatchObject({ runs: [{ key: 'k1' }] });
});

test('mergeIntoMilestone merges once and keeps user commits, even if an attempt crashed after its push', async () => {
  const { environment, activities, runIdentity, runTask, listRefs } = await useActivities();
  const milestone = { ticket: 'shop-m1', key: 'km', branch: 'shop-m1/first' };
  await activities.prepareBranch({ run: milestone, parents: [] });
  const prepareBranch = () => activities.prepareBranch({ run: runIdentity, parents: [], targetMilestone: milestone });
  expect(await prepareBranch()).toEqual(await prepareBranch());
  await runTask();
  pushAsUser(environment, milestone.branch, { 'mine.txt': 'mine' });
  const mergeTicket = () =>
    activities.mergeIntoMilestone({
      run: runIdentity,
      title: 'Work',
      commit: environment.git('rev-parse', runIdentity.branch),
      targetMilestone: milestone,
    });

  expect(await mergeTicket()).toEqual({ kind: 'mergedIntoMilestone' });
  const after = listRefs();
  expect([await mergeTicket(), listRefs()]).toEqual([{ kind: 'mergedIntoMilestone' }, after]);
  for (const ref of ['head', 'pushed', 'mirrored'])
    environment.git('update-ref', `refs/forman/shop-m1/km/${ref}`, 'main');
  environment.git('branch', '--force', milestone.branch, 'main');
  expect([await mergeTicket(), listRefs()]).toEqual([{ kind: 'mergedIntoMilestone' }, after]);
  expect(environment.remoteGit('ls-tree', '--name-only', milestone.branch)).toBe('README.md\na.txt\nmine.txt');
});

test('repeating splitGoal and startGoalPlan runs one agent and files each ticket once', async () => {
  const { environment, activities, plans, run, runIdentity, createSessionInput, prepareBranch } = await useActivities();
  environment.agent.on('architect', () => ({
    tickets: [{ title: 'A' }, { title: 'B' }, { title: 'C', depends_on: [1] }],
  }));
  await prepareBranch();
  const splitGoal = () => activities.splitGoal(createSessionInput('plan'));
  const first = await splitGoal();
  expect(await splitGoal()).toEqual(first);

  const startGoalPlan = () =>
    activities.startGoalPlan({
      run: runIdentity,
      ticket: run.ticket,
      tracker: 'linear',
      slug: (first.outcome as GoalSplit).slug,
    });
  const children = ['ENG-2: A', 'ENG-3: B', 'ENG-4: C'];
  expect([await startGoalPlan(), await startGoalPlan()]).toMatchObject([{ children }, { children }]);
  expect([environment.agent.getCalls().length, environment.linear.issues.length, plans.size]).toEqual([1, 4, 1]);
});
