import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { getMembers, isMemberOpen, isPlanOpen } from '../../../../src/domain/plan/selectors.js';
import { getTrackerEvent } from '../../../../src/domain/plan/tracker-event.js';
import { validatePlan } from '../../../../src/domain/plan/validate.js';
import { type PlanViewInput, toPlanView } from '../../../../src/domain/plan/view.js';
import { planStateSchema } from '../../../../src/domain/schemas/plan.js';
import { goalAnswerFormat } from '../../../../src/prompts/architect.js';
import { createTestPlan, type PlanTicketSpec } from '../../../support/plans.js';
import { createPlanDriver } from './plan-driver.js';

type PlanDriver = ReturnType<typeof createPlanDriver>;

const CHAIN = [{ id: '1' }, { id: '2', dependsOn: ['1'] }];
const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

function getView({ plan: state }: PlanDriver, specs: PlanTicketSpec[], overrides: Partial<PlanViewInput> = {}) {
  const defaults = { slug: 'shop', validationErrors: [], defaultBudgetUsd: 100, findRunView: () => null };
  return toPlanView({ ...defaults, plan: createTestPlan(specs), state, ...overrides });
}

function cancelPlan(driver: PlanDriver) {
  driver.dispatch({ kind: 'command', command: { kind: 'cancel' } });
}

/** The events that can happen to the plan now. The one that ends it is rare, so that most sequences are long. */
function listEvents(driver: PlanDriver): (() => void)[] {
  const { tickets, milestones, decisions } = driver.plan;
  const createReport =
    (...[id, stage, fields]: Parameters<PlanDriver['reportStage']>) =>
    () =>
      driver.reportStage(id, stage, { costUsd: Number(driver.getMember(id)?.costUsd) + 7, ...fields });
  return [
    ...tickets
      .filter(isMemberOpen)
      .flatMap(({ id }) =>
        (['done', 'done', 'done', 'done', 'halted', 'dropped'] as const).map((stage) => createReport(id, stage)),
      ),
    ...milestones
      .filter(isMemberOpen)
      .flatMap(({ id, stage, ticketProgress }) => [
        createReport(id, ticketProgress.awaiting ? 'working' : 'inReview'),
        createReport(id, 'halted', { paused: true }),
        ...(stage === 'inReview'
          ? [createReport(id, 'done'), createReport(id, 'done', { merged: true }), createReport(id, 'dropped')]
          : []),
      ]),
    ...decisions.flatMap(({ id, options }) => options.map((option) => () => driver.sendAnswer(id, option))),
    () => driver.dispatchPollResult({ dayCap: driver.plan.dayCap ? null : 'The day is spent.' }),
    () => cancelPlan(driver),
  ];
}

function expectConsistentView(driver: PlanDriver, specs: PlanTicketSpec[]) {
  const { plan } = driver;
  const view = getView(driver, specs);
  const { total, ...counts } = view.progress;
  expect(sum(Object.values(counts))).toBe(total);
  expect(sum(view.milestones.map(({ cost_usd }) => cost_usd))).toBe(view.cost_usd);
  expect(view.actions).toEqual(isPlanOpen(plan) ? ['cancel'] : view.status === 'cancelled' ? ['run'] : []);
  expect(view.next_step).toMatch(/^[A-Za-z].*\w\.$/);
  if (view.status !== 'in_progress' || plan.deferred) expect(view.status_reason).toMatch(/\w/);
  if (!isPlanOpen(plan)) {
    expect(getMembers(plan).filter(isMemberOpen)).toEqual([]);
    expect([counts.todo + counts.in_progress + counts.blocked, view.decisions]).toEqual([0, []]);
  }
  for (const { status, reason } of [...view.milestones, ...view.tickets])
    if (status === 'blocked' || status === 'cancelled') expect(reason).toMatch(/\w/);
  for (const [index, ticket] of createTestPlan(specs).tickets.entries()) {
    const { status } = view.tickets[index];
    const milestoneStatus = view.milestones.find(({ id }) => id === ticket.milestone)?.status;
    const event = getTrackerEvent(plan, ticket);
    expect(event === 'withdrawn').toBe(status === 'cancelled' || status === 'dropped');
    expect(event === 'shipped' || event === 'finished').toBe(status === 'done' && milestoneStatus === 'done');
    if (milestoneStatus === 'cancelled') expect(status).not.toBe('done');
  }
  return view.status;
}

