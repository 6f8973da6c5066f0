import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { hasFileOverlap, selectNextTasks, selectStartableTasks } from '../../../../src/domain/task/schedule.js';
import { createTask, type Task } from '../../../../src/domain/task/task.js';

const createTestTask = (id: string, overrides: Partial<Task> = {}): Task => ({
  ...createTask(id, 'build', { goal: id }),
  ...overrides,
});
const getIds = (tasks: Task[]) => tasks.map(({ id }) => id);

test.each([
  ['src/a.ts', './SRC\\a.ts', true],
  ['src', 'src/deep/a.ts', true],
  ['src/**/*.ts', 'src/a.css', true],
  ['src/a', 'src/ab', false],
  ['app/[id]/a.ts', 'app/b.ts', false],
])('%s and %s overlap: %s', (a, b, expected) => {
  expect([hasFileOverlap([a], [b]), hasFileOverlap([b], [a])]).toEqual([expected, expected]);
});

test('any plan completes in any order without file overlap, unmet dependencies or idle capacity', () => {
  const files = fc.subarray(['a', 'a/b', 'c', 'd'], { maxLength: 2 });
  const plans = fc.array(fc.record({ dependencies: fc.array(fc.nat(9), { maxLength: 2 }), files }), { maxLength: 10 });
  const property = fc.property(plans, fc.integer({ min: 1, max: 4 }), fc.nat(), (plan, concurrency, randomIndex) => {
    const tasks = plan.map(({ dependencies, files }, index) =>
      createTestTask(String(index), {
        files,
        dependsOn: dependencies.filter((dependency) => dependency < index).map(String),
      }),
    );
    const isReady = ({ dependsOn }: Task) => dependsOn.every((id) => tasks[+id].status === 'done');
    for (const _ of tasks) {
      for (const task of selectStartableTasks(tasks, concurrency)) task.status = 'in_progress';
      const running = tasks.filter(({ status }) => status === 'in_progress');
      const canRun = (candidate: Task) =>
        isReady(candidate) &&
        !running.some((other) => other !== candidate && hasFileOverlap(other.files, candidate.files));
      expect(running.length).toBeLessThanOrEqual(concurrency);
      expect(running.every(canRun)).toBe(true);
      expect(running.length < concurrency && tasks.some((task) => task.status === 'pending' && canRun(task))).toBe(
        false,
      );
      running[randomIndex % running.length].status = 'done';
    }
    expect(tasks.every(({ status }) => status === 'done')).toBe(true);
  });
  fc.assert(property, { seed: 2, numRuns: 200 });
});

test('the longest chain starts first', () => {
  expect(
    getIds(
      selectStartableTasks([createTestTask('a'), createTestTask('b'), createTestTask('c', { dependsOn: ['b'] })], 1),
    ),
  ).toEqual(['b']);
});

test('resolve and fix tasks run exclusively: resolve before build tasks, fix after them', () => {
  const [fix, merge] = [createTestTask('fix', { role: 'fix' }), createTestTask('merge', { role: 'resolve' })];
  expect(getIds(selectNextTasks([createTestTask('a'), fix, merge], 4))).toEqual(['merge']);
  expect(
    getIds(selectNextTasks([createTestTask('a', { status: 'in_progress' }), createTestTask('b'), merge], 4)),
  ).toEqual([]);
  expect(getIds(selectNextTasks([fix, createTestTask('a')], 4))).toEqual(['a']);
  expect(getIds(selectNextTasks([fix, createTestTask('a', { status: 'done' })], 4))).toEqual(['fix']);
});
