import { defaultPayloadConverter } from '@temporalio/common';
import { RUN_VERSION, type Run } from '../../domain/run/state.js';
import { getBuiltFilePath } from '../build.js';
import type { TemporalClient } from '../connection.js';
import { createOtherKeyError } from '../encryption/keys.js';

/** Recovers a run's latest state by replaying its history. Used when its host has no worker to query. */
export async function replayRun({ client, codec, withTimeout }: TemporalClient, workflowId: string): Promise<Run> {
  const history = await withTimeout(30_000, () => client.workflow.getHandle(workflowId).fetchHistory());
  const payloads = history.events?.[0]?.workflowExecutionStartedEventAttributes?.input?.payloads ?? [];
  const [input] = await codec.decode(payloads, { type: 'workflow', namespace: client.options.namespace, workflowId });
  const start = input && defaultPayloadConverter.fromPayload<{ value?: Run } | undefined>(input);
  if (start?.value?.version !== RUN_VERSION) throw createOtherKeyError(workflowId);
  let latestState: Run = start.value;
  if (!history.events?.some((event) => event.workflowTaskCompletedEventAttributes)) return latestState;

  const { DefaultLogger, Runtime, Worker } = await import('../temporal-worker-sdk.js');
  try {
    Runtime.install({ logger: new DefaultLogger('ERROR', () => {}), shutdownSignals: [] });
  } catch {
    // The runtime is already installed, by a worker or an earlier replay.
  }
  const captureState = (_: unknown, run: Run): void => {
    latestState = run;
  };
  const sinks = { projection: { updateRun: { fn: captureState, callDuringReplay: true } } };
  await Worker.runReplayHistory(
    {
      workflowBundle: { codePath: getBuiltFilePath('workflows.js') },
      dataConverter: { payloadCodecs: [codec] },
      sinks,
    },
    history,
    workflowId,
  );
  return latestState;
}
