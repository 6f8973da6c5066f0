import { mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { parseDocument, stringify } from 'yaml';
import { computeDigest } from '../../storage/workspace.js';
import { hasPathPrefix } from '../path-rules.js';
import type { PolicyContext } from './context.js';
import { createFileCache, type TrackPath } from './file-cache.js';
import { readSmallFile, tryStat } from './file-system.js';
import { readSafeGitConfig } from './git-config.js';
import { getGlobalNpmrcPath } from './hidden-paths.js';
import { extractRegistryHosts } from './hosts.js';
import { sanitizeLines, sanitizeValue } from './sanitize.js';

/** Copies of the user's configuration files without credentials. */
export interface ToolConfig {
  /** Read-only in the sandbox. Its name is a digest of its contents, so it never changes under a running process. */
  directory: string;
  /** The text of each file, by its path in `directory`. */
  files: Record<string, string>;
  /** The target of each symlink, by its path in `directory`. A symlink replaces the file of the same path. */
  symlinks: Record<string, string>;
  hosts: string[];
  /** The certificates and other files that the settings name. */
  referencedPaths: string[];
}

/** The entries that cargo writes in CARGO_HOME. Each is a symlink into the writable cache. */
export const CARGO_DIRECTORIES = ['registry', 'git'];
const CARGO_FILES = ['.package-cache', '.package-cache-mutate', '.global-cache'];

/** The variables that locate the files. */
const LOCATION_VARIABLE =
  /^(HOME|XDG_CONFIG_HOME|CARGO_HOME|GOENV|GIT_CONFIG_\D+|(PIP|UV)_CONFIG_FILE|npm_config_(user|global)config)$/i;
const REFERENCED_PATH =
  /\b(?:cafile|cert|cainfo|sslcainfo|\w*CaFilePath|excludesfile|attributesfile|find-links)\b[\s=:"]+(~?\/[^"\n]+)/gi;

const listExposedCredentials = ({ credentialPaths, rules }: PolicyContext): string[] =>
  credentialPaths.filter((path) => !rules.isHidden(path));

/** Keeps only the mirrors, because the other sections of Maven's settings can hold passwords in any property. */
function sanitizeMavenSettings(text: string): string {
  const mirrors = /<mirrors>[\s\S]*<\/mirrors>/.exec(text.replace(/<!--[\s\S]*?-->/g, ''))?.[0] ?? '';
  return `<settings>${mirrors.replace(/(?<=:\/\/)[^/<]*@/g, '')}</settings>\n`;
}

function sanitizeYarnSettings(text: string, env: Record<string, string>): string {
  const document = parseDocument(text);
  if (!text || document.errors.length > 0 || !document.contents) return '';
  for (const key of ['plugins', 'cacheFolder', 'globalFolder', 'injectEnvironmentFiles']) document.delete(key);
  return stringify(sanitizeValue('', document.toJS(), env));
}

