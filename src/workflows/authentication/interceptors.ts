import {
  type ActivateInput,
  ApplicationFailure,
  type ConcludeActivationInput,
  log,
  type WorkflowInterceptorsFactory,
  workflowInfo,
} from '@temporalio/workflow';
import { UNAUTHENTICATED_SIGNALS } from '../messages.js';
import { authentication } from '../sinks.js';
import { type Envelope, FINISHED_RUN_INPUT, NOT_AUTHENTICATED, PURPOSES, type ReplayWindow } from './envelope.js';
import {
  getPayloadStatus,
  NOT_AUTHENTICATED_FAILURE,
  readEnvelope,
  sanitizeFailure,
  unwrapEnvelope,
  wrapPayload,
} from './payloads.js';
import { createReplayWindow, isReplayed, recordMessage } from './replay-window.js';

// Checks and removes the envelope of everything that enters a workflow, and adds one to everything that leaves it. This
// works on whole activations, because the SDK fails the workflow task on some messages before any handler is called.

type Job = NonNullable<ActivateInput['activation']['jobs']>[number];
type Command = ConcludeActivationInput['commands'][number];

interface Execution {
  start: Envelope;
  replayWindow: ReplayWindow;
  sentCount: number;
  /** By sequence number. */
  pendingActivities: Map<number, { activityId: string; name: string }>;
  /** By update id. A rejected update is not in the history, so it must not change `replayWindow`. */
  pendingUpdates: Map<string, Envelope>;
}

function logDropped(kind: string, name: string): void {
  const { workflowId } = workflowInfo();
  const quotedName = JSON.stringify(name.slice(0, 64));
  log.warn(`Dropped the ${kind} ${quotedName} for ${workflowId}: it lacks the engine key, or was already delivered.`);
}

/** Returns null if the workflow's input is not authentic. */
function acceptStart(job: NonNullable<Job['initializeWorkflow']>): Execution | null {
  const { workflowType, continuedFromExecutionRunId: previousRunId, parent } = workflowInfo();
  const internalPurpose = previousRunId
    ? PURPOSES.continueAsNew(previousRunId)
    : parent && PURPOSES.startChild(workflowType, parent.runId);
  const start = readEnvelope(job.arguments?.[0], internalPurpose ?? PURPOSES.start(workflowType));
  job.arguments = start ? [unwrapEnvelope(start)] : [];
  if (!start) return null;
  if (!internalPurpose) authentication.claimStart(start.id, start.taskQueue ?? '');
  const replayWindow = createReplayWindow(start);
  return { start, replayWindow, sentCount: 0, pendingActivities: new Map(), pendingUpdates: new Map() };
}

function acceptSignal(execution: Execution, signal: NonNullable<Job['signalWorkflow']>): boolean {
  const name = signal.signalName ?? '';
  const input = signal.input ?? [];
  if (UNAUTHENTICATED_SIGNALS.includes(name) && input.every((payload) => getPayloadStatus(payload) === 'empty'))
    return true;
  const message = readEnvelope(input[0], PURPOSES.signal(name));
  if (!message || isReplayed(execution.replayWindow, message)) {
    logDropped('signal', name);
    return false;
  }
  execution.replayWindow = recordMessage(execution.replayWindow, message);
  signal.input = [unwrapEnvelope(message)];
  return true;
}

function checkUpdate(execution: Execution | null, update: NonNullable<Job['doUpdate']>): void {
  const [name, updateId] = [update.name ?? '', update.id ?? ''];
  const message = readEnvelope(update.input?.[0], PURPOSES.update(name, updateId));
  if (execution && message && !isReplayed(execution.replayWindow, message)) {
    execution.pendingUpdates.set(updateId, message);
    update.input = [unwrapEnvelope(message)];
    return;
  }
  logDropped('update', name);
  // Every update needs a response. The SDK rejects one that has no handler.
  update.name = 'an update that was not authenticated with the engine key';
}

/** A retry after a forged result keeps its `activityId`, so that it accepts the result of the adopted execution. */
const getActivityInputId = ({ start }: Execution, activityId: string): string => `${start.id} ${activityId}`;

