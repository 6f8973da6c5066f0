import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { writeDispatcherState } from '../../../src/adapters/storage/runs.js';
import { EMPTY_BACKLOG } from '../../../src/client/board/backlog-cache.js';
import { buildWorkspaceSummary } from '../../../src/client/board/summary.js';
import { openContext } from '../../../src/client/context.js';
import { getStatusWithSpending } from '../../../src/client/runs/status.js';
import { createDispatcherState, type PauseCause } from '../../../src/domain/dispatch/state.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

async function openTestContext() {
  const testEnv = await useTestEnvironment({ tickets: [], remote: false, settings: { budget: { dayUsd: 7 } } });
  const context = await openContext(testEnv.root, { env: testEnv.env, tracker: undefined, reportProgress: () => {} });
  mkdirSync(context.workspace.dir, { recursive: true });
  return { testEnv, context };
}

test('below the cap, a recorded pause is dropped by its cause and never by its text', async () => {
  const { context } = await openTestContext();
  const reason = '$9.00 was spent today, and budget.dayUsd is $5.00.';
  const readPauseReason = (cause: PauseCause | undefined) => {
    const dispatcher = createDispatcherState('key', { tracker: 'stub', any: false, stack: false });
    writeDispatcherState(context.workspace, {
      ...dispatcher,
      pause: { since: new Date().toISOString(), reason, cause },
    });
    return buildWorkspaceSummary(context, EMPTY_BACKLOG, []).pauseReason;
  };
  expect((['day_cap', 'tracker', undefined] as const).map(readPauseReason)).toEqual([null, reason, reason]);
});

test('status shows an edit of the settings that it has cached', async () => {
  const { testEnv, context } = await openTestContext();
  const readCap = async () => (await getStatusWithSpending(context)).spending?.cap_usd;
  await waitUntil(
    async () => (await readCap()) === 7 && existsSync(join(context.workspace.dir, 'status-settings.json')),
  );
  expect(await readCap()).toBe(7);
  testEnv.configure({ budget: { dayUsd: 8 } });
  expect(await readCap()).toBe(8);
  testEnv.configure({ budget: { dayUsd: 'invalid' } });
  expect(await readCap()).toBeUndefined();
});