async function readSanitizedFiles(
  context: PolicyContext,
  cacheDirectory: string,
  track: TrackPath,
): Promise<Pick<ToolConfig, 'files' | 'symlinks'>> {
  const { userEnv: env, home } = context;
  const configHome = env.XDG_CONFIG_HOME || join(home, '.config');
  const nativeConfigHome = process.platform === 'darwin' ? join(home, 'Library/Application Support') : configHome;
  const cargoHome = env.CARGO_HOME || join(home, '.cargo');
  const files: Record<string, string> = { gitconfig: await readSafeGitConfig(context, configHome, track) };
  const symlinks = Object.fromEntries(
    [...CARGO_DIRECTORIES, ...CARGO_FILES].map((name) => [`cargo/${name}`, join(cacheDirectory, `cargo-${name}`)]),
  );
  const exposedCredentials = listExposedCredentials(context);
  /** Copies the first existing one of `sources`. Links to it instead if `sandbox.readable` names it. */
  const copy = (name: string, sources: (string | undefined)[], sanitize = sanitizeLines): void => {
    const source = sources.find((path) => path && tryStat(track(path)));
    files[name] = source ? sanitize(readSmallFile(source), context.env) : '';
    const realPath = source && context.rules.resolve(resolve(source))?.path;
    if (realPath && exposedCredentials.some((path) => hasPathPrefix(realPath, path))) symlinks[name] = realPath;
  };
  copy('npmrc', [env.npm_config_userconfig || env.NPM_CONFIG_USERCONFIG || join(home, '.npmrc')]);
  copy('npmrc-global', [getGlobalNpmrcPath(env)]);
  copy('.yarnrc', [join(home, '.yarnrc')]);
  copy('.yarnrc.yml', [join(home, '.yarnrc.yml')], sanitizeYarnSettings);
  copy('pip.conf', [
    env.PIP_CONFIG_FILE,
    ...[configHome, nativeConfigHome].map((directory) => join(directory, 'pip/pip.conf')),
    join(home, '.pip/pip.conf'),
    '/etc/pip.conf',
  ]);
  copy('go.env', [env.GOENV || join(nativeConfigHome, 'go/env')]);
  copy('condarc', [join(home, '.condarc')]);
  copy('cargo/config.toml', [join(cargoHome, 'config'), join(cargoHome, 'config.toml')]);
  copy('cargo/credentials.toml', [join(cargoHome, 'credentials.toml')], () => '');
  copy('.m2/settings.xml', [join(home, '.m2/settings.xml')], sanitizeMavenSettings);
  for (const name of ['git/ignore', 'git/attributes']) copy(`xdg/${name}`, [join(configHome, name)], (text) => text);
  copy('xdg/uv/uv.toml', [env.UV_CONFIG_FILE, join(configHome, 'uv/uv.toml')]);
  copy('xdg/.bunfig.toml', [join(configHome, '.bunfig.toml'), join(home, '.bunfig.toml')]);
  copy('xdg/pnpm/rc', [join(configHome, 'pnpm/rc'), join(home, 'Library/Preferences/pnpm/rc')]);
  // Without `store-dir`, pnpm creates its store in the worktree, because the cache is on another mount.
  files['xdg/pnpm/rc'] += `store-dir=${cacheDirectory}/pnpm-store\n`;
  return { files, symlinks };
}

function writeConfigDirectory({ directory, files, symlinks }: ToolConfig): void {
  mkdirSync(dirname(directory), { recursive: true, mode: 0o700 });
  const stagingDirectory = mkdtempSync(`${directory}.`);
  try {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(stagingDirectory, name)), { recursive: true });
      if (!symlinks[name]) writeFileSync(join(stagingDirectory, name), text);
    }
    for (const [name, target] of Object.entries(symlinks)) symlinkSync(target, join(stagingDirectory, name));
    renameSync(stagingDirectory, directory);
  } catch (error) {
    rmSync(stagingDirectory, { recursive: true, force: true });
    // Another process may have created the same directory meanwhile.
    if (!tryStat(directory)) throw error;
  }
}

const cacheToolConfig = createFileCache<ToolConfig>();

/** Writes the sanitized copies into a subdirectory of `parentDirectory`, which no confined process can write. */
export async function prepareToolConfig(
  context: PolicyContext,
  parentDirectory: string,
  cacheDirectory: string,
): Promise<ToolConfig> {
  const { env, userEnv, home } = context;
  const locations = Object.keys(userEnv).flatMap((name) =>
    LOCATION_VARIABLE.test(name) ? `${name}=${userEnv[name]}` : [],
  );
  const variables = [...locations, ...Object.keys(env)];
  const config = await cacheToolConfig(
    [parentDirectory, ...variables, ...listExposedCredentials(context)].join('\0'),
    async (track) => {
      const { files, symlinks } = await readSanitizedFiles(context, cacheDirectory, track);
      const text = Object.values(files).join('\n');
      return {
        directory: join(parentDirectory, computeDigest(JSON.stringify([files, symlinks]), 12)),
        files,
        symlinks,
        hosts: extractRegistryHosts(text),
        referencedPaths: [...text.matchAll(REFERENCED_PATH)].map(([, path = '']) =>
          join(path.trim().replace(/^~/, home), '.'),
        ),
      };
    },
  );
  if (!tryStat(config.directory)) writeConfigDirectory(config);
  return config;
}
