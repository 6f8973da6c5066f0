import { basename, dirname, join, resolve } from 'node:path';
import { hasPathPrefix } from '../path-rules.js';
import type { PolicyContext } from './context.js';
import { createFileCache } from './file-cache.js';
import { listEntries } from './file-system.js';
import { getVariablePaths } from './hidden-paths.js';
import { exposeBinDirectory, exposeInstallation, exposePath } from './installations.js';
import { tryReadLink } from './path-resolver.js';
import { splitWords } from './words.js';

/** Relative to the home directory. */
const HOME_TOOLCHAINS = [
  ...splitWords(`
    .nvm .fnm .volta .nodenv .n n .asdf .proto .pyenv .rbenv .rvm .rubies .gem .goenv .gvm .jenv .jdks .sdkman .rustup
    .cargo/bin .cargo/env go/bin .bun/bin .bun/install/global .deno/bin .dotnet .ghcup .opam .juliaup .rye .pixi/envs
    .local/pipx .conda/envs miniconda3 anaconda3 miniforge3 mambaforge micromamba .nix-profile .local/state/nix/profiles
    .linuxbrew .swiftly Android/Sdk Library/Android/sdk Library/pnpm Library/Python Library/Java .tool-versions .nvmrc
    .node-version .python-version .ruby-version Library/Caches/ms-playwright Library/Caches/Cypress`),
  'Library/Application Support/fnm',
];

/** Relative to an XDG base directory: its variable, its default in the home directory, and the toolchains in it. */
const XDG_TOOLCHAINS: [string, string, string[]][] = [
  ['XDG_DATA_HOME', '.local/share', splitWords('fnm mise pnpm pipx uv/python uv/tools pypoetry gem mamba fonts')],
  ['XDG_CONFIG_HOME', '.config', splitWords('nvm mise/config.toml')],
  ['XDG_STATE_HOME', '.local/state', ['mise/trusted-configs']],
  ['XDG_CACHE_HOME', '.cache', splitWords('ms-playwright puppeteer Cypress')],
];

/** Variables that name a toolchain, a library directory or certificates. */
const PATH_VARIABLES = splitWords(`
  NVM_DIR FNM_DIR VOLTA_HOME N_PREFIX NODENV_ROOT ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR PROTO_HOME PYENV_ROOT RBENV_ROOT
  GEM_HOME GEM_PATH RUSTUP_HOME GOROOT GOBIN SDKMAN_DIR JAVA_HOME MAVEN_HOME M2_HOME GRADLE_HOME ANDROID_HOME
  ANDROID_SDK_ROOT DOTNET_ROOT BUN_INSTALL DENO_INSTALL PNPM_HOME CONDA_PREFIX MAMBA_ROOT_PREFIX VIRTUAL_ENV PIPX_HOME
  UV_PYTHON_INSTALL_DIR UV_TOOL_DIR HOMEBREW_PREFIX PLAYWRIGHT_BROWSERS_PATH PUPPETEER_CACHE_DIR CYPRESS_CACHE_FOLDER
  NODE_PATH PYTHONPATH PYTHONHOME PERL5LIB LD_LIBRARY_PATH LIBRARY_PATH CPATH PKG_CONFIG_PATH PIP_FIND_LINKS
  UV_FIND_LINKS PIP_CONSTRAINT NODE_EXTRA_CA_CERTS SSL_CERT_FILE SSL_CERT_DIR NIX_SSL_CERT_FILE CURL_CA_BUNDLE
  REQUESTS_CA_BUNDLE AWS_CA_BUNDLE GIT_SSL_CAINFO PIP_CERT CARGO_HTTP_CAINFO DENO_CERT npm_config_cafile
  NPM_CONFIG_CAFILE CHROME_BIN CHROME_PATH PUPPETEER_EXECUTABLE_PATH`);

/** The commands in these directories belong to the operating system, and there are thousands. */
const SYSTEM_BIN_DIRECTORY = /^(\/usr)?\/s?bin$/;

const cacheSymlinkTargets = createFileCache<string[]>();

/** Returns the targets of the symlinks in `directory` that point out of it. */
function listSymlinkTargets(directory: string): Promise<string[]> {
  return cacheSymlinkTargets(directory, (track) => {
    const targets = listEntries(track(directory))
      .filter((entry) => entry.isSymbolicLink())
      .map(({ name }) => resolve(directory, tryReadLink(join(directory, name)) ?? name));
    return [...new Set(targets)].filter(
      (target) =>
        dirname(target) !== directory && !/^\/(nix|opt\/homebrew|usr\/(lib|share|local\/Cellar))\//.test(target),
    );
  });
}

/** Exposes every PATH entry with its installation prefix and the targets of its symlinks. */
export async function exposeSearchPath(context: PolicyContext): Promise<void> {
  const { rules, env } = context;
  const directories = new Set(getVariablePaths(env, ['PATH']).flatMap((entry) => rules.follow(entry)?.path ?? []));
  for (const directory of directories) {
    if (SYSTEM_BIN_DIRECTORY.test(directory) || rules.isWritable(directory)) continue;
    exposeBinDirectory(context, directory);
    if (basename(directory) === '.bin') continue;
    for (const target of await listSymlinkTargets(directory)) {
      const file = rules.follow(target);
      // A command that is linked to the checkout, as by `npm link`, must not expose it to every process.
      if (file && !file.isDirectory && !hasPathPrefix(file.path, context.checkout)) exposeInstallation(context, target);
    }
  }
}

/** Exposes the toolchains, the paths that variables name, and forman's own installation. */
export function exposeToolchains(context: PolicyContext): void {
  const { rules, env, home } = context;
  for (const name of HOME_TOOLCHAINS) rules.expose(`${home}/${name}`);
  for (const [variable, defaultDirectory, names] of XDG_TOOLCHAINS) {
    const [directory = `${home}/${defaultDirectory}`] = getVariablePaths(env, [variable]);
    for (const name of names) rules.expose(`${directory}/${name}`);
  }
  rules.expose('/home/linuxbrew/.linuxbrew');
  for (const directory of getVariablePaths(env, ['CARGO_HOME', 'GOPATH'])) rules.expose(`${directory}/bin`);
  for (const path of getVariablePaths(env, PATH_VARIABLES)) exposePath(context, path);
  for (const [preloadedFile] of env.NODE_OPTIONS?.matchAll(/(?<=[\s="]|file:\/\/)\/[^\s"]+/g) ?? [])
    exposeInstallation(context, resolve(preloadedFile));
  exposeInstallation(context, process.execPath);
  const packageDirectory = dirname(import.meta.dirname);
  for (const path of [import.meta.dirname, `${packageDirectory}/package.json`]) exposePath(context, path);
  // Not `exposePath`, which would examine each of several hundred packages for every command.
  rules.expose(`${packageDirectory}/node_modules`);
}
