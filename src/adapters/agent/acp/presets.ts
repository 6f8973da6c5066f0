import { basename, join } from 'node:path';
import { type AgentDescriptor, hasMatchingContent } from '../dialogue/installed-agent.js';
import { listCommonModelHosts } from '../model-hosts.js';
import { COPILOT_CREDENTIAL_VARIABLES, getCopilotHome, setUpCopilot } from './copilot.js';
import { createCopilotProfile } from './copilot-profile.js';
import { createGeminiProfile, getGeminiDirectory } from './gemini-profile.js';
import type { LaunchConfigFactory } from './monitor.js';
import { setUpOpencode } from './opencode.js';
import { createOpencodeProfile, getOpencodeSignInPath } from './opencode-profile.js';
import { setUpPi } from './pi.js';
import { createPiProfile, getPiDirectory } from './pi-profile.js';

/** The program-specific configuration of an ACP agent. */
export interface AcpPreset extends AgentDescriptor {
  /** The command-line flag that selects the model. If absent, the model is set over ACP. */
  modelFlag?: string;
  setUp?: LaunchConfigFactory;
}

const PROVIDER_CREDENTIAL_VARIABLES = ['ANTHROPIC_API_KEY', 'OPENAI_API_KEY', 'GEMINI_API_KEY', 'OPENROUTER_API_KEY'];

export const ACP_PRESETS = {
  gemini: {
    name: 'gemini',
    title: 'Gemini CLI',
    command: ['gemini', '--acp'],
    packages: '@google/gemini-cli',
    credentialVariables: ['GEMINI_API_KEY', 'GOOGLE_API_KEY', 'GOOGLE_APPLICATION_CREDENTIALS'],
    isLoggedIn: (env) =>
      hasMatchingContent(join(getGeminiDirectory(env), 'oauth_creds.json')) ||
      hasMatchingContent(join(getGeminiDirectory(env), 'google_accounts.json'), /"active":\s*"/) ||
      hasMatchingContent(join(getGeminiDirectory(env), '.env'), /^(export )?(GEMINI|GOOGLE)_API_KEY=./m),
    signInRemedy:
      'Run `gemini` once to sign in, or set a valid GEMINI_API_KEY. The sandbox cannot use a key in the keyring.',
    createSandboxProfile: createGeminiProfile,
    continuationScope: 'sameDirectory',
    transcriptPaths: ['.gemini/projects.json', '.gemini/tmp'],
    // No `buildInteractiveArguments`: a session can be resumed only in its original directory.
    modelFlag: '--model',
    // Without these, Gemini CLI rejects an untrusted directory and relaunches itself in a second process.
    setUp: ({ attachments }) => ({
      env: { GEMINI_CLI_TRUST_WORKSPACE: 'true', GEMINI_CLI_NO_RELAUNCH: 'true' },
      args: attachments?.files.length ? ['--include-directories', attachments.directory] : [],
    }),
  },
  opencode: {
    name: 'opencode',
    title: 'opencode',
    command: ['opencode', 'acp'],
    packages: 'opencode-ai',
    credentialVariables: ['OPENCODE_API_KEY', ...PROVIDER_CREDENTIAL_VARIABLES, 'GOOGLE_GENERATIVE_AI_API_KEY'],
    isLoggedIn: (env) => hasMatchingContent(getOpencodeSignInPath(env)),
    signInRemedy: "Sign in with `opencode auth login`, or set a valid key for the model's provider.",
    createSandboxProfile: createOpencodeProfile,
    continuationScope: 'sameDirectory',
    transcriptPaths: ['data/opencode/opencode.db', 'data/opencode/opencode.db-wal', 'data/opencode/opencode.db-shm'],
    // No `buildInteractiveArguments`: a resumed session keeps working in its original directory.
    setUp: setUpOpencode,
  },
  copilot: {
    name: 'copilot',
    title: 'Copilot CLI',
    command: ['copilot', '--acp'],
    packages: '@github/copilot',
    credentialVariables: COPILOT_CREDENTIAL_VARIABLES,
    isLoggedIn: (env) => hasMatchingContent(join(getCopilotHome(env), 'config.json'), /"loggedInUsers":\s*\[\s*\{/),
    signInRemedy:
      'Set COPILOT_GITHUB_TOKEN, or sign in with `copilot login`. The sandbox cannot use a sign-in in the keyring, and GH_TOKEN never reaches an agent.',
    createSandboxProfile: createCopilotProfile,
    continuationScope: 'sameDirectory',
    transcriptPaths: ['session-state'],
    modelFlag: '--model',
    setUp: setUpCopilot,
  },
  pi: {
    name: 'pi',
    title: 'pi',
    command: ['pi-acp'],
    requiredProgram: 'pi',
    packages: '@earendil-works/pi-coding-agent pi-acp',
    credentialVariables: PROVIDER_CREDENTIAL_VARIABLES,
    isLoggedIn: (env) => hasMatchingContent(join(getPiDirectory(env), 'auth.json')),
    signInRemedy: "Run `pi` and sign in with /login, or set a valid key for the model's provider.",
    createSandboxProfile: createPiProfile,
    setUp: setUpPi,
  },
} satisfies Record<string, AcpPreset>;

export function createCustomPreset(command: string[]): AcpPreset {
  const name = basename(command[0] ?? 'acp');
  return {
    name,
    title: name,
    command,
    packages: null,
    credentialVariables: [],
    isLoggedIn: () => false,
    signInRemedy:
      'Sign in to it, and list any variable that holds its key in "passEnv" and its own directory in "sandbox.writable".',
    createSandboxProfile: ({ env }) => ({ env, hosts: listCommonModelHosts(env) }),
  };
}
