import { test } from '@jest/globals';
import { applyRandomActions } from './random-actions.js';
import { LINEAR_TRACKER, LOCAL_TRACKER } from './trackers.js';

const SEED = Number(process.env.FORMAN_TEST_SEED ?? 2);

test.each([LOCAL_TRACKER, LINEAR_TRACKER])(
  'after each of many random actions, the CLI, the board, MCP and the $kind tracker agree',
  async (tracker) => {
    await applyRandomActions(tracker, SEED, 70);
  },
  900_000,
);
