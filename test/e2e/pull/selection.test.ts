import { expect, test } from '@jest/globals';
import { useSuiteEnvironment } from '../../support/use-test-environment.js';
import { QUICK_LABELS, REVIEW_DISABLED } from './use-shared-environment.js';

const getEnvironment = useSuiteEnvironment({ tracker: 'linear', remote: false, settings: REVIEW_DISABLED });

// This test starts from an empty tracker, so it must be the first.
test('pull selects assigned, labelled, unblocked tickets in order, explains skipped ones, and honours --any and --ticket', async () => {
  const testEnv = getEnvironment();
  const { linear } = testEnv;
  const pullTicket = async (...flags: string[]) => (await testEnv.runJson('pull', ...flags)).ticket;
  expect((await testEnv.expectExit(0, 'pull')).stdout).toContain('has no open tickets for you');

  const labels = QUICK_LABELS;
  const assignee = linear.addUser('Grace', 'grace@example.com');
  linear.addIssue({ title: 'Plain', labels, priority: 3 });
  linear.addIssue({ title: 'Unblocks another', labels, priority: 3 });
  linear.addIssue({ title: 'Behind mine', labels, priority: 1, blockedBy: ['ENG-2'] });
  linear.addIssue({ title: 'Hers', labels, priority: 1, assignee });
  linear.addIssue({ title: 'Behind hers', labels, priority: 1, blockedBy: ['ENG-4'] });
  linear.addIssue({ title: 'Unlabelled', labels: ['quick'], priority: 1 });
  linear.addIssue({ title: 'Finished', state: 'Done', assignee });
  linear.addIssue({ title: 'High', labels, priority: 2, blockedBy: ['ENG-7'] });

  expect([await pullTicket(), await pullTicket(), await pullTicket()]).toEqual(['ENG-8', 'ENG-2', 'ENG-1']);
  const { stdout } = await testEnv.expectExit(0, 'pull');
  expect(stdout).toMatch(/ENG-3 +blocked by ENG-2 \(in review, not merged\)/);
  expect(stdout).toMatch(/ENG-5 +blocked by ENG-4/);
  expect(stdout).toMatch(/ENG-6 +no "forman" label/);

  expect(await pullTicket('--any')).toBe('ENG-6');
  const explicitPull = await testEnv.expectExit(0, 'pull', '--ticket', 'eng-5');
  expect(explicitPull.stderr).toContain('ENG-5 is blocked by ENG-4 (not started). It went ahead anyway');
  expect((await testEnv.expectExit(2, 'pull', '--ticket', 'ENG-7')).stderr).toContain('Reopen it');

  const countBacklogRequests = () => linear.requests.filter(({ operation }) => operation === 'Backlog').length;
  const before = countBacklogRequests();
  await testEnv.expectExit(0, 'pull', '--all');
  expect(countBacklogRequests()).toBe(before + 1);
  expect(linear.violations).toEqual([]);
});

test('a tracker that rejects every status change causes a warning and does not stop the run', async () => {
  const testEnv = getEnvironment();
  testEnv.linear.addIssue({ identifier: 'ENG-42', title: 'Stuck card', labels: QUICK_LABELS });
  testEnv.linear.onRequest(
    ({ operation }) => /IssueUpdate/i.test(operation) && { kind: 'error', code: 'FORBIDDEN', message: 'Not yours' },
  );

  expect((await testEnv.expectExit(0, 'pull', 'ENG-42')).stderr).toContain('Not yours');
  expect(testEnv.readState('ENG-42').status).toBe('in_review');
  expect(testEnv.linear.stateChanges.filter(([id]) => id === 'ENG-42')).toEqual([]);
  expect(testEnv.linear.getComments('ENG-42')).toHaveLength(1);
});
