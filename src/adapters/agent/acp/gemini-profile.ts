import { join } from 'node:path';
import { parse as parseVariables } from 'dotenv';
import { parse } from 'jsonc-parser';
import { z } from 'zod';
import { readText } from '../../storage/files.js';
import { resolveHomePath } from '../dialogue/installed-agent.js';
import type { ProfileContext, SandboxProfile } from '../launcher/program-launcher.js';
import { toHostEntries } from '../model-hosts.js';

type Env = Record<string, string>;

const SETTINGS_ENTRIES = [
  ...['GEMINI.md', 'google_accounts.json', 'installation_id'],
  ...['agents', 'commands', 'extensions', 'policies', 'skills'],
];
const GOOGLE_SIGN_IN_HOSTS = ['cloudcode-pa.googleapis.com', 'oauth2.googleapis.com', 'www.googleapis.com'];

const settingsSchema = z
  .looseObject({
    privacy: z.looseObject({}).optional(),
    security: z.looseObject({ auth: z.looseObject({ selectedType: z.string().optional() }).optional() }).optional(),
  })
  .catch({});

export const getGeminiDirectory = (env: Env): string =>
  env.GEMINI_CLI_HOME ? join(env.GEMINI_CLI_HOME, '.gemini') : resolveHomePath(env, '.gemini');

function listVertexHosts({ GOOGLE_VERTEX_BASE_URL: baseUrl, GOOGLE_CLOUD_LOCATION: location }: Env): string[] {
  const regionalHosts = location
    ? [`${location}-aiplatform.googleapis.com`, `aiplatform.${location}.rep.googleapis.com`]
    : [];
  return [
    'oauth2.googleapis.com',
    ...(baseUrl ? toHostEntries([baseUrl]) : ['aiplatform.googleapis.com', ...regionalHosts]),
  ];
}

export async function createGeminiProfile(context: ProfileContext): Promise<SandboxProfile> {
  const [state, userDirectory] = [context.getState(), getGeminiDirectory(context.env)];
  const userEnv = { ...parseVariables(readText(join(userDirectory, '.env')) ?? ''), ...context.env };
  const { GEMINI_API_KEY: key, GOOGLE_API_KEY: vertexKey, GOOGLE_APPLICATION_CREDENTIALS: keyFile, ...rest } = userEnv;
  // Gemini CLI's own sandbox needs Docker or Seatbelt, neither of which works inside this one.
  const env: Env = { ...rest, GEMINI_CLI_HOME: state.path, GEMINI_SANDBOX: 'false' };
  const settings = settingsSchema.parse(parse(readText(join(userDirectory, 'settings.json')) ?? ''));
  const selectedType =
    settings.security?.auth?.selectedType ?? (env.GOOGLE_GEMINI_BASE_URL ? 'gateway' : 'gemini-api-key');
  // The type is explicit, because the gateway's URL would change the default. The statistics host is not reachable.
  settings.security = { ...settings.security, auth: { ...settings.security?.auth, selectedType } };
  settings.privacy = { ...settings.privacy, usageStatisticsEnabled: false };
  state.copyEntries(userDirectory, '.gemini', SETTINGS_ENTRIES);
  state.writeFile('.gemini/settings.json', JSON.stringify(settings));

  if (selectedType === 'vertex-ai') {
    const credentials = {
      ...(vertexKey && { GOOGLE_API_KEY: vertexKey }),
      ...(keyFile && { GOOGLE_APPLICATION_CREDENTIALS: keyFile }),
    };
    return { env: { ...env, ...credentials }, hosts: listVertexHosts(env), readable: keyFile ? [keyFile] : [] };
  }
  if (selectedType !== 'gemini-api-key' && selectedType !== 'gateway') {
    state.copySignIn(join(userDirectory, 'oauth_creds.json'), '.gemini/oauth_creds.json');
    return { env, hosts: [...GOOGLE_SIGN_IN_HOSTS, ...toHostEntries([env.CODE_ASSIST_ENDPOINT])] };
  }
  const upstreamUrl = env.GOOGLE_GEMINI_BASE_URL || 'https://generativelanguage.googleapis.com';
  if (!key) return { env, hosts: toHostEntries([upstreamUrl]) };
  const { url, placeholderKey } = await context.startGateway({ upstreamUrl, key });
  return { env: { ...env, GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: placeholderKey } };
}
