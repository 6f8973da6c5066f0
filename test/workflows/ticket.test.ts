import { describe, expect, test } from '@jest/globals';
import { Context } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import type { RunCommand } from '../../src/domain/run/commands.js';
import { toRunView } from '../../src/domain/run/view.js';
import type { TemporalClient } from '../../src/engine/connection.js';
import { findRunExecution } from '../../src/engine/workflows/lookup.js';
import { fetchOutcome } from '../../src/engine/workflows/run-outcome.js';
import { ACTIVITY_TIMEOUT, externalEventsSignal, runQuery } from '../../src/workflows/messages.js';
import { getRunStartOptions } from '../../src/workflows/start-options.js';
import { createBlockedResult, createSessionReport, PULL_REQUEST, QUESTION_RESULT } from '../support/step-results.js';
import { waitUntil } from '../support/wait.js';
import { HOST, useWorkflowFixture } from './workflow-environment.js';

const HOUR_MS = 3_600_000;

/** An activity script that heartbeats until Temporal cancels it. */
async function runUntilCancelled(): Promise<never> {
  const context = Context.current();
  for (;;) {
    context.heartbeat();
    await context.sleep(20);
  }
}

function createLimitedReport(resetAt: Date) {
  return createSessionReport<never>({ kind: 'limited', agent: 'test', until: resetAt.toISOString() });
}

test('a ticket runs each step in order, waits for review, and ends when its pull request is merged', async () => {
  const fixture = useWorkflowFixture();
  const { handle } = await fixture.startTicket();
  expect((await fixture.waitForStatus('in_review')).pr_url).toBe(PULL_REQUEST.url);

  await handle.signal(externalEventsSignal, { key: 'another-run', events: [{ kind: 'closed', number: 1 }] });
  await handle.signal(externalEventsSignal, { key: fixture.getRun().key, events: [{ kind: 'merged', into: 'main' }] });

  expect(await handle.result()).toEqual({ status: 'done', reason: 'It was merged.', merged: true });
  expect(fixture.calls.map(({ name }) => name).filter((name) => name !== 'sendTrackerWrites')).toEqual([
    'prepareBranch',
    'planTasks',
    'runTask',
    'inspectBranch',
    'reviewBranch',
    'publishBranch',
    'cleanUpRun',
  ]);
  expect(fixture.getCalls('sendTrackerWrites').flatMap(({ input }) => input.writes)).toMatchObject(
    [{ event: 'started' }, { kind: 'link' }, { kind: 'comment' }, { event: 'review' }, { event: 'shipped' }].map(
      (write) => ({ write }),
    ),
  );
});

