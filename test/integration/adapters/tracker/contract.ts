import { describe, expect, test } from '@jest/globals';
import type { Tracker } from '../../../../src/adapters/tracker/tracker.js';
import { getTicketType, PRIORITIES, type TicketRef } from '../../../../src/domain/ticket/ticket.js';
import type { TicketEvent } from '../../../../src/domain/ticket/tracker-write.js';
import { createNewTicket } from './fixtures.js';

/** An empty tracker, with operations that modify and inspect it without going through the adapter. */
export interface TrackerHarness {
  /** Returns a new adapter with no shared in-memory state, to simulate another process. */
  openTracker(options?: { shipped?: boolean }): Tracker;
  /** True if a run that is done closes its ticket without a `shipped` setting. */
  closesByDefault?: boolean;
  finishTicket(ticket: TicketRef, state: 'done' | 'cancelled'): void;
  removeTicket(ticket: TicketRef): void;
  /** Returns the bodies of forman's comments. */
  getComments(ticket: TicketRef): string[];
  /** Undefined if the tracker does not support user comments. */
  addUserComment?(ticket: TicketRef, body: string): void;
}

const createMoveWrite = (event: TicketEvent) => ({ kind: 'move', event }) as const;
const PAST_TIMESTAMP = '2020-01-01T00:00:00.000Z';

