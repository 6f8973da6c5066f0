/** The API hosts of the common model vendors. None of them accepts a credential for a code host. */
const VENDOR_API_HOSTS = [
  'api.anthropic.com',
  'api.openai.com',
  'generativelanguage.googleapis.com',
  'openrouter.ai',
  'api.mistral.ai',
  'api.x.ai',
  'api.deepseek.com',
  'api.groq.com',
];
const MODEL_VENDOR =
  /(^|_)(ANTHROPIC|CLAUDE|OPENAI|GEMINI|VERTEX|OPENROUTER|MISTRAL|XAI|DEEPSEEK|GROQ|OLLAMA|LITELLM|LLM|MODEL|PROVIDER)_/;
const ENDPOINT_SUFFIX = /_(BASE_URL|API_BASE|API_URL|ENDPOINT)$/;
const LOOPBACK_HOSTNAME = /^(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])$/;
/** A Copilot token is also a GitHub credential, so no agent is granted the hosts that accept a push. */
const CODE_HOSTNAME = /^((api|ssh|uploads|www)\.)?github\.com$/;

/** Converts `urls` to entries of `SandboxAccess.hosts`. Ignores values that are not HTTP URLs, and GitHub's hosts. */
export function toHostEntries(urls: (string | undefined)[]): string[] {
  return urls.flatMap((text) => {
    const url = text && URL.canParse(text) ? new URL(text) : null;
    if (!url || !/^https?:$/.test(url.protocol) || CODE_HOSTNAME.test(url.hostname)) return [];
    if (!LOOPBACK_HOSTNAME.test(url.hostname)) return [url.host];
    return [`localhost:${url.port || (url.protocol === 'https:' ? 443 : 80)}`];
  });
}

/**
 * Returns the hosts of the model endpoint variables in `env`, such as OPENAI_BASE_URL. The name must include a vendor,
 * because an application's own APP_BASE_URL is not a model endpoint.
 */
export function listEndpointVariableHosts(env: Record<string, string>): string[] {
  const names = Object.keys(env).filter((name) => MODEL_VENDOR.test(name) && ENDPOINT_SUFFIX.test(name));
  return toHostEntries(names.map((name) => env[name]));
}

/** Returns the hosts to grant an agent program whose model vendor is unknown. */
export function listCommonModelHosts(env: Record<string, string>): string[] {
  return [...new Set([...VENDOR_API_HOSTS, ...listEndpointVariableHosts(env)])];
}
