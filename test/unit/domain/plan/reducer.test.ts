import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { findCriticalPath, getAncestorMilestones } from '../../../../src/domain/plan/plan.js';
import { selectMemberStarts } from '../../../../src/domain/plan/schedule.js';
import {
  getPlanBudget,
  getPlanOutcome,
  getPlanStatus,
  getShippedMembers,
  isMemberFinished,
} from '../../../../src/domain/plan/selectors.js';
import { hasFileOverlap } from '../../../../src/domain/task/schedule.js';
import { createTestPlan } from '../../../support/plans.js';
import { createPlanDriver } from './plan-driver.js';

test('any plan reaches review in any order of results, with no file overlap, no early start and no startable ticket left waiting', () => {
  const spec = fc.record({
    dependencies: fc.array(fc.nat(11), { maxLength: 2 }),
    files: fc.subarray(['a', 'a/b', 'c', 'd'], { maxLength: 2 }),
    needsPerson: fc.nat(4).map((n) => n === 0),
    priority: fc.constantFrom('high', 'medium' as const),
  });
  const specs = fc.array(spec, { minLength: 1, maxLength: 12 });
  const property = fc.property(
    specs,
    fc.integer({ min: 1, max: 3 }),
    fc.nat(),
    (generated, concurrency, firstChoice) => {
      const tickets = generated.map(({ dependencies, ...rest }, index) => {
        return {
          ...rest,
          id: `${index}`,
          milestone: `m${index >> 2}`,
          dependsOn: dependencies.filter((n) => n < index).map(String),
        };
      });
      const driver = createPlanDriver(tickets, concurrency);
      const startedIds: string[] = [];
      for (let step = firstChoice; ; step++) {
        startedIds.push(...driver.runIteration().started);
        const working = driver.plan.tickets.filter(({ stage }) => stage === 'working');
        for (const ticket of driver.plan.tickets.filter((other) => !isMemberFinished(other))) {
          const ancestorIds = getAncestorMilestones(driver.plan.milestones, ticket.milestone).map(({ id }) => id);
          const dependencies = driver.plan.tickets.filter(
            (other) => ticket.dependsOn.includes(other.id) || ancestorIds.includes(other.milestone),
          );
          const hasNoFileOverlap = !working.some(
            (other) => other !== ticket && hasFileOverlap(other.files, ticket.files),
          );
          const canStart =
            dependencies.every(isMemberFinished) && hasNoFileOverlap && (!ticket.needsPerson || ticket.answer !== null);
          expect(
            ticket.stage === 'working' ? canStart : !canStart || working.length === Math.ceil(concurrency * 1.5),
          ).toBe(true);
        }
        const actions = [
          ...working.map(
            ({ id }) =>
              () =>
                driver.reportStage(id, 'done'),
          ),
          ...driver.plan.decisions.map(
            ({ id }) =>
              () =>
                driver.sendAnswer(id, 'go on'),
          ),
          ...driver.plan.milestones
            .filter((m) => m.stage === 'working' && !m.ticketProgress.awaiting)
            .map(
              ({ id }) =>
                () =>
                  driver.reportStage(id, 'inReview'),
            ),
        ];
        if (actions.length === 0) break;
        expect(getPlanStatus(driver.plan)).toBe(
          actions.length === driver.plan.decisions.length ? 'blocked' : 'in_progress',
        );
        actions[step % actions.length]?.();
      }
      expect(getPlanStatus(driver.plan)).toBe('in_review');
      expect(startedIds.sort()).toEqual(tickets.map(({ id }) => id).sort());
    },
  );
  fc.assert(property, { seed: 8, numRuns: 200 });
});

test('an explore milestone blocks no other milestone, and nothing is stacked on it', () => {
  const driver = createPlanDriver([{ id: '1' }, { id: '2', milestone: 'x' }, { id: '3', milestone: 'm2' }]);
  driver.runIteration();
  driver.reportStage('1', 'done');
  expect(selectMemberStarts(driver.plan).map(({ id, parents }) => [id, parents[0]?.ticket])).toEqual([
    ['x', 'shop-m1'],
    ['m2', 'shop-m1'],
  ]);
});

test('an exhausted budget pauses the working runs, and raising it resumes them', () => {
  const driver = createPlanDriver([{ id: '1' }, { id: '2' }, { id: '3', dependsOn: ['1'] }]);
  driver.runIteration();
  driver.reportStage('1', 'done', { costUsd: 100 });
  expect(driver.runIteration()).toEqual({ started: [], commands: ['pause shop-2', 'updateMilestone shop-m1'] });
  driver.reportStage('2', 'halted', { paused: true });
  driver.sendAnswer('shop:p1', 'raise to $200');
  expect(driver.runIteration()).toEqual({ started: ['3'], commands: ['resume shop-2', 'updateMilestone shop-m1'] });
});

