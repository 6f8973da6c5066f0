import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import type { Workspace } from '../../adapters/storage/workspace.js';
import { toFailure } from '../failure.js';
import { openSession, type WorkerResources } from '../session.js';
import type { RpcRequest, RpcResponse } from './client.js';
import { executeOperation } from './operations.js';

const MAX_REQUEST_LENGTH = 4 * 1024 * 1024;

async function readRequest(socket: Socket): Promise<RpcRequest> {
  let text = '';
  for await (const chunk of socket.setEncoding('utf8').iterator({ destroyOnReturn: false })) {
    text += chunk;
    if (text.length > MAX_REQUEST_LENGTH) throw new Error(`The RPC request exceeds ${MAX_REQUEST_LENGTH} characters.`);
  }
  return JSON.parse(text) as RpcRequest;
}

/** Serves `OPERATIONS` on a loopback port. Callers authenticate with the token in the worker's private record. */
export async function startRpcServer(
  workspace: Workspace,
  resources: WorkerResources,
): Promise<{ port: number; token: string }> {
  const token = randomBytes(24).toString('hex');
  async function handleRequest(socket: Socket): Promise<void> {
    const { name, input, env, tracker, ...request } = await readRequest(socket);
    if (!timingSafeEqual(Buffer.from(request.token), Buffer.from(token))) throw new Error('The RPC token is invalid.');
    const messages: string[] = [];
    let response: RpcResponse;
    try {
      const session = openSession(
        { workspace, env, tracker, reportProgress: (text) => messages.push(text) },
        resources,
      );
      response = { messages, output: await executeOperation(session, name, input as never) };
    } catch (error) {
      response = { messages, failure: toFailure(error) };
    }
    socket.end(`${JSON.stringify(response)}\n`);
  }
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    handleRequest(socket.on('error', () => {})).catch(() => socket.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { port: (server.address() as AddressInfo).port, token };
}
