import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { quote } from 'shell-quote';
import { z } from 'zod';
import { getUserHome } from '../../../config/paths.js';
import { isReadOnly } from '../../../domain/task/role.js';
import type { AgentRequest } from '../agent.js';
import { tailJsonLines } from '../dialogue/json-lines.js';
import { addUsage, NO_USAGE } from '../dialogue/usage.js';
import type { ProgramLauncher } from '../launcher/program-launcher.js';
import type { ApiError } from '../outage.js';
import type { LaunchConfig, SessionMonitor } from './monitor.js';

/** pi has no status field. Its error message starts with the HTTP status, or contains it as `"code"`. */
const HTTP_STATUS_PATTERN = /^(\d{3})\b|"code\\?":\s*(\d{3})\b/;

const numberSchema = z.number();
const replySchema = z.object({
  message: z.object({
    usage: z.object({
      input: numberSchema,
      output: numberSchema,
      cacheRead: numberSchema,
      cacheWrite: numberSchema,
      cost: z.object({ total: numberSchema }),
    }),
    stopReason: z.string(),
    errorMessage: z.string().default('it gave no reason'),
  }),
});

/** pi-acp forwards neither cost nor errors, so both are read from pi's session log. */
function createPiMonitor(sessionDirectory: string, sessionId: string): SessionMonitor {
  const readNewReplies = tailJsonLines(replySchema, () => {
    const name = readdirSync(sessionDirectory).find((fileName) => fileName.endsWith(`${sessionId}.jsonl`));
    return name && join(sessionDirectory, name);
  });
  let usage = NO_USAGE;
  let lastError: ApiError | undefined;
  const processNewReplies = (): boolean => {
    const replies = readNewReplies();
    for (const { message } of replies ?? []) {
      const { input, output, cacheRead, cacheWrite, cost } = message.usage;
      usage = addUsage(usage, { input: input + cacheWrite, cacheWrite, cached: cacheRead, output, usd: cost.total });
      const match = HTTP_STATUS_PATTERN.exec(message.errorMessage);
      const status = match ? Number(match[1] ?? match[2]) : undefined;
      lastError = message.stopReason === 'error' ? { status, message: message.errorMessage } : undefined;
    }
    return replies !== undefined;
  };
  return {
    getProgress: async () => (processNewReplies() ? { usage } : {}),
    getLastError: async () => (processNewReplies() ? lastError : undefined),
  };
}

export function setUpPi({ role, env }: AgentRequest, launcher: ProgramLauncher): LaunchConfig {
  const state = launcher.getState();
  // pi sends no permission requests and pi-acp forwards no flags, so a launch script adds them. `--no-approve` disables
  // the repository's extensions and settings.
  const flags = isReadOnly(role) ? '--no-approve --tools read,grep,find,ls' : '--no-approve';
  const script = `#!/bin/sh\nHOME=${quote([getUserHome(env)])} exec pi ${flags} "$@"\n`;
  const [launchScript, sessionDirectory] = [
    state.writeFile('start-pi', script, 0o700),
    state.createDirectory('sessions'),
  ];
  return {
    env: { PI_ACP_PI_COMMAND: launchScript, PI_CODING_AGENT_SESSION_DIR: sessionDirectory },
    createMonitor: (sessionId) => createPiMonitor(sessionDirectory, sessionId),
  };
}
