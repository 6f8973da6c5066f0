import { join } from 'node:path';
import { parse as parseVariables } from 'dotenv';
import { parse } from 'smol-toml';
import { z } from 'zod';
import { expandHome } from '../../../config/paths.js';
import { readText } from '../../storage/files.js';
import type { ProfileContext, SandboxProfile } from '../launcher/program-launcher.js';
import { toHostEntries } from '../model-hosts.js';
import { getCodexAuthPath, getCodexHome } from './home.js';
import { type CodexSetting, formatSettingFlags } from './setting-flags.js';

const SETTINGS_ENTRIES = ['config.toml', 'AGENTS.md', 'AGENTS.override.md', 'models_cache.json', 'agents', 'skills'];
const OPENAI_URL = 'https://api.openai.com/v1';
const LOCAL_PROVIDER_URLS: Record<string, string> = {
  ollama: 'http://localhost:11434',
  lmstudio: 'http://localhost:1234',
};
/** These features connect to hosts that the sandbox denies. */
const OFFLINE_SETTINGS = { check_for_update_on_startup: false, 'analytics.enabled': false, 'features.plugins': false };

const optionalText = z.string().optional();
const settingsSchema = z.object({
  model_provider: z.string().default('openai'),
  openai_base_url: optionalText,
  chatgpt_base_url: z.string().default('https://chatgpt.com'),
  model_instructions_file: optionalText,
  model_catalog_json: optionalText,
  model_providers: z
    .record(
      z.string(),
      z.object({ base_url: optionalText, env_key: optionalText, requires_openai_auth: z.boolean().optional() }),
    )
    .default({}),
});

function readSettings(codexHome: string): z.output<typeof settingsSchema> {
  try {
    return settingsSchema.parse(parse(readText(join(codexHome, 'config.toml')) ?? ''));
  } catch {
    // Codex reports the error when it loads the copy.
    return settingsSchema.parse({});
  }
}

export async function createCodexProfile(context: ProfileContext): Promise<SandboxProfile> {
  const [state, codexHome] = [context.getState(), getCodexHome(context.env)];
  const userEnv = { ...parseVariables(readText(join(codexHome, '.env')) ?? ''), ...context.env };
  const { CODEX_API_KEY: _codexKey, OPENAI_API_KEY: _openAiKey, ...rest } = userEnv;
  const env: Record<string, string> = { ...rest, CODEX_HOME: state.path, CODEX_SQLITE_HOME: state.path };
  const settings = readSettings(codexHome);
  const { model_provider: id } = settings;
  const isBuiltIn = id === 'openai';
  const provider = isBuiltIn
    ? { base_url: settings.openai_base_url, requires_openai_auth: true }
    : settings.model_providers[id];
  const upstreamUrl = provider?.base_url ?? LOCAL_PROVIDER_URLS[id] ?? OPENAI_URL;
  const keyVariable = provider?.env_key ?? (provider?.requires_openai_auth ? 'CODEX_API_KEY' : undefined);
  const key = keyVariable && userEnv[keyVariable];
  const files = [settings.model_instructions_file, settings.model_catalog_json].filter((file) => file !== undefined);
  state.copyEntries(codexHome, '.', [...SETTINGS_ENTRIES, ...files.filter((file) => /^\w[\w.-]*$/.test(file))]);
  const createProfile = (hosts: string[], overrides: Record<string, CodexSetting> = {}): SandboxProfile => ({
    env,
    hosts,
    readable: files.filter((file) => /^[/~]/.test(file)).map((file) => expandHome(env, file)),
    args: formatSettingFlags({ ...OFFLINE_SETTINGS, ...overrides }),
  });

  if (key) {
    const { url, placeholderKey } = await context.startGateway({ upstreamUrl, key });
    env[keyVariable] = placeholderKey;
    return createProfile([], { [isBuiltIn ? 'openai_base_url' : `model_providers.${id}.base_url`]: url });
  }
  if (!provider?.requires_openai_auth) return createProfile(toHostEntries([upstreamUrl]));
  state.copySignIn(getCodexAuthPath(context.env), 'auth.json');
  const refreshUrl = env.CODEX_REFRESH_TOKEN_URL_OVERRIDE ?? 'https://auth.openai.com';
  return createProfile(toHostEntries([upstreamUrl, settings.chatgpt_base_url, refreshUrl]), {
    cli_auth_credentials_store: 'file',
  });
}
