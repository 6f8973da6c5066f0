import { expect, test } from '@jest/globals';
import { openContext } from '../../../src/client/context.js';
import { syncPlan } from '../../../src/client/plans/operations.js';
import { getPlanLocation, readPlanView } from '../../../src/client/plans/plan-view.js';
import { openSession } from '../../../src/client/session.js';
import { writePlan } from '../../support/plans.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';

const TICKETS = [{ id: '1', description: '- a list' }, { id: '2', dependsOn: ['1'] }, { id: '3' }];

test('a plan is mirrored to a Linear project once, edits sync in both directions, and the files take precedence', async () => {
  const testEnv = await useTestEnvironment({ tracker: 'linear' });
  const { linear } = testEnv;
  const context = await openContext(testEnv.root, { env: testEnv.env, tracker: undefined, reportProgress: () => {} });
  const syncShop = (direction: 'push' | 'pull') => syncPlan(openSession(context), { slug: 'shop', direction });
  writePlan(testEnv, TICKETS);

  expect((await syncShop('push')).changes).toContain('ENG-2: blocked by ENG-1');
  expect([(await syncShop('push')).changes, (await syncShop('pull')).changes]).toEqual([[], []]);
  expect(linear.issues.map(({ project }) => project?.name)).toEqual(['A shop', 'A shop', 'A shop']);
  expect((await testEnv.runJson('next')).ready).toEqual([]);

  linear.getIssue('ENG-1').title = 'Theirs';
  linear.getIssue('ENG-2').title = 'Theirs too';
  linear.setState('ENG-3', 'Done');
  testEnv.write('plans/shop/tickets/2.md', testEnv.read('plans/shop/tickets/2.md').replace('Ticket 2', 'Ours'));
  expect((await syncShop('pull')).warnings).toEqual([expect.stringContaining('The file takes precedence')]);
  expect(readPlanView(getPlanLocation(context), 'shop').tickets).toMatchObject([
    { title: 'Theirs' },
    { title: 'Ours' },
    { status: 'done' },
  ]);
  await syncShop('push');
  expect(linear.issues.map(({ title }) => title)).toEqual(['Theirs', 'Ours', 'Ticket 3']);
  expect(linear.projects).toHaveLength(1);

  const secondTicketText = testEnv.read('plans/shop/tickets/2.md');
  for (const list of [linear.getIssue('ENG-1').relations, linear.getIssue('ENG-2').inverseRelations]) list.pop();
  await syncShop('pull');
  expect(testEnv.read('plans/shop/tickets/2.md')).toContain('depends_on: []');
  testEnv.write('plans/shop/tickets/2.md', secondTicketText);
  await syncShop('push');
  expect(linear.getIssue('ENG-2').inverseRelations).toHaveLength(1);

  writePlan(testEnv, [{ id: '1', dependsOn: ['2'] }, { id: '2' }, { id: '3' }]);
  expect((await syncShop('push')).changes.filter((change) => change.includes('blocked'))).toEqual([
    'ENG-2: no longer blocked by ENG-1',
    'ENG-1: blocked by ENG-2',
  ]);

  writePlan(testEnv, [{ id: '1' }], { slug: 'more', title: 'More' });
  await testEnv.expectExit(0, 'plan', 'sync', 'push', 'more', '--project', 'A shop');
  expect([linear.projects.length, linear.getIssue('ENG-4').project?.name]).toEqual([1, 'A shop']);
});
