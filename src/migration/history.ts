import { setTimeout as sleep } from 'node:timers/promises';
import type { WorkflowExecutionDescription, WorkflowHandle } from '@temporalio/client';
import { defaultPayloadConverter, type Payload } from '@temporalio/common';
import type { TemporalClient } from '../engine/connection.js';
import { isEncrypted } from '../engine/encryption/codec.js';
import { ignoreWorkflowNotFound } from '../engine/workflows/lookup.js';

export type History = Awaited<ReturnType<WorkflowHandle['fetchHistory']>>;
type HistoryEvent = NonNullable<History['events']>[number];

const REQUEST_TIMEOUT_MS = 30_000;
/** Far above the workflow task timeout, to allow for a server that has just started. */
const LOST_TASK_TIMEOUT_MS = 30_000;
const GRPC_NOT_FOUND = 5;
const POLL_MS = 100;
// Values of Temporal's PendingWorkflowTaskState and EventType.
const TASK_STATE_STARTED = 2;
const EVENT_TASK_SCHEDULED = 5;
const EVENT_TASK_STARTED = 6;

export interface WorkflowStart {
  isEncrypted: boolean;
  input: { version?: unknown; key?: unknown };
}

/** Returns an empty object if `payload` is not a JSON object. */
function parseJsonPayload(payload: Payload | undefined): Record<string, unknown> {
  try {
    return Object(payload && defaultPayloadConverter.fromPayload(payload));
  } catch {
    return {};
  }
}

/** Describes the start of the execution `runId`, or of the latest. Returns null if there is none. */
export async function fetchWorkflowStart(
  { client, codec, withTimeout }: TemporalClient,
  workflowId: string,
  runId?: string,
): Promise<WorkflowStart | null> {
  const { namespace } = client.options;
  const request = { namespace, execution: { workflowId, runId }, maximumPageSize: 1 };
  const response = await withTimeout(REQUEST_TIMEOUT_MS, () =>
    client.workflowService.getWorkflowExecutionHistory(request),
  ).catch((error: unknown) => {
    if (Object(error).code !== GRPC_NOT_FOUND) throw error;
  });
  const start = response?.history?.events?.[0]?.workflowExecutionStartedEventAttributes;
  if (!start) return null;
  const [payload] = start.input?.payloads ?? [];
  if (!payload || !isEncrypted(payload)) return { isEncrypted: false, input: parseJsonPayload(payload) };
  const [decrypted] = await codec.decode([payload], { type: 'workflow', namespace, workflowId });
  return { isEncrypted: true, input: Object(parseJsonPayload(decrypted).value) };
}

export function fetchHistory(
  { client, withTimeout }: TemporalClient,
  workflowId: string,
  runId?: string,
): Promise<History> {
  return withTimeout(REQUEST_TIMEOUT_MS, () => client.workflow.getHandle(workflowId, runId).fetchHistory());
}

/**
 * Describes the latest execution, or returns null if there is none. It first waits for the timeout of a workflow task
 * that a dead worker had started, because until then the server keeps new events out of the history.
 */
export async function waitForCompleteHistory(
  { client, withTimeout }: TemporalClient,
  workflowId: string,
): Promise<WorkflowExecutionDescription | null> {
  for (const deadline = Date.now() + LOST_TASK_TIMEOUT_MS; ; await sleep(POLL_MS)) {
    const execution = await withTimeout(REQUEST_TIMEOUT_MS, () =>
      client.workflow.getHandle(workflowId).describe(),
    ).catch(ignoreWorkflowNotFound);
    if (execution?.raw.pendingWorkflowTask?.state !== TASK_STATE_STARTED || Date.now() > deadline) return execution;
  }
}

const isWorkflowTaskEvent = (event: HistoryEvent): boolean =>
  Boolean(
    event.workflowTaskScheduledEventAttributes ||
      event.workflowTaskStartedEventAttributes ||
      event.workflowTaskCompletedEventAttributes ||
      event.workflowTaskFailedEventAttributes ||
      event.workflowTaskTimedOutEventAttributes,
  );

/**
 * Appends the start of the workflow task that is due, if one is. A replay then also applies the signals, cancel
 * request, timers and activity results that no worker has processed. The commands of that task are never executed.
 */
export function appendPendingWorkflowTask(history: History): History {
  const events = [...(history.events ?? [])];
  const lastTaskEvent = events.findLast(isWorkflowTaskEvent);
  if (lastTaskEvent?.workflowTaskCompletedEventAttributes || lastTaskEvent?.workflowTaskStartedEventAttributes)
    return history;
  const appendEvent = (attributes: HistoryEvent): HistoryEvent => {
    const previous = events.at(-1);
    const event = { ...attributes, eventId: previous?.eventId?.add(1), eventTime: previous?.eventTime };
    events.push(event);
    return event;
  };
  const scheduled = lastTaskEvent?.workflowTaskScheduledEventAttributes
    ? lastTaskEvent
    : appendEvent({ eventType: EVENT_TASK_SCHEDULED, workflowTaskScheduledEventAttributes: { attempt: 1 } });
  appendEvent({
    eventType: EVENT_TASK_STARTED,
    workflowTaskStartedEventAttributes: { scheduledEventId: scheduled.eventId },
  });
  return { events };
}
