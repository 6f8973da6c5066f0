import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { z } from 'zod';
import { readText } from '../../storage/files.js';
import type { ProfileContext, SandboxProfile } from '../launcher/program-launcher.js';
import { toHostEntries } from '../model-hosts.js';
import { getCopilotHome } from './copilot.js';

type Env = Record<string, string>;

/** Excludes config.json, which can contain a GitHub token. */
const SETTINGS_ENTRIES = ['settings.json', 'mcp-config.json', 'copilot-instructions.md', 'agents', 'skills'];
/** Copilot unpacks itself into its cache directory, which on macOS ignores XDG_CACHE_HOME. */
const PRELUDE = 'export COPILOT_CACHE_HOME="$XDG_CACHE_HOME/copilot"';
/** The GitHub API requests that return the user's Copilot plan and policies. */
const ENTITLEMENT_REQUESTS = /^GET \/(user|copilot_internal\/(user|managed_settings|content_exclusion))(\?|$)/;
/** Excludes the MCP server and the cloud agent on the same host, which can change a repository. */
const MODEL_REQUESTS =
  /^(GET|POST) \/(models(\/[\w-][\w.-]*)*|chat\/completions|responses|v1\/messages(\/count_tokens)?)(\?|$)/;

const savedTokensSchema = z.object({ copilotTokens: z.record(z.string(), z.string()) });

/** Returns the token that `copilot login` saves where there is no keyring. */
function readSavedToken(env: Env): string | undefined {
  const config = savedTokensSchema.safeParse(parse(readText(join(getCopilotHome(env), 'config.json')) ?? '')).data;
  return Object.entries(config?.copilotTokens ?? {}).find(([account]) =>
    account.startsWith('https://github.com:'),
  )?.[1];
}

async function routeOwnProvider(context: ProfileContext, env: Env, upstreamUrl: string): Promise<SandboxProfile> {
  const { COPILOT_PROVIDER_API_KEY: apiKey, COPILOT_PROVIDER_BEARER_TOKEN: bearerToken, ...rest } = env;
  const key = bearerToken || apiKey;
  if (!key) return { env, hosts: toHostEntries([upstreamUrl]) };
  const { url, placeholderKey } = await context.startGateway({ upstreamUrl, key });
  const keyVariable = bearerToken ? 'COPILOT_PROVIDER_BEARER_TOKEN' : 'COPILOT_PROVIDER_API_KEY';
  return {
    env: { ...rest, COPILOT_PROVIDER_BASE_URL: url, COPILOT_PROVIDER_TRANSPORT: 'http', [keyVariable]: placeholderKey },
  };
}

/** A Copilot token may be able to push, so it stays outside the sandbox and GitHub's API is never granted. */
async function routeGitHub(context: ProfileContext, env: Env, key: string): Promise<SandboxProfile> {
  const api = await context.startGateway({
    upstreamUrl: env.COPILOT_DEBUG_GITHUB_API_URL ?? 'https://api.github.com',
    key,
    placeholderKey: `gho_${randomUUID().replaceAll('-', '')}`,
    allowedRequests: ENTITLEMENT_REQUESTS,
  });
  const upstreamUrl = env.COPILOT_API_URL ?? 'https://api.githubcopilot.com';
  const { placeholderKey } = api;
  const model = await context.startGateway({ upstreamUrl, key, placeholderKey, allowedRequests: MODEL_REQUESTS });
  return {
    env: {
      ...env,
      COPILOT_GITHUB_TOKEN: placeholderKey,
      COPILOT_DEBUG_GITHUB_API_URL: api.url,
      COPILOT_API_URL: model.url,
    },
  };
}

export async function createCopilotProfile(context: ProfileContext): Promise<SandboxProfile> {
  const state = context.getState();
  state.copyEntries(getCopilotHome(context.env), '.', SETTINGS_ENTRIES);
  const { COPILOT_GITHUB_TOKEN: token = readSavedToken(context.env), ...rest } = context.env;
  const env: Env = { ...rest, COPILOT_HOME: state.path, COPILOT_AUTO_UPDATE: 'false' };
  const providerUrl = env.COPILOT_PROVIDER_BASE_URL;
  if (providerUrl) return { ...(await routeOwnProvider(context, env, providerUrl)), prelude: PRELUDE };
  return { ...(token ? await routeGitHub(context, env, token) : { env }), prelude: PRELUDE };
}
