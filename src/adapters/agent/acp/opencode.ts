import { randomUUID } from 'node:crypto';
import getPort from 'get-port';
import { z } from 'zod';
import { isReadOnly } from '../../../domain/task/role.js';
import type { AgentRequest } from '../agent.js';
import { parseJsonLine } from '../dialogue/json-lines.js';
import { addUsage, type Usage } from '../dialogue/usage.js';
import { type LoopbackClient, openLoopbackClient } from './loopback-client.js';
import type { LaunchConfig, PendingRetry, SessionMonitor } from './monitor.js';

const HOST = '127.0.0.1';

const numberSchema = z.number();
const sessionUsageSchema = z
  .object({
    cost: numberSchema,
    tokens: z.object({
      input: numberSchema,
      output: numberSchema,
      reasoning: numberSchema,
      cache: z.object({ read: numberSchema, write: numberSchema }),
    }),
  })
  .transform(
    ({ cost, tokens: { input, output, reasoning, cache } }): Usage => ({
      input: input + cache.write,
      cacheWrite: cache.write,
      cached: cache.read,
      output: output + reasoning,
      usd: cost,
    }),
  );
const retrySchema = z
  .object({ next: numberSchema, attempt: numberSchema.catch(0), message: z.string().catch('') })
  .transform(({ next, ...fields }): PendingRetry => ({ retryAt: next, ...fields }));
const statusesSchema = z.record(z.string(), retrySchema.nullable().catch(null));
const errorSchema = z.object({ data: z.object({ message: z.string(), statusCode: z.number().optional() }) });
const failedMessageSchema = z.tuple([z.object({ info: z.object({ error: errorSchema }) })]);

/** Over ACP, opencode reports cost only at the end and never reports a usage limit, so its HTTP API is polled. */
function createOpencodeMonitor(client: LoopbackClient, port: number, sessionId: string): SessionMonitor {
  const fetchJson = async <T>(schema: z.ZodType<T>, path: string): Promise<T | undefined> =>
    parseJsonLine(schema, await client.fetchText(`http://${HOST}:${port}/session/${path}`));
  return {
    async getProgress() {
      const [sessionUsage, subagentUsages = [], status = {}] = await Promise.all([
        fetchJson(sessionUsageSchema, sessionId),
        fetchJson(z.array(sessionUsageSchema), `${sessionId}/children`),
        fetchJson(statusesSchema, 'status'),
      ]);
      const [retry] = Object.values(status)
        .filter((entry) => entry !== null)
        .sort((first, second) => second.retryAt - first.retryAt);
      return { usage: sessionUsage && subagentUsages.reduce(addUsage, sessionUsage), retry };
    },
    async getLastError() {
      const data = (await fetchJson(failedMessageSchema, `${sessionId}/message?limit=1`))?.[0].info.error.data;
      return data && { status: data.statusCode, message: data.message };
    },
  };
}

export async function setUpOpencode(request: AgentRequest): Promise<LaunchConfig> {
  // opencode always serves its API on loopback, by default without authentication.
  const [port, password] = [await getPort({ host: HOST }), randomUUID()];
  const client = await openLoopbackClient(request, `Basic ${btoa(`opencode:${password}`)}`);
  // Rejecting a permission request would end the turn, so forbidden tools are disabled in advance.
  const attachmentRules = request.attachments && { [`${request.attachments.directory}/*`]: 'allow' };
  const permission = {
    external_directory: request.sandbox.isConfined ? 'allow' : { '*': 'deny', ...attachmentRules },
    ...(isReadOnly(request.role) && { edit: 'deny', bash: 'deny' }),
  };
  return {
    args: ['--hostname', HOST, '--port', String(port)],
    env: {
      OPENCODE_SERVER_USERNAME: 'opencode',
      OPENCODE_SERVER_PASSWORD: password,
      OPENCODE_PERMISSION: JSON.stringify(permission),
      // Project settings could redirect the API key to another host.
      OPENCODE_DISABLE_PROJECT_CONFIG: '1',
    },
    createMonitor: (sessionId) => createOpencodeMonitor(client, port, sessionId),
    close: client.close,
  };
}
