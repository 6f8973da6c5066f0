import { resolve } from 'node:path';
import type { Agent, AgentOptions } from '../agent.js';
import { diagnoseSignIn } from './diagnose.js';
import { findClaudeExecutable } from './executable.js';
import { openInteractiveClaude } from './interactive.js';
import { runClaude } from './run-claude.js';
import { readClaudeSession } from './session-record.js';
import { CLAUDE_CREDENTIAL_VARIABLES, describeSignIn, formatMissingSignInRemedy } from './sign-in.js';

/** Creates an agent that runs Claude Code through its SDK. `executable` replaces the bundled program. */
export function createClaudeAgent(options: Partial<AgentOptions>): Agent {
  const { model, root = '' } = options;
  const executable = options.executable?.includes('/') ? resolve(root, options.executable) : options.executable;
  return {
    name: 'claude',
    enforcesReadOnly: true,
    continuationScope: 'anyDirectory',
    acceptsMessages: true,
    credentialPattern: new RegExp(`^(${CLAUDE_CREDENTIAL_VARIABLES.join('|')})$`),
    async findStartupError(env) {
      const program = findClaudeExecutable(executable, env);
      if (program.kind === 'missing') return program.reason;
      return (await describeSignIn(program.path, env))
        ? null
        : `Claude is not signed in. ${formatMissingSignInRemedy(program.path, env)}`;
    },
    async run(request) {
      const program = findClaudeExecutable(executable, request.env);
      if (program.kind === 'missing') return { kind: 'unavailable', reason: program.reason };
      // Without `executable`, the SDK selects the bundled program for this machine's C library.
      return runClaude(request, { model, executable: executable ? program.path : undefined });
    },
    async openInteractive(request) {
      const program = findClaudeExecutable(executable, request.env);
      if (program.kind === 'missing') throw new Error(program.reason);
      return openInteractiveClaude(program.path, model, request);
    },
    async recoverOutcome(scratchDirectory) {
      const outcome = readClaudeSession(scratchDirectory)?.outcome ?? null;
      // Run again if the usage limit has expired, or if Claude was unavailable and may have been fixed.
      const isStale = outcome?.kind === 'unavailable' || (outcome?.kind === 'limited' && outcome.retryAt <= Date.now());
      return isStale ? null : outcome;
    },
    diagnose: async (env) => [await diagnoseSignIn(findClaudeExecutable(executable, env), env)],
  };
}
