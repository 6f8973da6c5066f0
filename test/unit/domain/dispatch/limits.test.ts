import { expect, test } from '@jest/globals';
import { describeReachedLimit, getAvailableCapacity, measureWorkload } from '../../../../src/domain/dispatch/limits.js';
import { createBlockedResult } from '../../../support/step-results.js';
import { createRunInReview, RunDriver } from '../run/run-driver.js';

test('a plan that awaits approval counts toward openPullRequests, even if paused, and uses no slot', () => {
  const proposePlan = () => new RunDriver({ planApproval: true }).planTasks();
  const drivers = [
    proposePlan(),
    proposePlan().sendCommand({ kind: 'pause' }),
    createRunInReview(),
    proposePlan().sendCommand({ kind: 'cancel' }).cleanUp(),
    new RunDriver().planTasks().buildTasks(createBlockedResult('No access.')),
  ];
  const runs = drivers.map(({ view }) => view);
  const workload = measureWorkload(runs, null);
  const createLimits = (openPullRequests: number) => ({ concurrency: 2, openPullRequests });
  expect([3, 4, 50].map((count) => getAvailableCapacity(workload, createLimits(count)))).toEqual([0, 1, 3]);
  expect(describeReachedLimit(workload, createLimits(4))).toBeNull();
  expect(describeReachedLimit(workload, createLimits(3))).toBe(
    '3 pull requests are open, in progress or planned, which reaches limits.openPullRequests. `forman inbox` lists 2 plans to approve.',
  );
});