test('a paused milestone is not marked as blocked, which would halt it as it resumes', () => {
  const driver = createPlanDriver([{ id: '1' }]);
  driver.runIteration();
  driver.reportStage('m1', 'halted', { paused: true });
  expect(driver.runIteration().commands).toEqual(['pause shop-1']);
  driver.reportStage('1', 'halted', { paused: true });
  driver.reportStage('m1', 'working');
  expect(driver.runIteration().commands).toEqual(['resume shop-1']);
});

test('the budget that was given last applies, whether in an answer or in the file', () => {
  const driver = createPlanDriver([{ id: '1' }, { id: '2', dependsOn: ['1'] }]);
  driver.runIteration();
  driver.reportStage('1', 'done', { costUsd: 100 });
  driver.runIteration();
  driver.sendAnswer('shop:p1', '500');
  const budgets = [null, 150, null].map((budgetUsd) => {
    driver.editFiles([{ id: '1' }, { id: '2', dependsOn: ['1'] }], budgetUsd);
    return getPlanBudget(driver.plan);
  });
  expect(budgets).toEqual([500, 150, 100]);
});

test('a run that exists already is recorded under its deterministic key, and only the rest is started', () => {
  const driver = createPlanDriver([{ id: '1' }]);
  driver.runIteration();
  driver.editFiles([{ id: '1' }, { id: '2' }, { id: '3' }]);
  const starts = selectMemberStarts(driver.plan);
  driver.dispatch({ kind: 'memberIdTaken', run: 'shop-3' });
  expect(selectMemberStarts(driver.plan)).toEqual(starts);
  driver.dispatch({ kind: 'memberStarted', start: starts[0] });
  driver.reportStage('3', 'working', { key: 'of an earlier plan' });
  expect(selectMemberStarts(driver.plan).map(({ id }) => id)).toEqual(['3']);
  expect(driver.plan.errors).toEqual([expect.stringContaining('forman cancel shop-3')]);
  driver.dispatch({ kind: 'command', command: { kind: 'cancel' } });
  expect(driver.runIteration().commands).toContain('cancel shop-2');
});

test('a report of an earlier revision is ignored', () => {
  const driver = createPlanDriver([{ id: '1' }]);
  driver.runIteration();
  driver.reportStage('1', 'halted', { revision: 9 });
  driver.reportStage('1', 'working', { revision: 8 });
  expect(driver.getMember('1').stage).toBe('halted');
});

test('an invalid answer is rejected with a reason, and its decision stays open', () => {
  const driver = createPlanDriver([{ id: '1' }, { id: '2', dependsOn: ['1'] }]);
  driver.runIteration();
  driver.reportStage('1', 'done', { costUsd: 100 });
  driver.runIteration();
  driver.sendAnswer('shop:p1', '50');
  expect(driver.plan.decisions.map(({ id }) => id)).toEqual(['shop:p1']);
  expect(driver.plan.notes).toEqual([expect.stringContaining('shop has spent $100.00')]);
});

test('a cancelled ticket blocks its dependants until its decision is answered', () => {
  const driver = createPlanDriver([{ id: '1' }, { id: '2', dependsOn: ['1'] }]);
  driver.runIteration();
  const { key } = driver.getMember('1');
  driver.reportStage('1', 'dropped');
  expect(driver.runIteration().started).toEqual([]);
  driver.sendAnswer('shop-1:p1', 'hand to an agent');
  expect(driver.runIteration().started).toEqual(['1']);
  expect(driver.getMember('1').key).not.toBe(key);
});

test('a running ticket that its file drops opens no decision', () => {
  const driver = createPlanDriver([{ id: '1' }, { id: '2', dependsOn: ['1'] }]);
  driver.runIteration();
  driver.editFiles([
    { id: '1', status: 'dropped' },
    { id: '2', dependsOn: ['1'] },
  ]);
  driver.reportStage('1', 'dropped');
  expect([driver.runIteration().started, driver.plan.decisions]).toEqual([['2'], []]);
});

test('a cancelled milestone cancels its tickets and drops the unstarted milestones', () => {
  const driver = createPlanDriver([{ id: '1' }, { id: '2', milestone: 'm2' }]);
  driver.runIteration();
  driver.reportStage('m1', 'dropped');
  expect(driver.runIteration()).toEqual({ started: [], commands: ['cancel shop-1'] });
  expect(getPlanOutcome(driver.plan)).toBe('cancelled');
});

test('a ticket added to a parent milestone unblocks its dependants only after their branch has merged it', () => {
  const before = [{ id: '1' }, { id: '2', milestone: 'm2' }];
  const driver = createPlanDriver(before);
  driver.runIteration();
  driver.reportStage('1', 'done');
  driver.runIteration();
  driver.editFiles([...before, { id: '3' }, { id: '4', milestone: 'm2', dependsOn: ['3'] }]);
  expect(driver.runIteration().started).toEqual(['3']);
  driver.reportStage('3', 'done');
  driver.reportStage('2', 'done');
  driver.reportStage('m2', 'working', { parentCommit: 'old' });
  driver.runIteration();
  driver.reportStage('m1', 'inReview', { publishedCommit: 'new' });
  expect(driver.runIteration().started).toEqual([]);
  // A blocked milestone would never merge its parent's commit.
  expect([driver.plan.milestones[1].ticketProgress.blockedReason, getPlanStatus(driver.plan)]).toEqual([
    null,
    'in_progress',
  ]);
  driver.reportStage('m2', 'working', { parentCommit: 'new' });
  expect(driver.runIteration().started).toEqual(['4']);
});

