import { expect, test } from '@jest/globals';
import type { PlanEvent } from '../../../../src/domain/plan/events.js';
import { reducePlan } from '../../../../src/domain/plan/reducer.js';
import {
  createMilestoneMember,
  createPlanState,
  type MemberReport,
  type PlanState,
  type TicketMember,
} from '../../../../src/domain/plan/state.js';

const TICKET_COUNT = 200;
const MAX_READS_PER_TICKET = 50;
const RULES = { concurrency: 2, budgetUsd: 100, waitAtGate: false, pollMs: 1 };

/** Returns a plan whose first milestone has started. `getFields` overrides the fields of the ticket at `index`. */
function createLargePlan(milestoneCount: number, getFields: (index: number) => Partial<TicketMember>): PlanState {
  const milestones = Array.from({ length: milestoneCount }, (_, index) => ({
    ...createMilestoneMember(`m${index}`, `shop-m${index}`),
    ...(index === 0 && { key: 'k-m0', stage: 'working' as const, branch: 'm0' }),
  }));
  const tickets = Array.from(
    { length: TICKET_COUNT },
    (_, index): TicketMember => ({
      id: `t${index}`,
      run: `shop-t${index}`,
      key: null,
      stage: 'todo',
      status: 'todo',
      milestone: `m${index % milestoneCount}`,
      reportRevision: 0,
      costUsd: 0,
      dependsOn: [],
      files: [],
      priority: 'none',
      needsPerson: false,
      question: null,
      answer: null,
      link: null,
      cancelled: false,
      late: false,
      ...getFields(index),
    }),
  );
  return { ...createPlanState({ key: 'k', repo: 'r', host: 'h', slug: 'shop', rules: RULES }), milestones, tickets };
}

/** Counts the property reads of tickets and decisions, which measures the reducer's work without a clock. */
function countReadsPerTicket(plan: PlanState, event: PlanEvent): number {
  let readCount = 0;
  const trackReads = <Item extends object>(item: Item): Item =>
    new Proxy(item, {
      get(target, property) {
        if (typeof property === 'string') readCount++;
        return Reflect.get(target, property);
      },
    });
  const trackedPlan = { ...plan, tickets: plan.tickets.map(trackReads), decisions: plan.decisions.map(trackReads) };
  reducePlan(trackedPlan, event, 'now');
  return readCount / TICKET_COUNT;
}

test.each<PlanEvent>([{ kind: 'iterationStarted' }, { kind: 'iterationEnded', error: null }])(
  '$kind does not scan all tickets for each milestone',
  (event) => {
    const plan = createLargePlan(100, () => ({}));
    expect(countReadsPerTicket(plan, event)).toBeLessThan(MAX_READS_PER_TICKET);
  },
);

test('iterationEnded does not scan all decisions for each ticket that needs a person', () => {
  const event = { kind: 'iterationEnded', error: null } as const;
  const initialPlan = createLargePlan(1, () => ({ needsPerson: true }));
  const plan = reducePlan(initialPlan, event, 'now');
  expect(plan.decisions).toHaveLength(TICKET_COUNT);
  expect(countReadsPerTicket(plan, event)).toBeLessThan(MAX_READS_PER_TICKET);
});

test('a poll does not scan all tickets for each report', () => {
  const plan = createLargePlan(1, (index) => ({ key: `k-t${index}`, stage: 'halted' }));
  const progress = { branch: null, paused: false, merged: false, publishedCommit: null, parentCommit: null };
  const reports = plan.tickets.map(
    ({ id }): MemberReport => ({ ...progress, id, key: `k-${id}`, revision: 0, stage: 'halted', costUsd: 0 }),
  );
  const result = { outline: null, rules: RULES, dayCap: null, errors: [], reports };
  expect(countReadsPerTicket(plan, { kind: 'polled', result })).toBeLessThan(MAX_READS_PER_TICKET);
});
