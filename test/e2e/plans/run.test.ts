import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, test } from '@jest/globals';
import { readFilings } from '../../../src/adapters/storage/filings.js';
import { readPlanState, readPlanStates } from '../../../src/adapters/storage/plans.js';
import { getCostToday } from '../../../src/adapters/storage/spending.js';
import { findWorkspace } from '../../../src/adapters/storage/workspace.js';
import { isPlanOpen } from '../../../src/domain/plan/selectors.js';
import { pushAsUser } from '../../support/awaiting-review.js';
import { writePlan } from '../../support/plans.js';
import { killEngine } from '../../support/processes.js';
import { hangForever, writeDeclaredFiles } from '../../support/scripted-agent.js';
import type { TestEnvironment } from '../../support/test-environment.js';
import { useSuiteEnvironment, useTestEnvironment } from '../../support/use-test-environment.js';
import { createLatch, waitUntil } from '../../support/wait.js';

const [M1, M2] = ['shop-m1/milestone-m1', 'shop-m2/milestone-m2'];
const REPLAN_FLAGS = ['--from', 'tickets', '--skip', 'review'];
const getTicketCalls = (testEnv: TestEnvironment, role: string, id: string) =>
  testEnv.agent.getCalls(role).filter(({ ticket }) => ticket.id === id);
const getBuiltTicketIds = (testEnv: TestEnvironment) => testEnv.agent.getCalls('build').map(({ ticket }) => ticket.id);
const listBranchFiles = (git: TestEnvironment['git'], branch: string) =>
  git('ls-tree', '--name-only', branch).split('\n');
const getRecordsPaths = ({ root }: TestEnvironment) => ({ records: join(root, '.forman') });
const readPlan = (testEnv: TestEnvironment, slug: string) => readPlanState(getRecordsPaths(testEnv), slug);

/** Sets `budget.dayUsd` to today's cost plus `remainingUsd`, and returns the text that reports this limit. */
async function limitDailyBudget(testEnv: TestEnvironment, remainingUsd: number) {
  const dayUsd = getCostToday(await findWorkspace(testEnv.root, testEnv.env)) + remainingUsd;
  testEnv.configure({ budget: { dayUsd } });
  return `budget.dayUsd is $${dayUsd.toFixed(2)}`;
}

/** Adds the goal `identifier` to the stub tracker. */
function addGoal(testEnv: TestEnvironment, identifier: string, ...extraLabels: string[]) {
  const stub = testEnv.readStub();
  stub.tickets.push({ identifier, title: 'Goal', labels: ['forman', 'goal', ...extraLabels] });
  testEnv.write('.forman/linear-stub.json', JSON.stringify(stub));
}

test('a running plan applies edits, tolerates an invalid file, honours waitAtGate, and is archived once approved', async () => {
  const testEnv = await useTestEnvironment({
    remote: false,
    settings: { waitAtGate: true, review: { enabled: false } },
  });
  const laterTicket = { id: '5', milestone: 'm2' };
  writePlan(testEnv, [{ id: '1' }, { id: '2', dependsOn: ['1'] }, { id: '3', dependsOn: ['1'] }, laterTicket]);
  const edited = createLatch();
  testEnv.agent.on('build', (call) => edited.opened.then(() => writeDeclaredFiles(call)));
  await testEnv.expectExit(0, 'plan', 'run', '--yes', '--detach');
  await waitUntil(() => getBuiltTicketIds(testEnv).length === 1);
  rmSync(join(testEnv.root, 'plans/shop/tickets/2.md'));
  writePlan(testEnv, [{ id: '1' }, { id: '3', dependsOn: ['4'] }, { id: '4', dependsOn: ['1'] }, laterTicket]);
  edited.open();

  await testEnv.expectExit(1, 'plan', 'run');
  expect(getBuiltTicketIds(testEnv)).toEqual(['shop-1', 'shop-4', 'shop-3']);
  expect((await testEnv.expectExit(2, 'plan', 'archive')).stderr).toContain('not finished');
  expect((await testEnv.expectExit(2, 'plan', 'new', ...REPLAN_FLAGS)).stderr).toContain('forman plan cancel shop');

  testEnv.write('plans/shop/tickets/5.md', 'oops');
  await testEnv.expectExit(0, 'done', 'shop-m1');
  expect((await testEnv.expectExit(0, 'plan', 'run')).stdout).toContain('plans/shop/tickets/5.md: front matter');
  expect(listBranchFiles(testEnv.git, M2)).toHaveLength(5);

  await testEnv.expectExit(0, 'done', 'shop-m2');
  await waitUntil(() => {
    const plan = readPlan(testEnv, 'shop');
    return plan && !isPlanOpen(plan);
  });
  expect((await testEnv.runJson('plan', 'show', 'shop')).status).toBe('done');
  expect((await testEnv.expectExit(2, 'plan', 'cancel')).stderr).toContain('shop is not running');
  await testEnv.expectExit(0, 'plan', 'archive');
  expect(testEnv.read('plans/_archive/shop/prd.md')).toContain('cents');
  expect(await testEnv.runJson('plan', 'show')).toEqual({ plans: [] });
}, 120_000);

