import { expect, test } from '@jest/globals';
import { writePlan } from '../../support/plans.js';
import { writeDeclaredFiles } from '../../support/scripted-agent.js';
import type { TestEnvironment } from '../../support/test-environment.js';
import { useSuiteEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

interface StubTicket {
  identifier: string;
  status?: string;
}

const getTestEnvironment = useSuiteEnvironment({ tickets: [], settings: { review: { enabled: false } } });

function addTicket(testEnv: TestEnvironment, ticket: object) {
  const stub = testEnv.readStub();
  stub.tickets.push({ title: 'Export', labels: ['forman'], ...ticket });
  testEnv.write('.forman/linear-stub.json', JSON.stringify(stub));
}

/** Runs the goal `identifier`, whose split costs $1 and whose tickets cost $2 each. Returns the ids of its tickets. */
async function runGoal(testEnv: TestEnvironment, identifier: string, tickets: object[], exitCode: number) {
  addTicket(testEnv, { identifier, labels: ['forman', 'goal'] });
  testEnv.agent.on('architect', () => ({ tickets, cost_usd: 1 }));
  testEnv.agent.on('build', async (call) => ({ ...(await writeDeclaredFiles(call)), cost_usd: 2 }));
  await testEnv.expectExit(exitCode, 'pull', '--ticket', identifier);
  const children: StubTicket[] = testEnv.readStub().tickets.slice(-tickets.length);
  return children.map((child) => child.identifier);
}

function waitForStatus(testEnv: TestEnvironment, ids: string[], expectedStatus: string) {
  const isPending = ({ identifier, status }: StubTicket) => ids.includes(identifier) && status !== expectedStatus;
  return waitUntil(() => !testEnv.readStub().tickets.some(isPending));
}

test("an approved goal finishes its tickets, and their dependants start once the goal's branch is merged", async () => {
  const testEnv = getTestEnvironment();
  const childIds = await runGoal(testEnv, 'T-1', [{ title: 'Store' }, { title: 'Show' }, { title: 'Price' }], 0);
  expect(testEnv.readState('T-1')).toMatchObject({ cost_usd: 7, own_cost_usd: 1 });
  expect(testEnv.read('.forman/T-1/pull-request.md')).toContain('7.00 spent');
  expect((await testEnv.expectExit(0, 'status', 'T-1')).stdout).toContain('$7.00 with its tickets');
  addTicket(testEnv, { identifier: 'T-20', blocked_by: [childIds[0]] });

  await testEnv.expectExit(0, 'done', 'T-1');
  await waitForStatus(testEnv, childIds, 'done');
  expect(JSON.stringify((await testEnv.runJson('next')).waiting)).toContain('merge t-1/export');
  testEnv.git('merge', '--squash', 't-1/export');
  testEnv.git('commit', '--quiet', '--message', 'Add the export');
  testEnv.git('push', '--quiet', 'origin', 'main');
  expect(JSON.stringify((await testEnv.runJson('next')).ready)).toContain('T-20');
}, 120_000);

test('a cancelled goal cancels its tickets, including one that was merged into it, and their dependants wait', async () => {
  const testEnv = getTestEnvironment();
  const tickets = [{ title: 'Save' }, { title: 'Ask', needs_person: true }, { title: 'List', depends_on: [2] }];
  const childIds = await runGoal(testEnv, 'T-30', tickets, 1);
  await testEnv.expectExit(0, 'cancel', 'T-30');
  await waitForStatus(testEnv, childIds, 'cancelled');
  for (const [index, id] of childIds.entries()) addTicket(testEnv, { identifier: `T-5${index}`, blocked_by: [id] });
  expect(JSON.stringify((await testEnv.runJson('next')).waiting).match(/cancelled with its goal T-30/g)).toHaveLength(
    3,
  );

  const status = await testEnv.runJson('status');
  expect(status.tickets.slice(-2)).toMatchObject([
    { ticket: 'T-30', status: 'cancelled', cost_usd: 3 },
    { ticket: childIds[0], status: 'cancelled', cost_usd: 2 },
  ]);
  expect(status.plans.at(-1)).toMatchObject({ goal: 'T-30', progress: { done: 0, cancelled: 3 }, cost_usd: 3 });
}, 120_000);

test('a cancelled plan restarts at once, with the budget that its file now sets', async () => {
  const testEnv = getTestEnvironment();
  const tickets = [{ id: '1', needsPerson: true }];
  writePlan(testEnv, tickets, { budgetUsd: 5 });
  await testEnv.expectExit(1, 'plan', 'run', 'shop', '--yes');
  expect((await testEnv.expectExit(0, 'plan', 'cancel', 'shop')).stdout).toContain('0/1 ticket, 1 cancelled');
  writePlan(testEnv, tickets, { budgetUsd: 9 });
  expect((await testEnv.expectExit(0, 'plan', 'status', 'shop')).stdout).toContain('with a budget of $9.00');
  expect(await testEnv.runJson('plan', 'run', 'shop', '--yes')).toMatchObject({
    budget_usd: 9,
    faults: [],
    status_reason: '1: It needs a person.',
  });
}, 120_000);
