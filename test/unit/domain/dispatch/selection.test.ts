import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { type BlockerWork, selectUnconfirmedBlockers } from '../../../../src/domain/dispatch/blocker-work.js';
import { type RunStatuses, selectTickets } from '../../../../src/domain/dispatch/selection.js';
import { PRIORITIES, type Ticket } from '../../../../src/domain/ticket/ticket.js';

const createTicket = (id: string, overrides: Partial<Ticket> = {}): Ticket => ({
  ...{ id, key: id, title: id, description: '', url: null, labels: ['forman'], blockedBy: [], blocks: [] },
  state: 'todo',
  priority: 'medium',
  ...overrides,
});

function runSelection(tickets: Ticket[], runs: RunStatuses = new Map(), stack = false) {
  const { ready, waiting } = selectTickets(
    { tickets, problems: [] },
    { label: 'forman', ownerLabel: 'mine', stack },
    runs,
  );
  return { ready: ready.map(({ id }) => id), waiting };
}

test('ready tickets are sorted by priority, then dependant count, then id', () => {
  const tickets = [
    createTicket('T-10'),
    createTicket('T-9'),
    createTicket('T-11', { blocks: ['X-1'] }),
    createTicket('T-12', { priority: 'high' }),
  ];
  expect(runSelection(tickets).ready).toEqual(['T-12', 'T-11', 'T-9', 'T-10']);
});

test.each<[Partial<Ticket>, string]>([
  [{ labels: [] }, 'no "forman" label'],
  [{ labels: ['forman', 'MINE'] }, "a person's own task"],
  [{ blockedBy: [{ id: 'X-1', state: 'unknown' }] }, 'X-1 (not found)'],
  [{ blockedBy: [{ id: 'X-1', state: 'in_review' }] }, 'not merged'],
  [{ id: '../x' }, 'its id'],
])('a ticket with %j is waiting, with a reason', (overrides, reason) => {
  expect(runSelection([createTicket('T-1', overrides)]).waiting[0].reason).toContain(reason);
});

test('a blocker that is awaiting review counts as resolved only when stacking', () => {
  const tickets = [createTicket('T-2', { blockedBy: [{ id: 'T-1', state: 'in_review' }] })];
  const runs: RunStatuses = new Map([['T-1', { status: 'in_review' }]]);
  expect([false, true].map((stack) => runSelection(tickets, runs, stack).ready)).toEqual([[], ['T-2']]);
});

test('a blocker whose run was cancelled during review is reported as cancelled', () => {
  const tickets = [createTicket('T-2', { blockedBy: [{ id: 'T-1', state: 'in_review' }] })];
  expect(runSelection(tickets, new Map([['T-1', { status: 'cancelled' }]])).waiting[0].reason).toBe(
    'blocked by T-1 (its run was cancelled; `forman pull --ticket T-1` starts a new run, or close it in the tracker)',
  );
});

test("every open ticket is ready or waiting, regardless of the tracker's order", () => {
  const ticketSpec = fc.record({
    priority: fc.constantFrom(...PRIORITIES),
    state: fc.constantFrom('todo', 'in_review', 'done'),
    blockerIndexes: fc.array(fc.nat(9), { maxLength: 1 }),
  });
  const property = fc.property(fc.array(ticketSpec), (ticketSpecs) => {
    const tickets = ticketSpecs.map(({ blockerIndexes, ...overrides }, index) =>
      createTicket(`T-${index}`, {
        ...overrides,
        blockedBy: blockerIndexes.map((blockerIndex) => ({
          id: `T-${blockerIndex}`,
          state: ticketSpecs[blockerIndex]?.state ?? 'unknown',
        })),
      }),
    );
    const { ready, waiting } = runSelection(tickets);
    const open = tickets.filter(({ state }) => state !== 'done').map(({ id }) => id);
    expect([...ready, ...waiting.map((entry) => entry.ticket)].sort()).toEqual(open.sort());
    expect(runSelection([...tickets].reverse()).ready).toEqual(ready);
  });
  fc.assert(property, { seed: 3, numRuns: 200 });
});

test.each([
  ['pulled', 'T-1 (in progress)'],
  ['in_review', 'T-1 (in review, not merged)'],
] as const)(
  'a blocker whose run is %s is described by the run status, not the stale tracker state',
  (status, reason) => {
    const tickets = [createTicket('T-2', { blockedBy: [{ id: 'T-1', state: 'todo' }] })];
    expect(runSelection(tickets, new Map([['T-1', { status }]])).waiting[0].reason).toContain(reason);
  },
);

test('a blocker whose run is done counts as resolved when its work is in the base, whatever the tracker says', () => {
  const selectAfter = (state: Ticket['state'], work: BlockerWork) =>
    runSelection(
      [createTicket('T-2', { blockedBy: [{ id: 'T-1', state }] })],
      new Map([['T-1', { status: 'done', merged: false, work }]]),
      true,
    );
  const location = { branch: 't-1/a', base: 'main', remote: 'origin', isInLocalBase: false, isStackable: true };
  expect(selectAfter('in_review', { kind: 'merged' }).ready).toEqual(['T-2']);
  expect(selectAfter('done', { kind: 'absent' }).ready).toEqual(['T-2']);
  expect(selectAfter('in_review', { kind: 'absent' }).ready).toEqual([]);
  expect(selectAfter('done', { kind: 'unknown', reason: 'offline' }).ready).toEqual([]);
  expect(selectAfter('done', { kind: 'missing', ...location }).waiting[0]?.reason).toBe(
    'blocked by T-1 (done, but not merged into origin/main: merge t-1/a, or cancel T-1 in the tracker to go on without it)',
  );
});

test('the base is searched only for blockers that were built and marked done without an observed merge', () => {
  const states = {
    unbuilt: 'done',
    merged: 'done',
    cancelled: 'cancelled',
    closed: 'done',
    approved: 'in_review',
  } as const;
  const blockedBy = Object.entries(states).map(([id, state]) => ({ id, state }));
  const runs = new Map(
    blockedBy.slice(1).map(({ id }) => [id, { status: 'done' as const, branch: id, merged: id === 'merged' }]),
  );
  expect(selectUnconfirmedBlockers([createTicket('T-2', { blockedBy })], runs)).toEqual(['closed', 'approved']);
  expect(selectUnconfirmedBlockers([createTicket('T-2', { blockedBy, state: 'done' })], runs)).toEqual([]);
});
