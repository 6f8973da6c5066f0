import { randomUUID } from 'node:crypto';
import { expect, jest, test } from '@jest/globals';
import { MockActivityEnvironment } from '@temporalio/testing';
import { DefaultLogger } from '@temporalio/worker';
import type { ActivityContext } from '../../../src/activities/runtime/activity-context.js';
import { createActivityWrapper } from '../../../src/activities/runtime/activity-wrapper.js';
import { SessionFailedError } from '../../../src/activities/runtime/failures.js';
import { REDACTION_POLICIES } from '../../../src/activities/runtime/result-redaction.js';
import type { Activities } from '../../../src/activities/types.js';
import { openKnownSecrets } from '../../../src/adapters/secrets/known-secrets.js';
import { ACTIVITY_TIMEOUT } from '../../../src/workflows/messages.js';
import { useActivities } from './use-activities.js';

const SECRET = 'discovered-secret-value';

async function useActivityWrapper() {
  const worker = await (await useActivities()).createWorker();
  openKnownSecrets(worker.workspace.root, worker.getConfig()).add(SECRET);
  return createActivityWrapper({ ...worker, warn: () => {} });
}

/** Every call has the same activity id, as the attempts of one Temporal activity do. */
function runAttempt(activity: (input: null) => Promise<unknown>, startToCloseTimeoutMs = 60_000): Promise<unknown> {
  return new MockActivityEnvironment(
    { activityType: 'pollPlan', startToCloseTimeoutMs },
    { logger: new DefaultLogger('ERROR') },
  ).run(activity, null);
}

test('redacts the result fields that can quote a service, and keeps identifiers', async () => {
  const wrapActivity = await useActivityWrapper();
  const getResultJson = async <Name extends keyof Activities>(name: Name, result: object) => {
    const activity = wrapActivity(
      async () => result as Awaited<ReturnType<Activities[Name]>>,
      REDACTION_POLICIES[name] as never,
    );
    const environment = new MockActivityEnvironment({ activityId: randomUUID(), startToCloseTimeoutMs: 60_000 });
    return JSON.stringify(await environment.run(activity, null));
  };
  const text = `Rejected ${SECRET}.`;
  const results: [keyof Activities, object][] = [
    ['prepareBranch', { kind: 'outage', reason: text }],
    ['publishBranch', { kind: 'published', unavailableReason: text, warnings: [text] }],
    ['inspectBranch', { kind: 'inspected', ticket: { description: text } }],
    ['sendTrackerWrites', { warnings: [text], failure: { reason: text } }],
    ['fileTickets', { warnings: [text], failure: { reason: text } }],
    ['pollPlan', { undeclaredField: text }],
  ];

  for (const [name, result] of results) {
    const json = await getResultJson(name, result);
    expect(json).toContain('Rejected');
    expect(json).not.toContain(SECRET);
  }
  expect(await getResultJson('prepareBranch', { branch: SECRET })).toContain(SECRET);
});

test('an error becomes a redacted, non-retryable failure without a stack trace', async () => {
  const wrapActivity = await useActivityWrapper();
  const activity = wrapActivity((): Promise<null> => Promise.reject(new Error(`Rejected ${SECRET}.`)), 'keep');

  const failure = await runAttempt(activity).catch((error: unknown) => error);

  expect(failure).toMatchObject({ nonRetryable: true, stack: '', message: expect.not.stringContaining(SECRET) });
});

test('a failed session is retryable, and the next attempt starts a new execution', async () => {
  const wrapActivity = await useActivityWrapper();
  const body = jest.fn(async () => 'done').mockRejectedValueOnce(new SessionFailedError('The build broke.'));
  const activity = wrapActivity(body, 'keep');

  await expect(runAttempt(activity)).rejects.toMatchObject({ type: 'SessionFailed', nonRetryable: false });
  expect(await runAttempt(activity)).toBe('done');
});

test('an execution that ignores its signal fails at the timeout, and is not adopted', async () => {
  const wrapActivity = await useActivityWrapper();
  const signals: AbortSignal[] = [];
  const activity = wrapActivity(
    async ({ signal }: ActivityContext) => (signals.push(signal) === 1 ? new Promise<string>(() => {}) : 'done'),
    'keep',
  );

  await expect(runAttempt(activity, 6000)).rejects.toMatchObject({
    type: ACTIVITY_TIMEOUT,
    nonRetryable: true,
    message: 'The step "pollPlan" did not finish within its timeout of 6s.',
  });
  expect(signals[0]?.aborted).toBe(true);
  expect(await runAttempt(activity)).toBe('done');
});
