import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { ACTIVITY_OPTIONS } from '../../src/workflows/activity-options.js';
import * as messages from '../../src/workflows/messages.js';
import { useTestEnvironment } from '../support/use-test-environment.js';

const resolvePath = (name: string) => fileURLToPath(new URL(name, import.meta.url));
const readRecording = (name: string) => JSON.parse(readFileSync(resolvePath(name), 'utf8'));
const recordingNames = readdirSync(resolvePath('.')).filter((name) => name.endsWith('.json'));
const snapshotNames = recordingNames.filter((name) => name.startsWith('snapshot-'));
const historyNames = recordingNames.filter((name) => !snapshotNames.includes(name));
const events = historyNames.flatMap((name) => readRecording(name).events);

/** Returns the attributes of every recorded event of one type. */
const listAttributes = (eventType: string) => events.flatMap((event) => event[`${eventType}EventAttributes`] ?? []);

// A replay has no sinks, and would log an error for each call to one.
Runtime.install({
  logger: new DefaultLogger('ERROR', () => {}),
  telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' } } },
});

test('every recorded history replays, and an altered one fails as nondeterministic', async () => {
  const altered = JSON.parse(
    JSON.stringify(readRecording('finished.json')).replace('{"name":"planTasks"}', '{"name":"reviewBranch"}'),
  );
  const replays = Worker.runReplayHistories({ workflowBundle: { codePath: resolvePath('../../dist/workflows.js') } }, [
    ...historyNames.map((name) => ({ workflowId: name, history: readRecording(name) })),
    { workflowId: 'altered', history: altered },
  ]);

  const errors: Record<string, string> = {};
  for await (const { workflowId, error } of replays) if (error) errors[workflowId] = error.message;
  expect(errors).toEqual({ altered: expect.stringMatching(/determinism/i) });
});

test('every activity, signal and Update has a recording', () => {
  const recorded = new Set([
    ...listAttributes('activityTaskScheduled').map(({ activityType }) => `activity ${activityType.name}`),
    ...listAttributes('workflowExecutionSignaled').map(({ signalName }) => `signal ${signalName}`),
    ...listAttributes('workflowExecutionUpdateAccepted').map(
      ({ acceptedRequest }) => `update ${acceptedRequest.input.name}`,
    ),
  ]);
  const definitions = Object.values(messages)
    .map(Object)
    .filter(({ type }) => type === 'signal' || type === 'update');
  const expected = [
    ...Object.keys(ACTIVITY_OPTIONS).map((name) => `activity ${name}`),
    ...definitions.map(({ type, name }) => `${type} ${name}`),
  ];
  expect(definitions.length).toBeGreaterThan(0);
  expect(expected.filter((name) => !recorded.has(name))).toEqual([]);
});

test('the recordings include each workflow type, a child workflow, a retried session and a continued execution', () => {
  const starts = listAttributes('workflowExecutionStarted');
  const retriedFailures = listAttributes('activityTaskStarted').map(
    ({ lastFailure }) => lastFailure?.applicationFailureInfo?.type,
  );
  expect(new Set(starts.map(({ workflowType }) => workflowType.name))).toEqual(
    new Set(['ticket', 'plan', 'filing', 'dispatcher']),
  );
  expect(listAttributes('childWorkflowExecutionStarted')).not.toEqual([]);
  expect(starts.some(({ parentWorkflowExecution }) => parentWorkflowExecution)).toBe(true);
  expect(retriedFailures).toContain('SessionFailed');
  expect(listAttributes('workflowExecutionContinuedAsNew')).not.toEqual([]);
  expect(starts.some(({ continuedExecutionRunId }) => continuedExecutionRunId)).toBe(true);
});

test.each(snapshotNames)('a halted run stored as %s is restored and reaches review', async (name) => {
  const testEnv = await useTestEnvironment({ tickets: [{}, {}] });
  const run = readRecording(name);
  run.base.commit = testEnv.git('rev-parse', 'HEAD');
  for (const ref of ['start', 'head']) testEnv.git('update-ref', `refs/forman/T-2/${run.key}/${ref}`, 'HEAD');
  await testEnv.expectExit(0, 'up');
  testEnv.write('.forman/T-2/snapshot.json', JSON.stringify(run));

  await testEnv.expectExit(0, 'resume', 'T-2');
  expect(testEnv.agent.getCalls().map(({ role }) => role)).toEqual(['build', 'review']);
  expect(testEnv.remoteGit('log', '--format=%s', `main..${run.branch}`)).toBe('T-2.01: a');
});
