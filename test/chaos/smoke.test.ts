import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import { BOUNDARIES, createFaultSchedule, FAULT_KINDS } from './fault-schedule.js';

const MAIN_PATH = fileURLToPath(new URL('main.ts', import.meta.url));

test('as many consecutive schedules as there are fault kinds cover every kind at every boundary', () => {
  const runs = FAULT_KINDS.map((_, run) => createFaultSchedule(1, run));
  expect(new Set(runs.flatMap(({ boundaries }) => Object.entries(boundaries).map(String))).size).toBe(
    FAULT_KINDS.length * BOUNDARIES.length,
  );
});

// A child process, because the suite needs its own mount namespace.
test('no kind of fault changes the final state of a run (seed 1, run 0)', async () => {
  const { all } = await execa(process.execPath, ['--import', 'tsx', MAIN_PATH, '1', '--run', '0'], { all: true });
  expect(Number(/(\d+) faults, ok/.exec(all)?.[1])).toBeGreaterThanOrEqual(FAULT_KINDS.length);
}, 300_000);