export function describeTrackerContract(name: string, createHarness: () => TrackerHarness | Promise<TrackerHarness>) {
  async function setUpTicket() {
    const harness = await createHarness();
    const tracker = harness.openTracker();
    const ticket = await tracker.create(createNewTicket(), 'first');
    return { ...harness, tracker, ticket, getState: async () => (await tracker.get(ticket.id))?.state };
  }

  describe(`the ${name} tracker satisfies the Tracker contract`, () => {
    test('a new tracker is empty and passes its diagnosis', async () => {
      const tracker = (await createHarness()).openTracker();
      expect(await tracker.listBacklog()).toMatchObject({ tickets: [], problems: [] });
      expect(await tracker.get('NOPE-1')).toBeNull();
      expect(await tracker.get('../../x')).toBeNull();
      expect(await tracker.lookup([])).toEqual([]);
      expect(new Set((await tracker.diagnose()).map(({ level }) => level))).toEqual(new Set(['ok']));
    });

    test('get, listBacklog and lookup return the same created ticket', async () => {
      const { openTracker } = await createHarness();
      const text = { title: '修复: "$(login)" #1 🎉', description: '## Why\n\nBecause.\n\n---\n\n`a: b`' };
      const created = await openTracker().create(
        createNewTicket({ ...text, labels: ['forman', 'quick'], type: 'quick' }),
        'k',
      );
      const ticket = await openTracker().get(created.id.toLowerCase());
      expect(created.warnings).toEqual([]);
      expect(ticket).toMatchObject({ ...text, id: created.id, key: created.key, url: created.url, state: 'todo' });
      expect(ticket?.labels.toSorted()).toEqual(['forman', 'quick']);
      expect(ticket && getTicketType(ticket)).toBe('quick');
      expect((await openTracker().listBacklog()).tickets).toEqual([ticket]);
      expect(await openTracker().lookup([created])).toEqual([ticket]);
    });

    test('every priority round-trips, and the provenance label is always added', async () => {
      const tracker = (await createHarness()).openTracker();
      for (const priority of PRIORITIES) {
        const { id } = await tracker.create(createNewTicket({ priority, labels: [] }), priority);
        expect(await tracker.get(id)).toMatchObject({ priority, labels: ['forman'] });
      }
    });

    test('concurrent creates with one idempotency key create one ticket', async () => {
      const { openTracker } = await createHarness();
      const created = await Promise.all(
        ['a', 'b', 'a', 'b', 'a'].map((key) => openTracker().create(createNewTicket(), key)),
      );
      const [a, b] = created.map(({ id }) => id);
      expect(created.map(({ id }) => id)).toEqual([a, b, a, b, a]);
      expect((await openTracker().listBacklog()).tickets).toHaveLength(2);
    });

    test('a repeated idempotency key posts one comment, and a new key posts the same body again', async () => {
      const { openTracker, ticket, getComments, tracker } = await setUpTicket();
      for (const key of ['a', 'a', 'b']) await openTracker().write(ticket, { kind: 'comment', body: 'Halted.' }, key);
      expect(getComments(ticket)).toEqual(['Halted.', 'Halted.']);
      expect((await tracker.get(ticket.id))?.description).toBe(createNewTicket().description);
    });

    test('a run moves its ticket to in progress, to review, and back on feedback', async () => {
      const { tracker, ticket, getState } = await setUpTicket();
      const states = [];
      for (const [index, event] of (['started', 'blocked', 'failed', 'review', 'started'] as const).entries()) {
        expect(await tracker.write(ticket, createMoveWrite(event), `move-${index}`)).toBeNull();
        states.push(await getState());
      }
      expect(states).toEqual(['in_progress', 'in_progress', 'in_progress', 'in_review', 'in_progress']);
    });

    test.each(['shipped', 'finished'] as const)(
      '%s closes a ticket by default only in the local tracker',
      async (event) => {
        const { openTracker, ticket, getState, closesByDefault } = await setUpTicket();
        await openTracker().write(ticket, createMoveWrite(event), 'a');
        expect(await getState()).toBe(closesByDefault ? 'done' : 'todo');
        await openTracker({ shipped: true }).write(ticket, createMoveWrite('shipped'), 'b');
        expect(await getState()).toBe('done');
      },
    );

    test('a cancelled run returns its ticket to todo, where it still blocks its dependants', async () => {
      const { openTracker, tracker, ticket, getState } = await setUpTicket();
      const dependant = await tracker.create(createNewTicket(), 'second');
      await tracker.relate(ticket, dependant, 'relate');
      const runs = [['started', 'review', 'released'], ['started', 'released'], ['released']] as const;
      for (const [runIndex, events] of runs.entries()) {
        for (const [index, event] of events.entries())
          expect(await tracker.write(ticket, createMoveWrite(event), `run${runIndex}.${index}`)).toBeNull();
        await openTracker().write(ticket, createMoveWrite('released'), `run${runIndex}.${events.length - 1}`);
        expect(await getState()).toBe('todo');
      }
      expect((await tracker.get(dependant.id))?.blockedBy).toMatchObject([{ id: ticket.id, state: 'todo' }]);
    });

    test.each(['done', 'cancelled'] as const)(
      'a %s ticket is omitted from the backlog and is never moved',
      async (finalState) => {
        const { openTracker, tracker, ticket, getState, finishTicket } = await setUpTicket();
        finishTicket(ticket, finalState);
        for (const event of ['started', 'review', 'shipped', 'finished', 'released'] as const) {
          await openTracker({ shipped: true }).write(ticket, createMoveWrite(event), event);
        }
        expect(await getState()).toBe(finalState);
        expect((await tracker.listBacklog()).tickets).toEqual([]);
        expect(await tracker.lookup([ticket])).toMatchObject([{ state: finalState }]);
      },
    );

    test('a link write is idempotent and does not change the ticket', async () => {
      const { tracker, ticket } = await setUpTicket();
      const before = await tracker.get(ticket.id);
      const link = { kind: 'link', url: 'https://example.com/pull/1', title: 'Pull request' } as const;
      expect([await tracker.write(ticket, link, 'k'), await tracker.write(ticket, link, 'k')]).toEqual([null, null]);
      expect(await tracker.get(ticket.id)).toEqual(before);
    });

    test("a relation appears once on each ticket, with the blocker's state", async () => {
      const { openTracker, tracker, ticket: blocker, finishTicket } = await setUpTicket();
      const blocked = await tracker.create(createNewTicket(), 'second');
      for (const key of ['a', 'a', 'b']) await openTracker().relate(blocker, blocked, key);
      expect(await tracker.lookup([blocker, blocked])).toMatchObject([
        { blockedBy: [], blocks: [blocked.id] },
        { blockedBy: [{ id: blocker.id, state: 'todo' }], blocks: [] },
      ]);
      finishTicket(blocker, 'done');
      expect((await tracker.listBacklog()).tickets).toMatchObject([{ blockedBy: [{ id: blocker.id, state: 'done' }] }]);
    });

    test('unrelate is idempotent, keeps other relations, and allows the relation to be recreated', async () => {
      const { openTracker, tracker, ticket: blocked, removeTicket } = await setUpTicket();
      const [kept, dropped] = [
        await tracker.create(createNewTicket(), 'kept'),
        await tracker.create(createNewTicket(), 'dropped'),
      ];
      const getBlockerIds = async () => (await tracker.get(blocked.id))?.blockedBy.map(({ id }) => id);
      for (const blocker of [dropped, kept]) await tracker.relate(blocker, blocked, 'a');
      await tracker.unrelate(blocked, kept);
      for (const instance of [tracker, openTracker()]) await instance.unrelate(dropped, blocked);
      expect(await getBlockerIds()).toEqual([kept.id]);
      expect((await tracker.get(dropped.id))?.blocks).toEqual([]);
      await tracker.relate(dropped, blocked, 'b');
      expect(await getBlockerIds()).toEqual([kept.id, dropped.id]);
      removeTicket(blocked);
      await tracker.unrelate(kept, blocked);
    });

    test('a deleted ticket is omitted, and moving it is refused', async () => {
      const { tracker, ticket, removeTicket } = await setUpTicket();
      removeTicket(ticket);
      expect(await tracker.get(ticket.id)).toBeNull();
      expect(await tracker.lookup([ticket])).toEqual([]);
      await expect(tracker.write(ticket, createMoveWrite('started'), 'k')).rejects.toMatchObject({
        errorKind: 'refused',
      });
    });

    test("listOwnerComments returns the user's comments and omits forman's", async () => {
      const { tracker, ticket, addUserComment } = await setUpTicket();
      addUserComment?.(ticket, '/forman use a bucket');
      await tracker.write(ticket, { kind: 'comment', body: '/forman loop\n\n/forman again' }, 'k');
      const expectedComments = addUserComment ? [{ ticket: ticket.key, body: '/forman use a bucket' }] : [];
      const comments = await tracker.listOwnerComments([ticket], PAST_TIMESTAMP);
      expect(comments).toMatchObject(expectedComments);
      expect(await tracker.listOwnerComments([ticket], comments[0]?.createdAt ?? PAST_TIMESTAMP)).toEqual([]);
    });
  });
}