test('under any events, the view, its actions, its costs and the tracker events agree, and every stop has a reason', () => {
  const statuses = new Set<string>();
  const property = fc.property(
    fc.array(fc.record({ dependency: fc.nat(5), needsPerson: fc.nat(4) }), { minLength: 1, maxLength: 5 }),
    fc.array(fc.noBias(fc.nat(999)), { minLength: 20, maxLength: 20 }),
    (generated, choices) => {
      const specs = generated.map(({ dependency, needsPerson }, index) => ({
        id: `${index}`,
        milestone: `m${index >> 1}`,
        dependsOn: dependency < index ? [`${dependency}`] : [],
        needsPerson: needsPerson === 0,
      }));
      const driver = createPlanDriver(specs);
      for (const choice of choices) {
        driver.runIteration();
        statuses.add(expectConsistentView(driver, specs));
        if (!isPlanOpen(driver.plan)) break;
        const events = listEvents(driver);
        events[choice % events.length]();
      }
      expect(getView({ ...driver, plan: planStateSchema.parse(driver.plan) }, specs)).toEqual(getView(driver, specs));
    },
  );
  fc.assert(property, { seed: 18, numRuns: 80 });
  expect([...statuses].sort()).toEqual(['blocked', 'cancelled', 'done', 'in_progress', 'in_review']);
});

test.each<[string, (driver: PlanDriver) => void, string, string]>([
  ['its budget', (d) => d.reportStage('1', 'done', { costUsd: 101 }), '$100.00 is spent ($101.00', 'raise its budget'],
  ['a halted ticket', (d) => d.reportStage('1', 'halted'), '1: Its run has stopped.', 'resume or unblock 1'],
  ['a cancelled ticket', (d) => d.reportStage('1', 'dropped'), '1: Its run was cancelled', 'answer shop-1:p1'],
  ['a paused milestone', (d) => d.reportStage('m1', 'halted', { paused: true }), 'm1: ', 'resume or unblock m1'],
  ['a cancelled milestone', (d) => d.reportStage('m1', 'dropped'), 'milestone m1 was cancelled', 'Starting it again'],
  ['a cancellation', cancelPlan, 'It was cancelled.', 'a budget of $100.00'],
  [
    'the day cap',
    (driver) => {
      driver.dispatchPollResult({ dayCap: 'The day is spent.' });
      driver.reportStage('1', 'done');
    },
    'The day is spent.',
    'tomorrow',
  ],
])('a plan that stops for %s says why, and what happens next', (_, stopPlan, expectedReason, expectedStep) => {
  const driver = createPlanDriver(CHAIN);
  driver.runIteration();
  expect(getView(driver, CHAIN)).toMatchObject({ status_reason: null, tickets: [{}, { reason: 'It waits for 1.' }] });
  stopPlan(driver);
  driver.runIteration();
  expect(getView(driver, CHAIN)).toMatchObject({
    status_reason: expect.stringContaining(expectedReason),
    next_step: expect.stringContaining(expectedStep),
  });
});

test('a plan that waits at a gate, or whose files are invalid, says so', () => {
  const specs = [{ id: '1' }, { id: '2', milestone: 'm2' }];
  const driver = createPlanDriver(specs);
  driver.dispatchPollResult({ rules: { ...driver.plan.rules, waitAtGate: true } });
  driver.runIteration();
  driver.reportStage('1', 'done');
  driver.runIteration();
  driver.reportStage('m1', 'inReview');
  expect(getView(driver, specs)).toMatchObject({ status: 'blocked', status_reason: 'Your review of m1 is pending.' });
  const validationErrors = [{ file: 'plan.yaml', field: 'title', message: 'missing.' }];
  expect(getView(driver, specs, { state: null, validationErrors })).toMatchObject({
    status_reason: 'plan.yaml: title: missing.',
    actions: [],
  });
});

test('a cancelled plan counts its tickets apart, and quotes the budget that a restart would use', () => {
  const specs = [...CHAIN, { id: '3', needsPerson: true }, { id: '4', status: 'done' as const }];
  const driver = createPlanDriver(specs);
  driver.runIteration();
  driver.sendAnswer('shop-3:p1', 'drop');
  driver.reportStage('1', 'done', { costUsd: 100 });
  driver.runIteration();
  expect(getView(driver, specs, { defaultBudgetUsd: 150 }).status_reason).toContain('from $100.00 to $150.00');
  driver.sendAnswer(driver.plan.decisions[0].id, '300');
  cancelPlan(driver);
  driver.runIteration();

  expect(getView(driver, specs).progress).toMatchObject({ total: 4, done: 1, cancelled: 2, dropped: 1 });
  const changes = [{}, { defaultBudgetUsd: 40 }, { plan: createTestPlan(specs, { budgetUsd: 25 }) }];
  expect(changes.map((change) => getView(driver, specs, change).budget_usd)).toEqual([300, 40, 25]);
});

test("a ticket that depends on itself is an error in a plan's files, and is corrected in a goal's split", () => {
  expect(validatePlan(createTestPlan([{ id: '1', dependsOn: ['1'] }]), 3)).toEqual([
    { file: 'tickets/1.md', field: 'depends_on', message: 'a cycle: 1 needs itself. Remove "1" from this list.' },
  ]);
  const tickets = [{ title: 'A', depends_on: [1] }, { title: 'B', depends_on: [2, 1] }, { title: 'C' }];
  expect(goalAnswerFormat.parse({ tickets })).toMatchObject({
    value: [{ dependsOn: [] }, { dependsOn: ['1'] }, { dependsOn: [] }],
  });
});
