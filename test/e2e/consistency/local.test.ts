import { test } from '@jest/globals';
import { applyRandomActions } from './random-actions.js';
import { LOCAL_TRACKER } from './trackers.js';

/** Its first actions include an approval during a pause, feedback for a running session, and a skip. */
const SEED = 559;

test('after each random action, the CLI, the board, MCP and the local tracker agree', async () => {
  await applyRandomActions(LOCAL_TRACKER, SEED, 15);
}, 400_000);