describe('plans in one repository', () => {
  const getTestEnvironment = useSuiteEnvironment({
    github: true,
    tickets: [],
    settings: { review: { enabled: false } },
  });
  beforeEach(() => getTestEnvironment().configure({ budget: {} }));

  test('a plan stops at the plan budget and the daily budget, accepts a manually completed ticket, and can be cancelled', async () => {
    const testEnv = getTestEnvironment();
    const manualTicket = { id: '2', needsPerson: true, dependsOn: ['1'] };
    writePlan(testEnv, [{ id: '1' }, manualTicket, { id: '3', dependsOn: ['2'] }], { slug: 'budget', budgetUsd: 2 });
    testEnv.agent.on('build', async (call) => ({ ...(await writeDeclaredFiles(call)), cost_usd: 3 }));

    expect((await testEnv.expectExit(1, 'plan', 'run', 'budget', '--yes')).stdout).toContain(
      '$2.00, is spent ($3.00 so far)',
    );
    expect((await testEnv.expectExit(2, 'status', 'budget')).stderr).toContain('forman plan show budget');
    expect((await testEnv.expectExit(0, 'status')).stdout).not.toContain('Tracker:');
    await testEnv.expectExit(2, 'answer', 'budget', '2.5');
    await testEnv.expectExit(1, 'answer', 'budget', '20', '--follow');
    pushAsUser(testEnv, 'budget-m1/milestone-m1', { 'key.txt': 'by hand' });
    const dailyLimitText = await limitDailyBudget(testEnv, 0);
    await testEnv.expectExit(0, 'answer', 'budget-2', 'done by hand');
    await waitUntil(() => readPlan(testEnv, 'budget')?.deferred);
    expect((await testEnv.expectExit(0, 'plan', 'show', 'budget')).stdout).toContain(dailyLimitText);
    expect(testEnv.readState('budget-3')).toBeUndefined();
    testEnv.configure({ budget: {} });
    await testEnv.expectExit(0, 'plan', 'run', 'budget');

    expect(getBuiltTicketIds(testEnv)).toEqual(['budget-1', 'budget-3']);
    expect(listBranchFiles(testEnv.remoteGit, 'budget-3/ticket-3')).toContain('key.txt');
    testEnv.write('plans/budget/tickets/9.md', 'oops');
    expect(await testEnv.runJson('plan', 'run', 'budget', '--budget', '10')).toMatchObject({
      status: 'in_review',
      budget_usd: 10,
    });
    expect(await testEnv.runJson('plan', 'cancel', 'budget')).toMatchObject({ status: 'cancelled', cost_usd: 6 });
    await waitUntil(() => testEnv.readState('budget-m1').status === 'cancelled');
    rmSync(join(testEnv.root, 'plans/budget/tickets/9.md'));
    expect((await testEnv.expectExit(2, 'plan', 'run', 'budget')).stderr).toContain('--yes');

    testEnv.agent.on('architect', () => ({
      milestones: [{ title: 'A', done_when: ['B'] }],
      tickets: [{ title: 'Anew' }],
    }));
    expect(await testEnv.runJson('plan', 'new', '--slug', 'budget', ...REPLAN_FLAGS)).toMatchObject({
      status: 'draft',
      tickets: [{ title: 'Anew', status: 'todo' }],
    });
  }, 120_000);

  test('a started milestone is rebased onto an inserted one, and its next ticket waits for the conflict resolution', async () => {
    const testEnv = getTestEnvironment();
    testEnv.agent.on('build', async (call) => {
      if (call.ticket.id !== 'shop-3') await call.write('shared.txt', `${call.ticket.id}\n`);
      return writeDeclaredFiles(call);
    });
    testEnv.agent.on('resolve', (call) => call.write('shared.txt', 'both\n').then(() => ({ status: 'done' })));
    const started = { id: '2', milestone: 'm2' };
    writePlan(testEnv, [started], { slug: 'shop' });
    await testEnv.expectExit(0, 'plan', 'run', 'shop', '--yes');

    writePlan(testEnv, [{ id: '1' }, started, { id: '3', milestone: 'm2', dependsOn: ['1'] }], { slug: 'shop' });
    await testEnv.expectExit(0, 'plan', 'run', 'shop');

    expect(testEnv.github.listPulls().filter(({ head }) => head === M2)).toMatchObject([{ base: M1 }]);
    expect(listBranchFiles(testEnv.remoteGit, 'shop-3/ticket-3')).toContain('shop-1.01.txt');
    expect(testEnv.remoteGit('show', `${M2}:shared.txt`)).toBe('both');
  }, 120_000);

  test('a milestone that is removed and cancelled between two polls does not cancel later milestones', async () => {
    const testEnv = getTestEnvironment();
    const laterTicket = { id: '2', milestone: 'm2' };
    writePlan(testEnv, [{ id: '1', needsPerson: true }, laterTicket], { slug: 'removal' });
    await testEnv.expectExit(1, 'plan', 'run', 'removal', '--yes');

    rmSync(join(testEnv.root, 'plans/removal/tickets/1.md'));
    writePlan(testEnv, [laterTicket], { slug: 'removal' });
    await testEnv.expectExit(0, 'cancel', 'removal-m1');
    await testEnv.expectExit(0, 'plan', 'run', 'removal');
    expect(getBuiltTicketIds(testEnv)).toEqual(['removal-2']);
  }, 120_000);

  test('a goal is split into linked tickets that are excluded from selection, and ends as one pull request', async () => {
    const testEnv = getTestEnvironment();
    addGoal(testEnv, 'T-1', 'ui');
    const getGitStatus = (...paths: string[]) =>
      testEnv.git('status', '--porcelain', '--untracked-files=all', ...paths);
    const initialPlanFiles = getGitStatus('plans');
    const initialPullNumbers = testEnv.github.listPulls().map(({ number }) => number);
    const initialRelationCount = testEnv.readStub().relations?.length ?? 0;
    const tickets = [{ title: 'Store' }, { title: 'Show', depends_on: [1] }, { title: 'Price', needs_person: true }];
    testEnv.agent.on('architect', ({ attempt }) => ({ tickets: attempt === 1 ? tickets.slice(0, 2) : tickets }));

    testEnv.agent.on('build', async (call) => ({ ...(await writeDeclaredFiles(call)), cost_usd: 3 }));
    expect((await testEnv.expectExit(1, 'pull', '--all')).stdout).toContain('1 halted, $6.00');
    expect(testEnv.agent.getCalls('architect')[1]?.prompt).toContain('3 to 8');
    const [store, show, price] = testEnv.readStub().tickets.slice(-3);
    expect(testEnv.readStub().relations.slice(initialRelationCount)).toEqual([[store.identifier, show.identifier]]);
    expect(store.labels).toEqual(['forman', 'forman-plan', 'ui', 'quick']);
    expect((await testEnv.runJson('next')).ready).toEqual([]);

    expect((await testEnv.expectExit(0, 'status', 'T-1')).stdout).toMatch(
      /needs you\. \(\$6\.00\)\nIts tickets cannot go on/,
    );
    await testEnv.expectExit(0, 'answer', price.identifier, '--option', 'delegate');
    await testEnv.expectExit(0, 'pull', '--ticket', 'T-1');
    const newPulls = testEnv.github.listPulls().filter(({ number }) => !initialPullNumbers.includes(number));
    expect(newPulls.filter(({ base }) => base === 'main')).toMatchObject([
      { head: 't-1/goal', body: expect.stringMatching(/9\.00 spent/) },
    ]);
    expect(listBranchFiles(testEnv.remoteGit, 't-1/goal')).toHaveLength(4);
    expect(testEnv.agent.getCalls('plan')).toEqual([]);
    expect(testEnv.readStub().status_changes).toContainEqual([show.identifier, 'in_review']);
    expect(getGitStatus()).toBe(initialPlanFiles);
  }, 120_000);

  test('a goal at the daily budget waits without halting, and prints the reason', async () => {
    const testEnv = getTestEnvironment();
    addGoal(testEnv, 'T-2');
    const dailyLimitText = await limitDailyBudget(testEnv, 3);
    const initialCommentCount = testEnv.readStub().comments?.length ?? 0;
    const tickets = [{ title: 'Store' }, { title: 'Show', depends_on: [1] }, { title: 'Price', depends_on: [2] }];
    testEnv.agent.on('architect', () => ({ tickets }));
    testEnv.agent.on('build', async (call) => ({ ...(await writeDeclaredFiles(call)), cost_usd: 3 }));

    const pull = testEnv.startCli(['pull']);
    await waitUntil(() => pull.output().includes('continues automatically tomorrow'));
    expect(pull.output()).toContain(dailyLimitText);
    expect(pull.output()).toContain('and what they cost');
    expect(getBuiltTicketIds(testEnv)).toHaveLength(1);
    expect((await testEnv.expectExit(0, 'status', 'T-2')).stdout).not.toContain('pushing');

    testEnv.configure({ budget: {} });
    const goalPlan = readPlanStates(getRecordsPaths(testEnv)).find(({ goal }) => goal?.ticket === 'T-2');
    await testEnv.expectExit(0, 'plan', 'run', String(goalPlan?.slug));
    expect(await pull.done).toMatchObject({ code: 0 });
    expect(JSON.stringify(testEnv.readStub().comments.slice(initialCommentCount))).not.toContain('cannot go on');
  }, 120_000);

  test('a ticket that its plan has paused cannot be resumed individually, and the error gives the reason', async () => {
    const testEnv = getTestEnvironment();
    writePlan(testEnv, [{ id: '1' }], { slug: 'paused' });
    testEnv.agent.on('build', hangForever);
    await testEnv.expectExit(0, 'plan', 'run', 'paused', '--yes', '--detach');
    await waitUntil(() => getBuiltTicketIds(testEnv).length === 1);

    await testEnv.expectExit(0, 'pause', 'paused-m1');
    await waitUntil(
      () =>
        testEnv.readState('paused-1').halt?.paused && readPlan(testEnv, 'paused')?.tickets[0]?.stage === 'pausedByPlan',
    );
    expect((await testEnv.expectExit(2, 'resume', 'paused-1')).stderr).toContain('because a milestone is paused');
  }, 120_000);
});