describe('commands', () => {
  test('an invalid Update is rejected with its reason, and an invalid answer signal adds a note', async () => {
    const fixture = useWorkflowFixture();
    const { handle, sendCommand } = await fixture.startTicket();
    await fixture.waitForStatus('in_review');

    await expect(sendCommand({ kind: 'answer', decision: 'T-1:9', text: 'yes' })).rejects.toMatchObject({
      cause: { type: 'unknown_decision', message: expect.stringContaining('T-1:9 names no open decision') },
    });
    await expect(sendCommand({ kind: 'restart' } as unknown as RunCommand)).rejects.toMatchObject({
      cause: { type: 'bad_input', message: expect.stringContaining('"kind" must be') },
    });
    expect(await handle.query(runQuery)).toMatchObject({ notes: [], counters: { commands: 0 } });

    await handle.signal('answer', { text: '2' });
    expect(await fixture.waitForView(({ notes }) => notes.length)).toMatchObject({
      status: 'in_review',
      notes: [expect.stringMatching(/answer command was rejected.*no option 2/)],
    });
  });

  test('every documented signal is accepted without a payload', async () => {
    const fixture = useWorkflowFixture();
    const { handle } = await fixture.startTicket();
    await fixture.waitForStatus('in_review');

    for (const name of ['answer', 'feedback', 'pause']) await handle.signal(name);
    expect((await fixture.waitForView(({ halt }) => halt?.paused)).notes).toEqual([
      expect.stringMatching(/answer command was rejected.*empty/),
      expect.stringMatching(/feedback command was rejected.*empty/),
    ]);
    await handle.signal('resume');
    await fixture.waitForStatus('in_review');
    await handle.signal('approve');
    expect(await handle.result()).toMatchObject({ status: 'done', merged: false });
  });

  test('a pause cancels the running session, and a resume continues the same session', async () => {
    const fixture = useWorkflowFixture();
    fixture.setScriptOnce('runTask', runUntilCancelled);
    const { sendCommand } = await fixture.startTicket();
    await waitUntil(() => fixture.getCalls('runTask').length);

    await sendCommand({ kind: 'pause' });
    const pausedView = await fixture.waitForView(({ halt, stopping }) => halt?.paused && !stopping);
    expect(pausedView.subtasks).toMatchObject([{ status: 'pending', attempts: 0 }]);
    await sendCommand({ kind: 'resume' });

    await fixture.waitForStatus('in_review');
    const expectedCall = { input: { session: '2-T-1.01', attempt: 1 } };
    expect(fixture.getCalls('runTask')).toMatchObject([expectedCall, expectedCall]);
  });

  test('cancelling the workflow stops the session, cleans up and sends the last tracker write', async () => {
    const fixture = useWorkflowFixture();
    fixture.setScript('runTask', runUntilCancelled);
    const { handle } = await fixture.startTicket({ notes: 'summary' });
    await waitUntil(() => fixture.getCalls('runTask').length);

    await handle.cancel();

    expect(await handle.result()).toMatchObject({ status: 'cancelled' });
    expect(fixture.getCalls('cleanUpRun')).toMatchObject([{ input: { merged: false } }]);
    expect(fixture.getCalls('sendTrackerWrites').at(-1)?.input.writes.slice(-2)).toMatchObject([
      { write: { kind: 'comment', body: 'forman: The run has ended. You cancelled it.' } },
      { write: { kind: 'move', event: 'released' } },
    ]);
  });
});