test('the critical path is the chain with the most points, through each milestone in turn', () => {
  const { milestones, tickets } = createTestPlan([
    { id: '1' },
    { id: '2', dependsOn: ['1'] },
    { id: '3', points: 3 },
    { id: '4', milestone: 'm2' },
  ]);
  expect(findCriticalPath(milestones, tickets)).toEqual(['3', '4']);
});

test('a running ticket whose file is removed opens no decision once it is cancelled', () => {
  const driver = createPlanDriver([{ id: '1' }, { id: '2' }]);
  driver.runIteration();
  driver.editFiles([{ id: '2' }]);
  driver.reportStage('1', 'dropped');
  expect([driver.runIteration().started, driver.plan.decisions]).toEqual([[], []]);
});

test('a running milestone that is removed keeps its position, and cancelling it does not drop the later ones', () => {
  const [first, last] = [{ id: '1' }, { id: '3', milestone: 'm3' }];
  const driver = createPlanDriver([first, { id: '2', milestone: 'm2' }, last]);
  driver.runIteration();
  driver.reportStage('1', 'done');
  driver.runIteration();
  driver.editFiles([first, last]);
  expect(driver.plan.milestones.map(({ id }) => id)).toEqual(['m1', 'm2', 'm3']);
  driver.reportStage('m2', 'dropped');
  expect(driver.runIteration().started).toEqual(['3']);
});

test('a milestone inserted before a started one becomes its base, once its tickets are merged', () => {
  const [first, last] = [{ id: '1' }, { id: '3', milestone: 'm3' }];
  const driver = createPlanDriver([first, last]);
  driver.runIteration();
  driver.reportStage('1', 'done');
  driver.runIteration();
  driver.editFiles([first, { id: '2', milestone: 'm2' }, last]);
  driver.runIteration();
  expect(driver.plan.milestones[2].parent).toBe('shop-m1');
  for (const id of ['2', '3']) driver.reportStage(id, 'done');
  driver.runIteration();
  expect(driver.lastCommands.at(-1)).toMatchObject({
    run: 'shop-m3',
    update: { newParent: { ticket: 'shop-m2', branch: 'm2' } },
  });
  expect(driver.runIteration().commands).toEqual([]);
  driver.reportStage('m1', 'inReview', { publishedCommit: 'one' });
  for (const id of ['m2', 'm3']) driver.reportStage(id, 'inReview', { publishedCommit: id, parentCommit: 'one' });
  expect(getPlanStatus(driver.plan)).toBe('in_progress');
  driver.reportStage('m3', 'inReview', { publishedCommit: 'm3', parentCommit: 'm2' });
  expect(getPlanStatus(driver.plan)).toBe('in_review');
});

test('milestones that have started cannot be reordered', () => {
  const [first, second] = [{ id: '1' }, { id: '2', milestone: 'm2' }];
  const driver = createPlanDriver([first, second]);
  driver.runIteration();
  driver.reportStage('1', 'done');
  driver.runIteration();
  driver.editFiles([second, { id: '3', milestone: 'm3' }, first]);
  expect(driver.plan.milestones.map(({ id }) => id)).toEqual(['m1', 'm3', 'm2']);
  expect(driver.plan.notes).toEqual(['m1, m2 have started, so they keep their order.']);
});

test('a restart does not build a merged milestone again', () => {
  const specs = [{ id: '1' }, { id: '2', milestone: 'm2' }];
  const cancelled = createPlanDriver(specs);
  cancelled.runIteration();
  cancelled.reportStage('1', 'done');
  cancelled.runIteration();
  cancelled.reportStage('m1', 'done', { merged: true });
  cancelled.reportStage('m2', 'dropped');
  cancelled.runIteration();
  const driver = createPlanDriver(specs, 2, getShippedMembers(cancelled.plan));
  expect(driver.runIteration().started).toEqual(['2']);
});

test('the daily budget limit defers new tickets without a decision, and they start once it is raised', () => {
  const driver = createPlanDriver([{ id: '1' }, { id: '2', milestone: 'm2' }]);
  driver.runIteration();
  driver.dispatchPollResult({ dayCap: 'Spent.' });
  driver.reportStage('1', 'done');
  expect(driver.runIteration().started).toEqual([]);
  driver.reportStage('m1', 'inReview', { publishedCommit: 'one' });
  driver.runIteration();
  expect(driver.plan.milestones[1]).toMatchObject({ stage: 'working', ticketProgress: { blockedReason: null } });
  expect([getPlanStatus(driver.plan), driver.plan.decisions]).toEqual(['in_progress', []]);

  driver.dispatchPollResult({ dayCap: null });
  expect([driver.runIteration().started, driver.plan.deferred]).toEqual([['2'], false]);
});
