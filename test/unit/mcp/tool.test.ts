import { once } from 'node:events';
import { expect, test } from '@jest/globals';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { openContext } from '../../../src/client/context.js';
import { createRequestId } from '../../../src/client/rpc/request-id.js';
import { followRun } from '../../../src/client/watch/follow-run.js';
import { createToolRegistrar, type RegisterTool, ticketIdSchema, waitSecondsSchema } from '../../../src/mcp/tool.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';
import { waitUntil } from '../../support/wait.js';

async function connectTools(registerTools: (registerTool: RegisterTool) => void, timeoutMs?: number) {
  const { root, env } = await useTestEnvironment();
  const server = new McpServer({ name: 'forman', version: '1' });
  const context = await openContext(root, { env, tracker: undefined, reportProgress: () => {} });
  registerTools(createToolRegistrar(server, context, timeoutMs));
  const client = new Client({ name: 'test', version: '1' });
  const [clientTransport, serverTransport] = InMemoryTransport.createLinkedPair();
  await Promise.all([client.connect(clientTransport), server.connect(serverTransport)]);
  return client;
}

test('a call that no run acknowledges times out and aborts its polling', async () => {
  let followPromise: Promise<object> | undefined;
  const run = { ticket: 'T-1', cursor: { key: 'lost', revision: 1 }, url: null, remote: false };
  const client = await connectTools((registerTool) => {
    registerTool('wait', {
      description: '',
      input: {},
      run(_, context) {
        followPromise = followRun(context, run, () => {});
        return followPromise;
      },
    });
  }, 0);

  expect(await client.callTool({ name: 'wait', arguments: {} })).toMatchObject({
    isError: true,
    structuredContent: { code: 'no_answer', error: expect.stringContaining('may still take effect') },
  });
  await expect(followPromise).rejects.toThrow('aborted');
  await client.close();
});

test('a tool lists its schema, explains invalid input, and keeps the request id until a result is delivered', async () => {
  const requestIds: string[] = [];
  const client = await connectTools((registerTool) => {
    registerTool('start', {
      description: '',
      deduplication: 'undelivered',
      input: { ticket: ticketIdSchema, wait_seconds: waitSecondsSchema },
      async run(_, { signal }) {
        if (requestIds.push(createRequestId()) === 1 && signal) await once(signal, 'abort');
        return {};
      },
    });
  });
  const callTool = (input: Record<string, unknown>, signal?: AbortSignal) =>
    client.callTool({ name: 'start', arguments: input }, undefined, { signal });

  expect((await client.listTools()).tools[0]?.inputSchema).toMatchObject({
    properties: { ticket: { type: 'string' }, wait_seconds: { maximum: 50, default: 30 } },
    required: ['ticket'],
    additionalProperties: false,
  });
  expect((await callTool({ wait_seconds: 51 })).structuredContent).toEqual({
    code: 'bad_input',
    error: '`ticket` is missing. `wait_seconds` must be at most 50.',
  });

  const cancellation = new AbortController();
  const cancelledCall = callTool({ ticket: 'T-1' }, cancellation.signal);
  await waitUntil(() => requestIds.length === 1);
  cancellation.abort();
  await expect(cancelledCall).rejects.toThrow('aborted');
  expect((await callTool({ ticket: 'T-1', wait_seconds: 5 })).structuredContent).toEqual({
    repeated: true,
    repeat_notice: expect.stringContaining('no second effect'),
  });
  expect((await callTool({ ticket: 'T-1' })).structuredContent).toEqual({});
  expect(requestIds.map((id) => id === requestIds[0])).toEqual([true, true, false]);
  await client.close();
});
