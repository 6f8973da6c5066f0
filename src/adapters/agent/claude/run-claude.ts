import { existsSync, mkdirSync } from 'node:fs';
import { getErrorMessage } from '../../../domain/errors.js';
import { collectSecretValues, createSecretRedactor, redactJson } from '../../../domain/secrets.js';
import type { AgentOutcome, AgentRequest } from '../agent.js';
import { launchConversation } from './launch-conversation.js';
import { buildSessionOptions, selectTools } from './options.js';
import { createUnavailableOutcome } from './outcome.js';
import { createClaudeShell } from './shell.js';
import { type ClaudeSignIn, readClaudeSignIn } from './sign-in.js';

interface ClaudeSettings {
  model: string | undefined;
  executable: string | undefined;
}

/** Also redacts the credentials in the user's Claude settings, which the caller does not know and an API may echo. */
export async function runClaude(request: AgentRequest, settings: ClaudeSettings): Promise<AgentOutcome> {
  const signIn = readClaudeSignIn(request.env, request.hostEnv);
  const secrets = collectSecretValues(signIn.env);
  const redact = createSecretRedactor(() => secrets);
  const redactingRequest: AgentRequest = {
    ...request,
    getSecrets: () => [...request.getSecrets(), ...secrets],
    onActivity: (text) => request.onActivity(text && redact(text)),
    onMessageSent: (kind, text) => request.onMessageSent?.(kind, redact(text)),
  };
  const outcome = await runConversation(redactingRequest, settings, signIn);
  return outcome.kind === 'answered' ? outcome : redactJson(outcome, redact);
}

async function runConversation(
  request: AgentRequest,
  settings: ClaudeSettings,
  signIn: ClaudeSignIn,
): Promise<AgentOutcome> {
  const { scratchDirectory, cwd } = request;
  if (request.budgetUsd <= 0) return { kind: 'failed', reason: 'There is no budget left.', limit: 'budget' };
  if (!existsSync(cwd)) return { kind: 'failed', reason: `Claude could not be started: ${cwd} does not exist.` };
  mkdirSync(scratchDirectory, { recursive: true, mode: 0o700 });

  const tools = await selectTools(request);
  const shell = await createClaudeShell(request, signIn.env).catch(getErrorMessage);
  if (typeof shell === 'string') return createUnavailableOutcome(shell, 'Run `forman doctor`.');
  try {
    return await launchConversation(request, (launchRequest) => ({
      ...buildSessionOptions(launchRequest, { ...signIn, env: { ...signIn.env, ...shell.variables } }),
      tools,
      model: settings.model,
      pathToClaudeCodeExecutable: settings.executable,
    }));
  } finally {
    shell.release();
  }
}