describe('timers', () => {
  test('a usage limit waits until its reset time or a resume, and uses no attempt', async () => {
    const fixture = useWorkflowFixture();
    fixture.setScriptOnce('planTasks', () => createLimitedReport(new Date(Date.now() + 100)));
    const resetAt = new Date(Date.now() + HOUR_MS);
    fixture.setScriptOnce('runTask', () => createLimitedReport(resetAt));
    const { sendCommand } = await fixture.startTicket({ notes: 'summary' });

    const { waiting } = await fixture.waitForView((view) => view.phase === 'build' && view.waiting.length);
    expect(waiting).toMatchObject([{ on: 'usage limit', until: resetAt.toISOString() }]);
    await sendCommand({ kind: 'resume' });

    await fixture.waitForView((view) => view.status === 'in_review' && view.unsent_writes === 0);
    const sessionCalls = [...fixture.getCalls('planTasks'), ...fixture.getCalls('runTask')];
    expect(sessionCalls.map(({ input }) => input.attempt)).toEqual([1, 1, 1, 1]);
    expect(JSON.stringify(fixture.getCalls('sendTrackerWrites')).match(/usage limit/g)).toHaveLength(2);
  });

  test('a long model outage continues as new, and keeps the session and its attempt', async () => {
    const fixture = useWorkflowFixture();
    const now = new Date().toISOString();
    // Temporal suggests a continue-as-new at 4 MB of history, which 11 of these reasons exceed.
    const outage = { kind: 'outage', reason: 'x'.repeat(400_000), since: now, until: now } as const;
    for (let round = 0; round < 11; round++) fixture.setScriptOnce('runTask', () => createSessionReport<never>(outage));
    const executionIds = new Set<string | undefined>();
    fixture.setScriptOnce('runTask', () => {
      executionIds.add(Context.current().info.workflowExecution?.runId);
      return createSessionReport<never>({ ...outage, reason: 'HTTP 500' });
    });
    const { handle } = await fixture.startTicket();

    await fixture.waitForStatus('in_review');
    expect(executionIds).not.toContain(handle.firstExecutionRunId);
    expect(new Set(fixture.getCalls('runTask').map(({ input }) => `${input.session} ${input.attempt}`)).size).toBe(1);
  });

  test("an outage is retried after a backoff, and not before the service's retry time unless resumed", async () => {
    const fixture = useWorkflowFixture();
    const retryAt = Date.now() + HOUR_MS;
    fixture.setScriptOnce('prepareBranch', () => ({ kind: 'outage', reason: 'No route.', retryAt: null }));
    fixture.setScriptOnce('prepareBranch', () => ({ kind: 'outage', reason: 'Rate limited.', retryAt }));
    const { sendCommand, getTimerDurationsMs } = await fixture.startTicket();

    expect(await fixture.waitForView(({ waiting }) => waiting[0]?.reason === 'Rate limited.')).toMatchObject({
      halt: null,
      waiting: [{ on: 'remote', until: new Date(retryAt).toISOString() }],
    });
    expect((await getTimerDurationsMs())[0]).toBe(500);

    await sendCommand({ kind: 'resume' });
    expect((await fixture.waitForStatus('in_review')).waiting).toEqual([]);
  });

  test('an activity timeout is retried as an outage, and any other activity error fails the run', async () => {
    const fixture = useWorkflowFixture();
    fixture.setScriptOnce('prepareBranch', () =>
      Promise.reject(ApplicationFailure.nonRetryable('The fetch timed out.', ACTIVITY_TIMEOUT)),
    );
    fixture.setScriptOnce('prepareBranch', () => Promise.reject(ApplicationFailure.nonRetryable('The disk is full.')));
    await fixture.startTicket();

    expect((await fixture.waitForStatus('failed')).halt?.reason).toBe('The disk is full.');
    expect(fixture.states.find(({ wait }) => wait)?.wait).toMatchObject({
      on: 'remote',
      reason: 'The fetch timed out.',
    });
  });

  test('a question is answered with its recommendation at the deadline', async () => {
    const fixture = useWorkflowFixture();
    fixture.setScriptOnce('runTask', () => createSessionReport(QUESTION_RESULT));
    await fixture.startTicket({ questionSeconds: 0.1 });

    await fixture.waitForStatus('in_review');
    expect(fixture.getCalls('runTask')[1].input.task.guidance).toEqual([
      expect.stringContaining('The answer: Postgres'),
    ]);
    expect(fixture.getCalls('publishBranch')[0].input.answers).toEqual([
      { question: 'Which store?', answer: 'Postgres', byDeadline: true },
    ]);
  });
});

test('tracker writes are retried with backoff, do not block the run, and are sent once each in order', async () => {
  const fixture = useWorkflowFixture();
  const failure = { errorKind: 'outage', reason: 'The tracker is down.', retryAt: null } as const;
  fixture.setScript('sendTrackerWrites', () => ({ settledCount: 0, warnings: [], failure }));
  const { sendCommand, getTimerDurationsMs } = await fixture.startTicket();

  const view = await fixture.waitForView(
    ({ status, tracker_unreachable }) => status === 'in_review' && tracker_unreachable,
  );
  expect(view).toMatchObject({ unsent_writes: 4, waiting: [{ on: 'tracker', reason: failure.reason }] });
  expect(await getTimerDurationsMs()).toEqual(expect.arrayContaining([200, 400]));

  const sentKeys: string[] = [];
  fixture.setScript('sendTrackerWrites', ({ writes }) => {
    sentKeys.push(writes[0].once);
    return { settledCount: 1, warnings: [], failure: null };
  });
  await sendCommand({ kind: 'resume' });
  expect((await fixture.waitForView(({ unsent_writes }) => unsent_writes === 0)).waiting).toEqual([]);
  expect(sentKeys).toEqual(['key.1', 'key.2', 'key.3', 'key.4']);
});

