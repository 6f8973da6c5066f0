import { existsSync, renameSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { readMirror } from '../../../src/adapters/storage/plan-files/mirror.js';
import { readPlanFiles } from '../../../src/adapters/storage/plan-files/plan-directory.js';
import { getUnsyncedMarkerPath, writeAcceptedPlan } from '../../../src/adapters/storage/plans.js';
import { projectPlan } from '../../../src/adapters/storage/project-plan.js';
import { openContext } from '../../../src/client/context.js';
import { syncPlan } from '../../../src/client/plans/operations.js';
import { sendPlanOutcomes } from '../../../src/client/plans/send-outcomes.js';
import { listNextTickets } from '../../../src/client/runs/backlog.js';
import { openSession } from '../../../src/client/session.js';
import type { TrackerKind } from '../../../src/domain/ticket/ticket.js';
import { startPlanTrackerSync } from '../../../src/worker/plan-tracker-sync.js';
import { writePlan } from '../../support/plans.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';
import { createPlanDriver } from '../../unit/domain/plan/plan-driver.js';

const TICKETS = [{ id: '1' }, { id: '2', dependsOn: ['1'] }];

const MIRROR_PATH = 'plans/shop/mirror.json';

async function createMirroredPlan(kind: Exclude<TrackerKind, 'plan'>) {
  const testEnv = await useTestEnvironment({ tracker: kind, remote: false });
  const warnings: string[] = [];
  const reportProgress = (warning: string) => void warnings.push(warning);
  const session = openSession(
    await openContext(testEnv.root, { env: testEnv.env, tracker: undefined, reportProgress }),
  );
  writePlan(testEnv, TICKETS);
  await syncPlan(session, { slug: 'shop', direction: 'push' });
  const copies = Object.values(readMirror(`${testEnv.root}/plans/shop`)?.tickets ?? {});
  const tracker = await session.openTracker();
  const readStates = async () => (await tracker.lookup(copies)).map(({ state }) => state);
  const syncStates = async (driver: ReturnType<typeof createPlanDriver>) => {
    driver.runIteration();
    projectPlan(session.workspace, driver.plan, null);
    await sendPlanOutcomes(session, 'shop');
    return readStates();
  };
  return { testEnv, session, tracker, copies, warnings, readStates, syncStates };
}

function createCancelledPlan() {
  const driver = createPlanDriver(TICKETS);
  driver.runIteration();
  driver.reportStage('1', 'done');
  driver.dispatch({ kind: 'command', command: { kind: 'cancel' } });
  return driver;
}

test.each([
  ['local', 'done'],
  ['stub', 'done'],
  // These close a ticket only if the settings map `shipped` to a state.
  ['linear', 'todo'],
  ['jira', 'todo'],
] as const)('the %s copies of a plan follow its cancellation, restart and approval', async (kind, approvedState) => {
  const { testEnv, session, warnings, syncStates } = await createMirroredPlan(kind);
  const pushedMirror = testEnv.read(MIRROR_PATH);
  expect(await syncStates(createCancelledPlan())).toEqual(['cancelled', 'cancelled']);
  // Only a command may write the plan's directory.
  expect(testEnv.read(MIRROR_PATH)).toBe(pushedMirror);
  expect((await syncPlan(session, { slug: 'shop', direction: 'pull' })).changes).toEqual([]);
  expect(testEnv.read(MIRROR_PATH)).toContain('withdrawn');

  const restarted = createPlanDriver(TICKETS, 2, { key: 'restart' });
  expect(await syncStates(restarted)).toEqual(['todo', 'todo']);
  for (const id of ['1', '2', 'm1']) {
    restarted.reportStage(id, 'done');
    restarted.runIteration();
  }
  expect(await syncStates(restarted)).toEqual([approvedState, approvedState]);
  expect((await syncPlan(session, { slug: 'shop', direction: 'push' })).changes).toEqual([]);
  expect(warnings).toEqual([]);
});

test('a ticket that was cancelled with its plan still blocks, and one that a person cancelled or dropped does not', async () => {
  const { testEnv, session, copies, syncStates } = await createMirroredPlan('stub');
  const stub = testEnv.readStub();
  const blockerIds = [...copies.map(({ id }) => id), 'X-0'];
  stub.tickets = [
    ...stub.tickets.filter(({ identifier }: { identifier: string }) => blockerIds.includes(identifier)),
    { identifier: 'X-0', title: 'Unneeded', status: 'cancelled' },
    ...blockerIds.map((id, index) => ({
      identifier: `X-${index + 1}`,
      title: 'Use',
      labels: ['forman'],
      blocked_by: [id],
    })),
  ];
  testEnv.write('.forman/linear-stub.json', JSON.stringify(stub));

  await syncStates(createCancelledPlan());
  const { ready, waiting } = await listNextTickets(session, {});
  expect(ready).toEqual(['X-3']);
  expect(waiting.map(({ reason }) => reason)).toEqual(
    Array(2).fill(expect.stringContaining('cancelled with the plan shop')),
  );

  const remainingTickets = [TICKETS[0], { ...TICKETS[1], status: 'dropped' as const }];
  writePlan(testEnv, remainingTickets);
  expect(await syncStates(createPlanDriver(remainingTickets, 2, { key: 'restart' }))).toEqual(['todo', 'cancelled']);
  expect((await listNextTickets(session, {})).ready).toEqual(['X-2', 'X-3']);
});

test("a starting worker sends a plan's outcomes through an outage, while the checkout lacks the plan", async () => {
  const { testEnv, session, tracker, readStates } = await createMirroredPlan('linear');
  const { workspace, config } = session;
  writeAcceptedPlan(workspace, readPlanFiles({ workspace, settings: config.settings }, 'shop'));
  renameSync(`${testEnv.root}/plans`, `${testEnv.dir}/plans`);
  projectPlan(workspace, createCancelledPlan().plan, null);
  testEnv.linear.injectFault({ kind: 'outage' }, { times: Number.POSITIVE_INFINITY });
  const errors: unknown[] = [];
  const warn = (error: unknown) => {
    errors.push(error);
    testEnv.linear.clearFaults();
  };

  startPlanTrackerSync({ workspace, getConfig: () => config, getTracker: async () => tracker, warn });
  await waitUntil(() => !existsSync(getUnsyncedMarkerPath(workspace, 'shop')));
  expect(errors).toMatchObject([{ errorKind: 'outage' }]);
  expect(await readStates()).toEqual(['cancelled', 'cancelled']);
  expect(existsSync(`${testEnv.root}/plans`)).toBe(false);
});
