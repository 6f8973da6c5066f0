import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { ApplicationFailure } from '@temporalio/common';
import type { ActivityInterceptorsFactory, InjectedSinks, WorkerOptions } from '@temporalio/worker';
import type { WorkflowInfo } from '@temporalio/workflow';
import { readText } from '../adapters/storage/files.js';
import { getBuiltFilePath } from '../engine/build.js';
import type { TemporalClient } from '../engine/connection.js';
import { createEnvelope } from '../engine/encryption/create-envelope.js';
import { isEnvelope, NOT_AUTHENTICATED, PURPOSES } from '../workflows/authentication/envelope.js';
import type { AuthenticationSinks, Projections } from '../workflows/sinks.js';

/**
 * Returns a function that records the workflow that a start message began, and returns false if it began another. A
 * workflow cannot detect this itself, because it knows nothing of earlier workflows with its id.
 */
function openStartLog(path: string): (startId: string, firstRunId: string) => boolean {
  const entries = [...(readText(path) ?? '').matchAll(/^(\S+) (\S+);$/gm)];
  const firstRunIds = new Map(entries.map(([, startId, firstRunId]) => [startId, firstRunId]));
  return (startId, firstRunId) => {
    if (firstRunIds.has(startId)) return firstRunIds.get(startId) === firstRunId;
    firstRunIds.set(startId, firstRunId);
    appendFileSync(path, `\n${startId} ${firstRunId};`);
    return true;
  };
}

function createActivityInterceptors(refusedRunIds: Set<string>): ActivityInterceptorsFactory {
  return ({ info }) => ({
    inbound: {
      async execute({ args: [input], headers }, next) {
        const runId = info.workflowExecution?.runId ?? '';
        const expectedPurpose = PURPOSES.activityInput(info.activityType, runId);
        if (!isEnvelope(input) || input.purpose !== expectedPurpose || refusedRunIds.has(runId))
          throw ApplicationFailure.nonRetryable('The input was not encrypted for this activity.', NOT_AUTHENTICATED);
        return createEnvelope(PURPOSES.activityResult(input.id), await next({ args: [input.value], headers }));
      },
    },
  });
}

/** Returns the options with which a worker encrypts its payloads, and runs only what its user has sent. */
export function createAuthenticationOptions(
  { client, codec, withTimeout }: TemporalClient,
  workspaceDirectory: string,
  { projection }: InjectedSinks<Projections>,
  warn: (message: string) => void,
): Pick<WorkerOptions, 'dataConverter' | 'interceptors' | 'sinks'> {
  const claimStart = openStartLog(join(workspaceDirectory, 'workflow-starts.log'));
  const refusedRunIds = new Set<string>();
  // The worker awaits its sinks before it completes the workflow task, so a refused workflow schedules no activity.
  const terminateIfReplayed = async (info: WorkflowInfo, startId: string, taskQueue: string): Promise<void> => {
    if (taskQueue === info.taskQueue && claimStart(startId, info.firstExecutionRunId)) return;
    refusedRunIds.add(info.runId);
    const reason = `Dropped the start of ${info.workflowId}: its input was copied from another workflow.`;
    warn(reason);
    await withTimeout(2000, () => client.workflow.getHandle(info.workflowId, info.runId).terminate(reason));
  };
  const skipIfRefused = <State>({ fn }: { fn(info: WorkflowInfo, state: State): void }) => ({
    fn: (info: WorkflowInfo, state: State) => (refusedRunIds.has(info.runId) ? undefined : fn(info, state)),
  });
  const sinks: InjectedSinks<Projections & AuthenticationSinks> = {
    authentication: { claimStart: { fn: terminateIfReplayed, callDuringReplay: true } },
    projection: {
      updateRun: skipIfRefused(projection.updateRun),
      updatePlan: skipIfRefused(projection.updatePlan),
      updateFiling: skipIfRefused(projection.updateFiling),
      updateDispatcher: skipIfRefused(projection.updateDispatcher),
    },
  };
  return {
    dataConverter: { payloadCodecs: [codec], failureConverterPath: getBuiltFilePath('failure-converter.js') },
    interceptors: { activity: [createActivityInterceptors(refusedRunIds)] },
    sinks,
  };
}
