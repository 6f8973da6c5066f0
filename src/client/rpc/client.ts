import { connect } from 'node:net';
import { loadVariables } from '../../config/variables.js';
import { UserError } from '../../domain/errors.js';
import { sendSignal } from '../../engine/process/daemon.js';
import { assertDiskSpace } from '../../engine/process/disk-space.js';
import {
  getServerFiles,
  getWorkerFiles,
  readLiveRecord,
  serverRecordSchema,
  workerRecordSchema,
} from '../../engine/process/process-files.js';
import { isWorkerCompatible } from '../../engine/process/worker-process.js';
import { getExternalTarget, getLocalTarget } from '../../engine/target.js';
import { assertNotAgent, type ClientContext } from '../context.js';
import { type Failure, toFailure } from '../failure.js';
import { refreshWorkspace, repeatAfterCheckoutMove } from '../refresh-workspace.js';
import type { OperationInput, OperationOutput, Operations } from './operations.js';
import { getRequestScope } from './request-id.js';

// Loading the Temporal client, the settings schema and a tracker takes about 300 ms. A running worker has them loaded,
// so commands delegate operations to it over a loopback RPC.

export interface RpcRequest extends Pick<ClientContext, 'env' | 'tracker'> {
  token: string;
  name: keyof Operations;
  input: unknown;
}

export type RpcResponse = { messages: string[] } & ({ output: unknown } | { failure: Failure });

/** Delay before SIGCONT is sent to the worker and server. A suspended process would otherwise never reply. */
const SIGCONT_DELAY_MS = 2000;

/** Resolves to null if the connection closed before the worker replied. */
function sendRequest(port: number, request: RpcRequest): Promise<RpcResponse | null> {
  return new Promise((resolve) => {
    let text = '';
    const socket = connect(port, '127.0.0.1').setEncoding('utf8');
    socket.on('data', (chunk) => {
      text += chunk;
    });
    socket
      .on('error', () => {})
      .on('close', () => resolve(text.endsWith('\n') ? (JSON.parse(text) as RpcResponse) : null));
    socket.end(JSON.stringify(request));
  });
}

async function dispatchOperation<Name extends keyof Operations>(
  context: ClientContext,
  name: Name,
  input: OperationInput<Name>,
): Promise<OperationOutput<Name>> {
  const { workspace, env, tracker } = context;
  if (name !== 'listNextTickets') assertNotAgent(env);
  const server = readLiveRecord(getServerFiles(workspace.home), serverRecordSchema);
  const worker = readLiveRecord(getWorkerFiles(workspace.dir), workerRecordSchema);
  const target =
    getExternalTarget(loadVariables(env, null).ambient) ??
    (server?.ready ? getLocalTarget(workspace.home, server) : null);
  const continueSuspendedProcesses = (): void => {
    for (const record of [worker, server]) if (record) sendSignal(record.pid, 'SIGCONT');
  };
  if (target && worker?.desk && isWorkerCompatible(worker, workspace, target, env)) {
    const timer = setTimeout(continueSuspendedProcesses, SIGCONT_DELAY_MS);
    const response = await sendRequest(worker.desk.port, {
      token: worker.desk.token,
      name,
      input,
      env,
      tracker,
    }).finally(() => clearTimeout(timer));
    for (const text of response?.messages ?? []) context.reportProgress(text);
    if (response && 'failure' in response) throw new UserError(response.failure.code, response.failure.error);
    if (response) return response.output as OperationOutput<Name>;
  } else continueSuspendedProcesses();
  const [{ executeOperation }, { openSession }] = await Promise.all([
    import('./operations.js'),
    import('../session.js'),
  ]);
  return executeOperation(openSession(context), name, input);
}

/** Runs the operation in the worker, or else in this process. Repeats it if the checkout was moved meanwhile. */
export async function callOperation<Name extends keyof Operations>(
  context: ClientContext,
  name: Name,
  input: OperationInput<Name>,
): Promise<OperationOutput<Name>> {
  await refreshWorkspace(context);
  const runOperation = (): Promise<OperationOutput<Name>> =>
    repeatAfterCheckoutMove(context, () => dispatchOperation(context, name, input));
  const scope = getRequestScope();
  try {
    // A filing is idempotent by its own key, and its stored cursor would be useless once the filing is deleted.
    if (!scope || name === 'submitFiling' || !('requestId' in input)) return await runOperation();
    return await scope.runOperation(`${name} ${input.requestId}`, runOperation);
  } catch (error) {
    // A server that cannot write its database reports only that it is unavailable.
    if (['unexpected', 'no_answer'].includes(toFailure(error).code)) assertDiskSpace(context.workspace.home);
    throw error;
  }
}
