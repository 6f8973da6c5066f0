import { join } from 'node:path';
import { z } from 'zod';
import type { AgentRequest } from '../agent.js';
import { resolveHomePath } from '../dialogue/installed-agent.js';
import { tailJsonLines } from '../dialogue/json-lines.js';
import { addUsage, NO_USAGE } from '../dialogue/usage.js';
import type { ProgramLauncher } from '../launcher/program-launcher.js';
import type { ApiError } from '../outage.js';
import type { LaunchConfig, SessionMonitor } from './monitor.js';

export const COPILOT_CREDENTIAL_VARIABLES = [
  'COPILOT_GITHUB_TOKEN',
  'COPILOT_PROVIDER_API_KEY',
  'COPILOT_PROVIDER_BEARER_TOKEN',
];

const HTTP_STATUS_BY_ERROR_TYPE: Record<string, number> = { authentication: 401, rate_limit: 429 };

const tokenCountSchema = z.number().default(0);
const eventSchema = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('session.usage_record'),
    data: z.object({
      usage: z.object({
        inputTokens: tokenCountSchema,
        outputTokens: tokenCountSchema,
        cacheReadTokens: tokenCountSchema,
        cacheWriteTokens: tokenCountSchema,
      }),
    }),
  }),
  z.object({
    type: z.literal('session.error'),
    timestamp: z.coerce.date(),
    data: z.object({ errorType: z.string(), message: z.string(), statusCode: z.number().optional() }),
  }),
  z.object({ type: z.literal('assistant.message') }),
]);

export function getCopilotHome(env: Record<string, string>): string {
  return env.COPILOT_HOME ?? resolveHomePath(env, '.copilot');
}

/** Over ACP, Copilot reports an error as a successful turn, so errors and usage are read from its session log. */
function createCopilotMonitor(env: Record<string, string>, sessionId: string): SessionMonitor {
  const startTime = new Date();
  const readNewEvents = tailJsonLines(eventSchema, () =>
    join(getCopilotHome(env), 'session-state', sessionId, 'events.jsonl'),
  );
  let usage = NO_USAGE;
  let lastError: ApiError | undefined;
  const processNewEvents = (): boolean => {
    const events = readNewEvents();
    for (const entry of events ?? []) {
      if (entry.type === 'assistant.message') lastError = undefined;
      if (entry.type === 'session.error' && entry.timestamp >= startTime)
        lastError = {
          status: entry.data.statusCode ?? HTTP_STATUS_BY_ERROR_TYPE[entry.data.errorType],
          message: entry.data.message,
        };
      if (entry.type !== 'session.usage_record') continue;
      const {
        inputTokens,
        outputTokens: output,
        cacheReadTokens: cached,
        cacheWriteTokens: cacheWrite,
      } = entry.data.usage;
      usage = addUsage(usage, { input: inputTokens - cached, cacheWrite, cached, output, usd: 0 });
    }
    return events !== undefined;
  };
  return {
    getProgress: async () => (processNewEvents() ? { usage } : {}),
    getLastError: async () => (processNewEvents() ? lastError : undefined),
  };
}

export function setUpCopilot({ attachments }: AgentRequest, { env }: ProgramLauncher): LaunchConfig {
  return {
    // Copilot's built-in MCP servers access GitHub with the user's identity.
    args: [
      '--no-ask-user',
      '--disable-builtin-mcps',
      `--secret-env-vars=${COPILOT_CREDENTIAL_VARIABLES.join(',')}`,
      ...(attachments?.files.length ? ['--add-dir', attachments.directory] : []),
    ],
    // If inherited as true, this would skip all permission requests and run the repository's hooks.
    env: { COPILOT_ALLOW_ALL: 'false' },
    createMonitor: (sessionId) => createCopilotMonitor(env, sessionId),
  };
}
