import { join } from 'node:path';
import { type AgentDescriptor, hasMatchingContent } from '../dialogue/installed-agent.js';
import { getCodexAuthPath, getCodexHome } from './home.js';
import { createCodexArgumentsBuilder } from './interactive.js';
import { createCodexProfile } from './profile.js';
import { findOwnSandboxFlags } from './sandbox.js';

const CREDENTIAL_VARIABLES = ['CODEX_API_KEY', 'OPENAI_API_KEY'];

export const CODEX_DESCRIPTOR: AgentDescriptor = {
  name: 'codex',
  title: 'Codex',
  command: ['codex'],
  packages: '@openai/codex',
  credentialVariables: CREDENTIAL_VARIABLES,
  isLoggedIn: (env) => hasMatchingContent(getCodexAuthPath(env)),
  // Codex reads OPENAI_API_KEY only if a provider in config.toml refers to it.
  usesCredential: (key, env) =>
    key === 'CODEX_API_KEY' || hasMatchingContent(join(getCodexHome(env), 'config.toml'), new RegExp(key)),
  signInRemedy:
    'Sign in with `codex login`, or set a valid CODEX_API_KEY. The sandbox cannot use the keyring: keep `cli_auth_credentials_store` at "file".',
  createSandboxProfile: createCodexProfile,
  continuationScope: 'anyDirectory',
  transcriptPaths: ['sessions'],
  buildInteractiveArguments: createCodexArgumentsBuilder(CREDENTIAL_VARIABLES),
  canHideSignIn: async (launcher) => (await findOwnSandboxFlags(launcher, true)) !== null,
};