test('an idle run continues as new, keeps its state, and still handles commands', async () => {
  const fixture = useWorkflowFixture();
  fixture.setScriptOnce('runTask', () => createSessionReport(createBlockedResult('No key.'), 1));
  const { handle, sendCommand } = await fixture.startTicket({ snapshotAfterSeconds: 0.1 });
  const waitForContinueAsNew = () =>
    waitUntil(async () => {
      const { events } = await handle.fetchHistory();
      const previousRunId = events?.[0].workflowExecutionStartedEventAttributes?.continuedExecutionRunId;
      const scheduledActivities = events?.map(
        (event) => event.activityTaskScheduledEventAttributes?.activityType?.name,
      );
      // Tracker writes that were pending at the snapshot are sent by the new execution.
      return previousRunId && scheduledActivities?.every((name) => !name || name === 'sendTrackerWrites');
    });

  await waitForContinueAsNew();
  expect(toRunView(await handle.query(runQuery))).toMatchObject({
    status: 'blocked',
    cost_usd: 1,
    decisions: [{ id: 'T-1:1' }],
  });
  await sendCommand({ kind: 'resume' });
  await fixture.waitForStatus('in_review');
  await waitForContinueAsNew();
  await sendCommand({ kind: 'feedback', text: 'Add more.' });
  await fixture.waitForView(({ status, fixes }) => status === 'in_review' && fixes.length === 1);
  await waitForContinueAsNew();
  await sendCommand({ kind: 'cancel' });

  expect(await handle.result()).toMatchObject({ status: 'cancelled' });
  expect(
    fixture.calls.map(({ name }) => name).filter((name) => ['planTasks', 'runTask', 'reviewBranch'].includes(name)),
  ).toEqual(['planTasks', 'runTask', 'runTask', 'reviewBranch', 'runTask', 'reviewBranch']);
});

test('signals that arrive before the first workflow task are applied in order of arrival', async () => {
  const fixture = useWorkflowFixture();
  const options = { ...getRunStartOptions(fixture.createRun('T-1')), startDelay: 500 };
  const handle = await fixture.client.workflow.start('ticket', options);
  await handle.signal('pause');
  await handle.signal('resume');
  await waitUntil(() => fixture.getRun()?.counters.commands === 2);
  expect(fixture.getRun().pause).toEqual({ kind: 'none' });
});

test('other hosts read the status and the outcome of a run on a server without search attributes', async () => {
  const fixture = useWorkflowFixture();
  const temporal: TemporalClient = {
    client: fixture.client,
    codec: { encode: async (payloads) => payloads, decode: async (payloads) => payloads },
    withTimeout: (_, action) => action(),
  };
  const findRun = () => findRunExecution(temporal, HOST.repo, 'T-1');
  const endings = [
    [
      { kind: 'closed', number: 1 },
      { status: 'cancelled', merged: false },
    ],
    [
      { kind: 'merged', into: 'parent' },
      { status: 'done', merged: false },
    ],
    [
      { kind: 'merged', into: 'main' },
      { status: 'done', merged: true },
    ],
  ] as const;
  for (const [event, outcome] of endings) {
    const { handle } = await fixture.startTicket({ searchable: false });
    await waitUntil(async () => (await findRun())?.status === 'in_review');
    await handle.signal(externalEventsSignal, { key: fixture.getRun().key, events: [event] });
    await handle.result();
    expect(await findRun()).toMatchObject({ ...outcome, isOpen: false, isTerminated: false });
    // A workflow of an earlier release has only its result.
    expect(await fetchOutcome(temporal, await handle.describe())).toEqual(
      outcome.merged ? { status: 'done' } : outcome,
    );
  }
});
