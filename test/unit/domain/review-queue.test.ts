import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { buildReviewQueue } from '../../../src/domain/review/queue.js';
import { formatEntryLabel } from '../../../src/domain/review/queue-display.js';
import { type RunView, toRunView } from '../../../src/domain/run/view.js';
import { VERDICT_LEVELS, type VerdictLevel } from '../../../src/domain/verification/evidence.js';
import { createPassingRun } from './review-report/fixtures.js';

const BASE_VIEW = toRunView(createPassingRun({ phase: { kind: 'awaitingReview' } }));

const inReview = (level: VerdictLevel): Partial<RunView> => ({ verdict: { level, reasons: [] } });
const STATES = {
  ready: inReview('ready'),
  needs_attention: inReview('needs_attention'),
  draft: inReview('draft'),
  building: { stage: 'building', status: 'in_progress', phase: 'build' },
  paused: {
    stage: 'paused',
    status: 'blocked',
    halt: { status: 'blocked', reason: 'Paused.', paused: true, since: '2030-01-01T03:00:00Z' },
  },
  merged: { stage: 'done', status: 'done', phase: 'closed', ending: true, merged: true },
  cancelled: { stage: 'cancelled', status: 'cancelled', phase: 'closed', ending: true },
} satisfies Record<string, Partial<RunView>>;
type StateName = keyof typeof STATES;

function createView(ticket: string, state: StateName, fields: Partial<RunView> = {}): RunView {
  return { ...BASE_VIEW, ...inReview('ready'), ticket, ...STATES[state], ...fields };
}

test('explains each position, and holds back a ready run until its predecessors are ready', () => {
  const conflict = { merge_order: ['D', 'C'] };
  const { entries, stopped } = buildReviewQueue(
    [
      createView('A', 'ready', { stacked_on: ['B'] }),
      createView('B', 'draft'),
      createView('C', 'ready', conflict),
      createView('D', 'ready', conflict),
      createView('E', 'ready', { stacked_on: ['F'] }),
      createView('F', 'paused'),
      createView('G', 'ready'),
      createView('H', 'needs_attention'),
      createView('I', 'ready', { stacked_on: ['J'] }),
      createView('J', 'merged'),
      createView('K', 'ready', { stacked_on: ['Z'] }),
    ],
    [['H', 'G']],
  );
  expect(entries.map((entry) => [entry.ticket, formatEntryLabel(entry), ...entry.order_reasons])).toEqual([
    ['D', 'Ready for review', 'Merges before C, which then has to resolve their conflict.'],
    ['C', 'Ready for review', 'Conflicts with D, which merges first.'],
    ['I', 'Ready for review', 'Stacked on J, which is merged.'],
    ['E', 'Waits for F', 'Stacked on F, which is not in review (paused).'],
    ['H', 'Needs attention', 'Merges before G, which is the next milestone.'],
    ['G', 'Waits for H', 'Follows the milestone H, which needs attention.'],
    ['K', 'Waits for Z', 'Stacked on Z, which has no run here.'],
    ['B', 'Draft', 'Merges before A, which is stacked on it.'],
    ['A', 'Waits for B', 'Stacked on B, which is a draft.'],
  ]);
  expect(stopped).toMatchObject([{ ticket: 'F', stage: 'paused', reason: 'Paused.' }]);
});

const RUN_COUNT = 8;
const indexArbitrary = fc.nat(RUN_COUNT - 1);
const runArbitrary = fc.record({
  state: fc.constantFrom<StateName>('ready', 'ready', ...VERDICT_LEVELS, 'building', 'paused', 'merged', 'cancelled'),
  parents: fc.uniqueArray(indexArbitrary, { maxLength: 2 }),
  conflicts: fc.uniqueArray(indexArbitrary, { maxLength: 3 }),
  priority: fc.nat(100),
  minute: fc.nat(9),
  isMilestone: fc.boolean(),
});

test('orders any set of runs by its stacks, milestones and conflicts', () => {
  const runsArbitrary = fc.array(runArbitrary, { minLength: RUN_COUNT, maxLength: RUN_COUNT });
  const property = fc.property(runsArbitrary, fc.boolean(), (runs, isStackOrderConsistent) => {
    const getId = (index: number) => `T-${index}`;
    // Stacks and milestones follow the index. A conflict order that does too can always be satisfied.
    const compareRuns = (a: number, b: number) =>
      (isStackOrderConsistent ? 0 : runs[a].priority - runs[b].priority) || a - b;
    const views = runs.map(({ state, parents, conflicts, minute }, index) =>
      createView(getId(index), state, {
        pulled_at: `2030-01-01T00:0${minute}:00Z`,
        stacked_on: parents.filter((parent) => parent < index).map(getId),
        merge_order: [...new Set([index, ...conflicts])].sort(compareRuns).map(getId),
      }),
    );
    const milestones = views.filter((_, index) => runs[index].isMilestone).map(({ ticket }) => ticket);
    const queue = buildReviewQueue(views, [milestones]);
    const order = queue.entries.map(({ ticket }) => ticket);
    const sortByQueue = (ids: string[]) => order.filter((id) => ids.includes(id));
    const expectOrder = (ids: string[]) => expect(sortByQueue(ids)).toEqual(ids.filter((id) => order.includes(id)));
    const isMergeable = (id: string) => queue.entries.some(({ ticket, mergeable }) => ticket === id && mergeable);

    const viewsInReview = views.filter(({ stage }) => stage === 'in_review');
    expect(order.toSorted()).toEqual(viewsInReview.map(({ ticket }) => ticket));
    expect(buildReviewQueue(views.toReversed(), [milestones]).entries).toEqual(queue.entries);
    expect(order).toEqual([...order.filter(isMergeable), ...order.filter((id) => !isMergeable(id))]);
    expectOrder(milestones);
    for (const { ticket, verdict, stacked_on, merge_order } of viewsInReview) {
      for (const parent of stacked_on) expectOrder([parent, ticket]);
      for (const other of isStackOrderConsistent ? merge_order : [])
        expectOrder(merge_order.filter((id) => id === other || id === ticket));
      const hasUnreadyParent = views.some(
        (view) => stacked_on.includes(view.ticket) && !view.merged && !isMergeable(view.ticket),
      );
      if (hasUnreadyParent || verdict?.level !== 'ready') expect(isMergeable(ticket)).toBe(false);
    }
    for (const { verdict, mergeable, waits_for } of queue.entries)
      expect(mergeable).toBe(verdict.level === 'ready' && waits_for.length === 0);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});
