import { expect, test } from '@jest/globals';
import { writePlan } from '../../support/plans.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';

const TICKETS = [
  { id: '1', description: '- a list' },
  { id: '2', dependsOn: ['1'] },
];

test('a plan is mirrored to Jira once, with its links and its status', async () => {
  const testEnv = await useTestEnvironment({ tracker: 'jira', settings: { review: { enabled: false } } });
  writePlan(testEnv, TICKETS);
  await testEnv.expectExit(0, 'plan', 'sync', 'push');
  await testEnv.expectExit(0, 'plan', 'run', '--yes');

  expect((await testEnv.runJson('plan', 'sync', 'push')).changes).toEqual(['ACME-1: review', 'ACME-2: review']);
  for (const direction of ['push', 'pull'])
    expect((await testEnv.runJson('plan', 'sync', direction)).changes).toEqual([]);
  expect(testEnv.jira.links).toHaveLength(1);
  expect(testEnv.jira.getIssue('ACME-2').status).toMatch(/review/i);
  writePlan(
    testEnv,
    TICKETS.map((ticket) => ({ ...ticket, dependsOn: [] })),
  );
  expect((await testEnv.runJson('plan', 'sync', 'push')).changes).toEqual(['ACME-2: no longer blocked by ACME-1']);
  expect(testEnv.jira.links).toEqual([]);
  expect(testEnv.jira.violations).toEqual([]);
});
