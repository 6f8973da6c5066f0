import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { quote } from 'shell-quote';
import { z } from 'zod';
import { readJson, readText } from '../../storage/files.js';
import { resolveHomePath } from '../dialogue/installed-agent.js';
import type { ProfileContext, SandboxProfile } from '../launcher/program-launcher.js';
import { routeProviders } from './providers.js';

const SETTINGS_ENTRIES = [
  ...['settings.json', 'AGENTS.md', 'SYSTEM.md', 'APPEND_SYSTEM.md'],
  ...['bin', 'extensions', 'git', 'npm', 'prompts', 'skills'],
];

const providerSchema = z.looseObject({ baseUrl: z.string().optional(), apiKey: z.unknown().optional() });
const modelsSchema = z.looseObject({ providers: z.record(z.string(), providerSchema) }).catch({ providers: {} });

export const getPiDirectory = (env: Record<string, string>): string =>
  env.PI_CODING_AGENT_DIR ?? resolveHomePath(env, '.pi', 'agent');

export async function createPiProfile(context: ProfileContext): Promise<SandboxProfile> {
  const [state, userDirectory] = [context.getState(), getPiDirectory(context.env)];
  const text = readText(join(userDirectory, 'models.json')) ?? '';
  const models = modelsSchema.parse(parse(text));
  const providers = Object.entries(models.providers);
  const routes = await routeProviders(context, {
    baseUrls: Object.fromEntries(providers.map(([id, { baseUrl }]) => [id, baseUrl])),
    // OpenRouter is absent, because its models have different base URLs.
    defaultBaseUrls: {
      anthropic: 'https://api.anthropic.com',
      openai: 'https://api.openai.com/v1',
      google: 'https://generativelanguage.googleapis.com/v1beta',
    },
    signedInProviders: [
      ...Object.keys(Object(readJson(join(userDirectory, 'auth.json')))),
      ...providers.flatMap(([id, { apiKey }]) => (apiKey ? id : [])),
    ],
    text,
  });
  for (const [id, baseUrl] of Object.entries(routes.gatewayUrls))
    models.providers[id] = { ...models.providers[id], baseUrl };

  state.copyEntries(userDirectory, 'agent', SETTINGS_ENTRIES);
  state.writeFile('agent/models.json', JSON.stringify(models));
  state.copySignIn(join(userDirectory, 'auth.json'), 'agent/auth.json');
  return {
    env: {
      ...routes.env,
      PI_CODING_AGENT_DIR: state.createDirectory('agent'),
      PI_SKIP_VERSION_CHECK: '1',
      PI_TELEMETRY: '0',
    },
    // pi-acp writes its session index under HOME. The launch script restores HOME for pi.
    prelude: `export HOME=${quote([state.path])}`,
    hosts: routes.hosts,
  };
}