test('two milestones reach two stacked pull requests despite a needs_person ticket, a conflict, a rejected review and SIGKILL', async () => {
  const testEnv = await useTestEnvironment({
    github: true,
    tracker: 'local',
    settings: { checks: ['test -f README.md'] },
  });
  const base = testEnv.git('rev-parse', 'main');
  writePlan(testEnv, [
    { id: '1' },
    { id: '2' },
    { id: '3', needsPerson: true, description: 'Which currency?' },
    { id: '4', milestone: 'm2', dependsOn: ['2'] },
    { id: '5', milestone: 'm2' },
    { id: '6', milestone: 'm2', dependsOn: ['4', '5'] },
  ]);
  const getConflictingTicketIds = () => getBuiltTicketIds(testEnv).filter((id) => /-[12]$/.test(id));
  testEnv.agent.on('build', async (call) => {
    if (/-[12]$/.test(call.ticket.id)) {
      await waitUntil(() => getConflictingTicketIds().length === 2);
      await call.write('shared.txt', `${call.ticket.id}\n`);
    }
    if (call.ticket.id === 'shop-4' && getTicketCalls(testEnv, 'build', 'shop-4').length === 1) await hangForever();
    return writeDeclaredFiles(call);
  });
  testEnv.agent.on('resolve', async (call) => {
    await call.write('shared.txt', 'both\n');
    return { status: 'done' };
  });
  testEnv.agent.on('review', ({ ticket }) => {
    const findings = [{ severity: 'major', summary: `${ticket.id} lacks a receipt` }];
    if (ticket.id === 'shop-m1' && getTicketCalls(testEnv, 'review', 'shop-m1').length === 1)
      return { verdict: 'changes', findings };
    return { verdict: 'approve', findings: [{ severity: 'minor', summary: `A nit in ${ticket.id}` }] };
  });

  expect((await testEnv.expectExit(2, 'plan', 'run', 'shop')).stderr).toContain('--yes');
  await testEnv.expectExit(1, 'plan', 'run', 'shop', '--yes');
  expect(getBuiltTicketIds(testEnv).sort()).toEqual(['shop-1', 'shop-2']);
  const { decisions } = await testEnv.runJson('inbox');
  expect(decisions).toMatchObject([{ ticket: 'shop-3', question: expect.stringContaining('Which currency?') }]);

  await testEnv.expectExit(0, 'answer', decisions[0].id, 'Use euros');
  await waitUntil(
    () => getTicketCalls(testEnv, 'build', 'shop-4').length === 1 && testEnv.readState('shop-5')?.status === 'done',
  );
  await killEngine(testEnv, 'worker', 'server');
  await testEnv.expectExit(0, 'plan', 'run', 'shop');

  const pulls = testEnv.github.listPulls();
  const milestonePulls = pulls.filter(({ head }) => [M1, M2].includes(head));
  expect(milestonePulls.map(({ head, base }) => [head, base]).sort()).toEqual([
    [M1, 'main'],
    [M2, M1],
  ]);
  expect(pulls).toHaveLength(8);
  expect(pulls.find(({ head }) => head === 'shop-1/ticket-1')).toMatchObject({
    base: M1,
    body: expect.stringContaining('A nit in shop-1'),
  });
  expect([testEnv.remoteGit('rev-parse', 'main'), testEnv.git('rev-parse', 'HEAD')]).toEqual([base, base]);
  expect(testEnv.git('status', '--porcelain')).toBe('?? plans/');
  const getTicketFiles = (...ids: number[]) => ids.map((id) => `shop-${id}.01.txt`);
  const firstMilestoneFiles = ['README.md', 'shared.txt', 'shop-m1.fix1.txt', ...getTicketFiles(1, 2, 3)];
  expect(listBranchFiles(testEnv.remoteGit, M1)).toEqual(firstMilestoneFiles.sort());
  expect(listBranchFiles(testEnv.remoteGit, M2)).toEqual([...firstMilestoneFiles, ...getTicketFiles(4, 5, 6)].sort());
  expect(testEnv.remoteGit('show', `${M2}:shared.txt`)).toBe('both');
  expect(getBuiltTicketIds(testEnv).sort()).toEqual([1, 2, 3, 4, 4, 5, 6].map((id) => `shop-${id}`));
  expect(getTicketCalls(testEnv, 'build', 'shop-3')[0]?.prompt).toMatch(/Prices are in cents[\s\S]*Use euros/);
  expect(getTicketCalls(testEnv, 'review', 'shop-m1')[0]?.prompt).toContain('All of m1 works.');

  testEnv.github.mergePull(Number(milestonePulls.find(({ head }) => head === M1)?.number), { method: 'squash' });
  // A worker polls the pull requests when it starts.
  await killEngine(testEnv, 'worker');
  await testEnv.expectExit(0, 'up');
  await waitUntil(() => testEnv.github.listPulls().find(({ head }) => head === M2)?.base === 'main');
  expect(testEnv.remoteGit('diff', '--name-only', `main...${M2}`).split('\n')).toEqual(getTicketFiles(4, 5, 6));

  const { question } = await waitUntil(() => readFilings(getRecordsPaths(testEnv))[0]?.decision);
  expect(question.match(/(?<=A nit in shop-)\w+/g)).toEqual(['m1', '1', '2', '3']);
  expect(await testEnv.runJson('answer', 'shop-m1:follow-up', 'create')).toMatchObject({
    tracker: 'local',
    status: 'filed',
    tickets: [{ title: 'Follow-ups from shop-m1' }],
  });
}, 240_000);
