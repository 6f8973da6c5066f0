import type { ProfileContext } from '../launcher/program-launcher.js';
import { toHostEntries } from '../model-hosts.js';

/** The providers whose key can stay outside the sandbox, by the id that opencode and pi both use. */
const KEY_VARIABLES_BY_PROVIDER: Record<string, string[]> = {
  anthropic: ['ANTHROPIC_API_KEY'],
  openai: ['OPENAI_API_KEY'],
  google: ['GEMINI_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY'],
  openrouter: ['OPENROUTER_API_KEY'],
  opencode: ['OPENCODE_API_KEY'],
};
const OPENAI_HOSTS = ['api.openai.com', 'auth.openai.com', 'chatgpt.com'];
const GOOGLE_HOSTS = ['generativelanguage.googleapis.com', 'oauth2.googleapis.com'];
/** The API and token refresh hosts of the built-in providers. */
const HOSTS_BY_PROVIDER: Record<string, string[]> = {
  anthropic: ['api.anthropic.com', 'platform.claude.com'],
  cerebras: ['api.cerebras.ai'],
  deepseek: ['api.deepseek.com'],
  'github-copilot': ['*.githubcopilot.com'],
  google: GOOGLE_HOSTS,
  'google-ai-ultra': GOOGLE_HOSTS,
  groq: ['api.groq.com'],
  'kimi-coding': ['api.kimi.com', 'auth.kimi.com'],
  mistral: ['api.mistral.ai'],
  openai: OPENAI_HOSTS,
  'openai-codex': OPENAI_HOSTS,
  opencode: ['opencode.ai'],
  'opencode-go': ['opencode.ai'],
  openrouter: ['openrouter.ai'],
  xai: ['api.x.ai', 'auth.x.ai'],
  zai: ['api.z.ai'],
};

export interface ProviderSettings {
  /** The base URL from the user's settings, by provider id. Undefined for a provider that is configured without one. */
  baseUrls: Record<string, string | undefined>;
  /** The default base URL of each provider that accepts a replacement. */
  defaultBaseUrls: Record<string, string>;
  /** The providers that have an entry in the sign-in file, which takes precedence over a variable. */
  signedInProviders: string[];
  /** The text of the user's settings. A key variable that it mentions may serve another provider, and is kept. */
  text: string;
}

export interface ProviderRoutes {
  /** The environment, with a placeholder for each key that a gateway adds. */
  env: Record<string, string>;
  /** The base URLs to override, by provider id. */
  gatewayUrls: Record<string, string>;
  /** The hosts of the other providers that the user has set up. */
  hosts: string[];
  directProviders: string[];
}

/** Decides, for each provider of a multi-provider program, whether it is reached through a gateway or directly. */
export async function routeProviders(context: ProfileContext, settings: ProviderSettings): Promise<ProviderRoutes> {
  const { baseUrls, defaultBaseUrls, signedInProviders, text } = settings;
  const env = { ...context.env };
  const gatewayUrls: Record<string, string> = {};
  const providers = new Set([...signedInProviders, ...Object.keys(baseUrls)]);
  for (const [provider, variables] of Object.entries(KEY_VARIABLES_BY_PROVIDER)) {
    const names = variables.filter((name) => env[name]);
    const key = names.map((name) => env[name]).find(Boolean);
    if (!key) continue;
    providers.add(provider);
    if (names.some((name) => text.includes(name))) continue;
    if (signedInProviders.includes(provider)) {
      for (const name of names) delete env[name];
      continue;
    }
    const upstreamUrl = baseUrls[provider] ?? defaultBaseUrls[provider];
    if (!defaultBaseUrls[provider] || !upstreamUrl || !URL.canParse(upstreamUrl)) continue;
    const gateway = await context.startGateway({ upstreamUrl, key });
    for (const name of names) env[name] = gateway.placeholderKey;
    gatewayUrls[provider] = gateway.url;
    providers.delete(provider);
  }
  const hosts = [...providers].flatMap((id) =>
    baseUrls[id] ? toHostEntries([baseUrls[id]]) : (HOSTS_BY_PROVIDER[id] ?? []),
  );
  return { env, gatewayUrls, hosts, directProviders: [...providers] };
}
