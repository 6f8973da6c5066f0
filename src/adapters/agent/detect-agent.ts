import which from 'which';
import type { AgentSettings } from '../../config/schema.js';
import { ACP_PRESETS } from './acp/presets.js';
import { findClaudeExecutable } from './claude/executable.js';
import { CLAUDE_CREDENTIAL_VARIABLES, describeSignIn } from './claude/sign-in.js';
import { CODEX_DESCRIPTOR } from './codex/descriptor.js';
import { type AgentDescriptor, findSignIn } from './dialogue/installed-agent.js';

const ALTERNATIVE_AGENTS = { codex: CODEX_DESCRIPTOR, ...ACP_PRESETS };
const DETECTION_ORDER = ['codex', 'gemini', 'opencode', 'copilot', 'pi'] as const;
/** Avoids starting Claude for a sign-in check before every session, while a new sign-in is still detected. */
const SIGN_IN_CACHE_TTL_MS = 10 * 60_000;

const CREDENTIAL_VARIABLES = [
  ...CLAUDE_CREDENTIAL_VARIABLES,
  ...Object.values(ALTERNATIVE_AGENTS).flatMap(({ credentialVariables }) => credentialVariables),
];
/** Matches the credential variables of every agent that `detectAgent` considers. */
export const ANY_CREDENTIAL_PATTERN = new RegExp(`^(${CREDENTIAL_VARIABLES.join('|')})$`);

let signInCache: { key: string; checkedAt: number; signedIn: Promise<boolean> } | undefined;

function isClaudeSignedIn(env: Record<string, string>): Promise<boolean> {
  const key = JSON.stringify(env);
  if (signInCache?.key !== key || Date.now() - signInCache.checkedAt > SIGN_IN_CACHE_TTL_MS) {
    const program = findClaudeExecutable(undefined, env);
    const signIn = program.kind === 'found' ? describeSignIn(program.path, env) : Promise.resolve(null);
    signInCache = { key, checkedAt: Date.now(), signedIn: signIn.then(Boolean) };
  }
  return signInCache.signedIn;
}

/**
 * Selects Claude, unless it is signed out and an alternative agent is installed and signed in. Claude's sign-in is
 * checked only if there is such an alternative.
 */
export async function detectAgent(env: Record<string, string>): Promise<AgentSettings> {
  const alternativeKind = DETECTION_ORDER.find((kind) => {
    const descriptor: AgentDescriptor = ALTERNATIVE_AGENTS[kind];
    const programs = [descriptor.command[0], descriptor.requiredProgram].filter((name) => name !== undefined);
    return findSignIn(descriptor, env) && programs.every((name) => which.sync(name, { path: env.PATH, nothrow: true }));
  });
  return { kind: alternativeKind && !(await isClaudeSignedIn(env)) ? alternativeKind : 'claude' };
}
