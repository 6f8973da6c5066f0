import { randomBytes } from 'node:crypto';
import type { WorkflowExecutionInfo, WorkflowStartOptions } from '@temporalio/client';
import type { SignalDefinition } from '@temporalio/common';
import type { Identity } from '../../adapters/storage/workspace.js';
import { createDispatcherState, getDispatcherWorkflowId, type PickingOptions } from '../../domain/dispatch/state.js';
import { getHostOptions } from '../../workflows/start-options.js';
import type { TemporalClient } from '../connection.js';
import { ignoreWorkflowNotFound, listWorkflows } from './lookup.js';

export function listDispatchers(temporal: TemporalClient, repo: string): Promise<WorkflowExecutionInfo[]> {
  const query = `WorkflowType = 'dispatcher' AND TaskQueue STARTS_WITH 'forman.${repo}.' AND ExecutionStatus = 'Running'`;
  return listWorkflows(temporal, query);
}

/** Lists the other hosts' dispatchers for `repo` that use this engine key, each with its watch options. */
export async function listPeerDispatchers(
  temporal: TemporalClient,
  { repo, host }: Identity,
): Promise<{ id: string; watch: PickingOptions | null }[]> {
  return (await listDispatchers(temporal, repo))
    .filter(({ workflowId, memo }) => workflowId !== getDispatcherWorkflowId(repo, host) && memo?.watch !== undefined)
    .map(({ workflowId, memo }) => ({ id: workflowId, watch: (memo?.watch as PickingOptions | undefined) ?? null }));
}

/** Terminates this host's dispatcher if it is not encrypted with this engine key, so that a new one can start. */
export async function terminateUnreadableDispatcher(
  { client, withTimeout }: TemporalClient,
  { repo, host }: Identity,
): Promise<void> {
  const handle = client.workflow.getHandle(getDispatcherWorkflowId(repo, host));
  await withTimeout(15_000, async () => {
    const { status, memo } = await handle.describe();
    if (status.name === 'RUNNING' && memo?.watch === undefined) await handle.terminate('It has another engine key.');
  }).catch(ignoreWorkflowNotFound);
}

export function getDispatcherStartOptions(identity: Identity, watch: PickingOptions | null): WorkflowStartOptions {
  return {
    ...getHostOptions(identity),
    workflowId: getDispatcherWorkflowId(identity.repo, identity.host),
    args: [createDispatcherState(randomBytes(4).toString('hex'), watch)],
    memo: { watch },
    staticSummary: `Watches the tracker and the pull requests of ${identity.repo}`,
  };
}

/** Signals this host's dispatcher. If none is running, starts one with `message.watch` as its watch options. */
export async function signalDispatcher<Args extends unknown[]>(
  { client, withTimeout }: TemporalClient,
  identity: Identity,
  message: { signal: SignalDefinition<Args>; args: Args; watch?: PickingOptions | null },
): Promise<void> {
  await withTimeout(15_000, () =>
    client.workflow.signalWithStart('dispatcher', {
      ...getDispatcherStartOptions(identity, message.watch ?? null),
      signal: message.signal.name,
      signalArgs: message.args as unknown[],
    }),
  );
}
