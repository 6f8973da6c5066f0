import { existsSync, readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { parse } from 'jsonc-parser';
import { quote } from 'shell-quote';
import { z } from 'zod';
import { readJson, readText } from '../../storage/files.js';
import { resolveHomePath } from '../dialogue/installed-agent.js';
import type { ProfileContext, SandboxProfile } from '../launcher/program-launcher.js';
import { toHostEntries } from '../model-hosts.js';
import { routeProviders } from './providers.js';

type Env = Record<string, string>;

const SETTINGS_FILES = ['config.json', 'opencode.json', 'opencode.jsonc'];
/** The model catalog, and the provider that needs no sign-in. */
const OPENCODE_HOSTS = ['models.opencode.ai', 'opencode.ai'];

const providerSchema = z.looseObject({
  api: z.string().optional(),
  options: z.looseObject({ baseURL: z.string().optional(), apiKey: z.unknown().optional() }).optional(),
});
const providersSchema = z.record(z.string(), providerSchema).catch({});
const settingsSchema = z.looseObject({ provider: providersSchema }).catch({ provider: {} });

export const getOpencodeSignInPath = (env: Env): string =>
  join(env.XDG_DATA_HOME ?? resolveHomePath(env, '.local', 'share'), 'opencode', 'auth.json');

/**
 * opencode has no variable of its own for its data directory. The other entries of XDG_DATA_HOME are linked, so that
 * its commands still find the tools that are installed there.
 */
function buildPrelude(dataHome: string): string {
  return `for entry in "\${XDG_DATA_HOME:-$HOME/.local/share}"/*; do
  [ "\${entry##*/}" = opencode ] || [ ! -e "$entry" ] || ln -sfn "$entry" ${quote([dataHome])}/"\${entry##*/}"
done
export XDG_DATA_HOME=${quote([dataHome])}`;
}

export async function createOpencodeProfile(context: ProfileContext): Promise<SandboxProfile> {
  const { env } = context;
  const state = context.getState();
  const cacheDirectory = join(env.XDG_CACHE_HOME ?? resolveHomePath(env, '.cache'), 'opencode');
  const configDirectories = [
    join(env.XDG_CONFIG_HOME ?? resolveHomePath(env, '.config'), 'opencode'),
    ...(env.OPENCODE_CONFIG_DIR ? [env.OPENCODE_CONFIG_DIR] : []),
  ].filter(existsSync);
  const extraFiles = env.OPENCODE_CONFIG ? [env.OPENCODE_CONFIG] : [];
  const files = configDirectories.flatMap((directory) => SETTINGS_FILES.map((name) => join(directory, name)));
  const inlineText = env.OPENCODE_CONFIG_CONTENT ?? '';
  const texts = [...[...files, ...extraFiles].map((file) => readText(file) ?? ''), inlineText];

  const baseUrls: Record<string, string | undefined> = {};
  for (const text of texts) {
    for (const [id, { api, options }] of Object.entries(settingsSchema.parse(parse(text)).provider)) {
      const url = (options?.baseURL ?? api)?.replace(/\{env:(\w+)\}/g, (_, name: string) => env[name] ?? '');
      baseUrls[id] = url ?? baseUrls[id];
    }
  }
  const providersWithOwnKey = texts.flatMap((text) =>
    Object.entries(settingsSchema.parse(parse(text)).provider).flatMap(([id, { options }]) =>
      options?.apiKey ? id : [],
    ),
  );
  const routes = await routeProviders(context, {
    baseUrls,
    defaultBaseUrls: {
      anthropic: env.ANTHROPIC_BASE_URL ?? 'https://api.anthropic.com/v1',
      openai: env.OPENAI_BASE_URL ?? 'https://api.openai.com/v1',
      google: 'https://generativelanguage.googleapis.com/v1beta',
      openrouter: 'https://openrouter.ai/api/v1',
    },
    signedInProviders: [...Object.keys(Object(readJson(getOpencodeSignInPath(env)))), ...providersWithOwnKey],
    text: texts.join('\n'),
  });
  const inlineSettings = settingsSchema.parse(parse(inlineText));
  for (const [id, baseURL] of Object.entries(routes.gatewayUrls)) {
    const provider = inlineSettings.provider[id];
    inlineSettings.provider[id] = { ...provider, options: { ...provider?.options, baseURL } };
  }

  for (const directory of configDirectories) state.copyEntries(directory, 'config', readdirSync(directory));
  state.copySignIn(getOpencodeSignInPath(env), 'data/opencode/auth.json');
  const unlistedProviders = routes.directProviders.filter((id) => !baseUrls[id]);
  const catalog =
    unlistedProviders.length > 0 ? providersSchema.parse(readJson(join(cacheDirectory, 'models.json'))) : {};
  // opencode downloads ripgrep from GitHub into this directory, which it cannot do in the sandbox.
  const toolDirectory = join(cacheDirectory, 'bin');
  return {
    env: {
      ...routes.env,
      PATH: [env.PATH, toolDirectory].join(delimiter),
      OPENCODE_CONFIG_DIR: state.createDirectory('config'),
      OPENCODE_CONFIG_CONTENT: JSON.stringify(inlineSettings),
      OPENCODE_DISABLE_AUTOUPDATE: '1',
    },
    prelude: buildPrelude(state.createDirectory('data')),
    readable: [toolDirectory, ...extraFiles],
    hosts: [...OPENCODE_HOSTS, ...routes.hosts, ...toHostEntries(unlistedProviders.map((id) => catalog[id]?.api))],
  };
}
