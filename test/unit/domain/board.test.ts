import { expect, test } from '@jest/globals';
import { COLUMNS, createRunCard } from '../../../src/domain/board/card.js';
import { resolveCardDrop } from '../../../src/domain/board/card-actions.js';
import { buildTimeline } from '../../../src/domain/board/timeline.js';
import type { Run } from '../../../src/domain/run/state.js';
import { createTask, type Task } from '../../../src/domain/task/task.js';
import { createInitialRun } from '../../support/initial-run.js';
import { createPassingRun } from './review-report/fixtures.js';
import { RunDriver } from './run/run-driver.js';

const toTimestamp = (second: number) => new Date(second * 1000).toISOString();
const building = { kind: 'building' } as const;
const awaitingReview = { kind: 'awaitingReview' } as const;
const outcome = { status: 'done', reason: '', merged: true } as const;
const blocker = { kind: 'tasks', status: 'blocked', reason: 'No Redis.', since: toTimestamp(5) } as const;
const createTestRun = (overrides: Partial<Run>) => ({
  ...createInitialRun('T-1'),
  pulledAt: toTimestamp(0),
  ...overrides,
});

function listAllowedDrops(overrides: Partial<Run>) {
  const card = createRunCard(createTestRun(overrides));
  return COLUMNS.filter((to) => to !== card.column).flatMap((to) => {
    const move = resolveCardDrop(card, to);
    return 'action' in move ? `${to}: ${move.action}` : [];
  });
}

test('only a card in review can be dropped on done, and a done card cannot be moved', () => {
  expect(listAllowedDrops({ phase: building })).toEqual(['blocked: pause']);
  expect(listAllowedDrops({ phase: awaitingReview })).toEqual(['blocked: pause', 'done: approve']);
  expect(listAllowedDrops({ lifecycle: { kind: 'closed', outcome } })).toEqual([]);
});

test('a milestone says that it waits for its tickets, in place of its last log line', () => {
  expect(createRunCard(createTestRun({ phase: { kind: 'awaitingTickets' } })).activity).toBe('Waiting for its tickets');
  expect(createRunCard(createTestRun({ phase: building })).activity).toBeNull();
});

test('a halted run is in the blocked column with its reason, and a drop on any working column resumes it', () => {
  expect(createRunCard(createTestRun({ phase: awaitingReview, blocker }))).toMatchObject({
    column: 'blocked',
    waitsFor: 'No Redis.',
  });
  const { decisions } = new RunDriver().startStep('plan').endStep('No Redis.').run;
  expect(listAllowedDrops({ phase: building, blocker, decisions })).toEqual(
    ['queued', 'planning', 'running', 'verifying'].map((to) => `${to}: resume`),
  );
});

test('a card in review is flagged with its verdict, unless it is paused', () => {
  const createCard = (overrides: Partial<Run>) =>
    createRunCard(createPassingRun({ phase: awaitingReview, ...overrides }));
  expect(createCard({})).toMatchObject({ column: 'review', flag: 'ready', waitsFor: null });
  expect(createCard({ reviews: [] })).toMatchObject({
    column: 'review',
    flag: 'needs_attention',
    waitsFor: 'No review ran.',
  });
  expect(createCard({ isDraft: true }).flag).toBe('draft');
  expect(createCard({ isDraft: true, pause: { kind: 'paused', since: toTimestamp(5) } })).toMatchObject({
    column: 'blocked',
    flag: 'paused',
  });
});

test('the card of a closing run allows no drop', () => {
  expect(listAllowedDrops({ phase: building, lifecycle: { kind: 'closing', outcome } })).toEqual([]);
});

test('the critical path follows the last-finishing dependency of each task and includes fix tasks', () => {
  const createFinishedTask = (
    id: string,
    from: number,
    to: number,
    dependsOn: string[] = [],
    role: Task['role'] = 'build',
  ): Task => ({
    ...createTask(id, role, { goal: id }),
    ...{ dependsOn, status: 'done', startedAt: toTimestamp(from), finishedAt: toTimestamp(to) },
  });
  const tasks = [
    createFinishedTask('a', 1, 2),
    createFinishedTask('b', 1, 5),
    createFinishedTask('aside', 1, 6),
    createFinishedTask('c', 5, 7, ['a', 'b']),
    createFinishedTask('fix', 8, 9, [], 'fix'),
  ];
  const critical = buildTimeline(createTestRun({ phase: awaitingReview, readyAt: toTimestamp(10), tasks })).filter(
    (span) => span.critical,
  );
  expect(critical.map(({ id }) => id)).toEqual(['b', 'c', 'fix']);
});