function checkActivityResolution(execution: Execution, resolution: NonNullable<Job['resolveActivity']>): void {
  const { activityId = '', name = '' } = execution.pendingActivities.get(resolution.seq ?? 0) ?? {};
  execution.pendingActivities.delete(resolution.seq ?? 0);
  const { completed, failed, cancelled } = resolution.result ?? {};
  const result = readEnvelope(completed?.result, PURPOSES.activityResult(getActivityInputId(execution, activityId)));
  if (result) {
    resolution.result = { completed: { result: unwrapEnvelope(result) } };
    return;
  }
  const { failure } = failed ?? cancelled ?? {};
  const reportedCause = failure?.activityFailureInfo ? failure.cause : failure;
  const cause = reportedCause ? sanitizeFailure(reportedCause) : NOT_AUTHENTICATED_FAILURE;
  if (cause === NOT_AUTHENTICATED_FAILURE) logDropped('result of the activity', name);
  const activityFailureInfo = { ...failure?.activityFailureInfo, activityId, activityType: { name } };
  resolution.result = { failed: { failure: { message: 'Activity task failed', activityFailureInfo, cause } } };
}

/** Replaces the payloads of `job` with their checked values. Returns false if the job must be dropped. */
function acceptJob(execution: Execution | null, { signalWorkflow, doUpdate, resolveActivity }: Job): boolean {
  if (signalWorkflow) return execution !== null && acceptSignal(execution, signalWorkflow);
  if (doUpdate) checkUpdate(execution, doUpdate);
  if (resolveActivity && execution) checkActivityResolution(execution, resolveActivity);
  return true;
}

function wrapCommand(execution: Execution, command: Command): void {
  const { runId } = workflowInfo();
  const createId = (): string => `${runId}.${++execution.sentCount}`;
  const { scheduleActivity: activity, signalExternalWorkflowExecution: signal } = command;
  const { startChildWorkflowExecution: child, continueAsNewWorkflowExecution: continuation } = command;
  if (activity) {
    const [activityId, name] = [activity.activityId ?? '', activity.activityType ?? ''];
    execution.pendingActivities.set(activity.seq ?? 0, { activityId, name });
    const fields = { purpose: PURPOSES.activityInput(name, runId), id: getActivityInputId(execution, activityId) };
    activity.arguments = [wrapPayload(activity.arguments?.[0], fields)];
  } else if (signal) {
    const purpose = PURPOSES.signal(signal.signalName ?? '');
    signal.args = [wrapPayload(signal.args?.[0], { purpose, id: createId() })];
  } else if (child) {
    const purpose = PURPOSES.startChild(child.workflowType ?? '', runId);
    child.input = [wrapPayload(child.input?.[0], { purpose, id: createId() })];
  } else if (continuation) {
    const fields = { purpose: PURPOSES.continueAsNew(runId), id: createId(), replayWindow: execution.replayWindow };
    continuation.arguments = [wrapPayload(continuation.arguments?.[0], fields)];
  }
}

export const interceptors: WorkflowInterceptorsFactory = () => {
  let execution: Execution | null = null;
  /** False only on a worker without the codec, which marks every payload. Recorded histories are replayed that way. */
  let hasCodec = true;

  return {
    internals: [
      {
        activate(input, next) {
          const jobs = input.activation.jobs ?? [];
          const start = jobs[0]?.initializeWorkflow;
          if (start) hasCodec = !start.arguments?.[0] || getPayloadStatus(start.arguments[0]) !== '';
          if (start && hasCodec) execution = acceptStart(start);
          if (hasCodec) input.activation.jobs = jobs.filter((job) => acceptJob(execution, job));
          return next(input);
        },
        concludeActivation(input, next) {
          for (const command of input.commands) if (execution) wrapCommand(execution, command);
          execution?.pendingUpdates.clear();
          return next(input);
        },
      },
    ],
    inbound: [
      {
        async execute(input, next) {
          if (execution || !hasCodec) return input.args[0] === FINISHED_RUN_INPUT ? null : next(input);
          logDropped('start of the workflow', workflowInfo().workflowType);
          throw ApplicationFailure.nonRetryable('The input was not encrypted with the engine key.', NOT_AUTHENTICATED);
        },
        handleUpdate(input, next) {
          const message = execution?.pendingUpdates.get(input.updateId);
          if (execution && message) execution.replayWindow = recordMessage(execution.replayWindow, message);
          return next(input);
        },
      },
    ],
  };
};
