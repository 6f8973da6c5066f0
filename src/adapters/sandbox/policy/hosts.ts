import { splitWords } from './words.js';

/** The hosts that serve packages and toolchains. A code host is never listed, because it accepts uploads from anyone. */
export const PACKAGE_REGISTRIES = splitWords(`
  *.npmjs.org registry.npmjs.com registry.yarnpkg.com repo.yarnpkg.com nodejs.org jsr.io npm.jsr.io
  pypi.org pypi.python.org files.pythonhosted.org conda.anaconda.org repo.anaconda.com
  crates.io index.crates.io static.crates.io static.rust-lang.org
  proxy.golang.org sum.golang.org rubygems.org index.rubygems.org
  repo.maven.apache.org repo1.maven.org plugins.gradle.org plugins-artifacts.gradle.org services.gradle.org
  downloads.gradle.org api.nuget.org globalcdn.nuget.org repo.packagist.org repo.hex.pm builds.hex.pm pub.dev`);

const CODE_HOST =
  /^((www|api|codeload|gist)\.)?(github\.com|gitlab\.com|bitbucket\.org|codeberg\.org|dev\.azure\.com)$/;

const REGISTRY_VARIABLE =
  /^(npm_config_(.*registry|disturl)|YARN_(NPM_)?REGISTRY(_SERVER)?|(COREPACK_NPM|BUN_CONFIG)_REGISTRY|(PIP|UV)_((EXTRA_)?INDEX_URL|(DEFAULT_)?INDEX|FIND_LINKS)|GOPROXY|GOSUMDB|CARGO_REGISTRIES_\w+_INDEX|RUSTUP_DIST_SERVER|NODEJS_ORG_MIRROR|JSR_URL)$/i;

/** Settings whose URL is not a registry. */
const UNRELATED_SETTING = /^\s*(init[-.]|email|user|name).*$/gim;

function toHostEntry(text: string): string[] {
  if (!URL.canParse(text)) return [];
  const { hostname, port, protocol } = new URL(text);
  if (CODE_HOST.test(hostname) || /[*${}]/.test(hostname)) return [];
  const isLoopback = /^(localhost|127\.0\.0\.1|\[::1\])$/.test(hostname);
  if (isLoopback) return [`localhost:${port || (protocol === 'https:' ? 443 : 80)}`];
  return [port ? `${hostname}:${port}` : hostname];
}

/** Returns the `sandbox.hosts` entries for the URLs in `text`, which is the user's package manager configuration. */
export function extractRegistryHosts(text: string): string[] {
  const urls = text.replace(UNRELATED_SETTING, '').match(/https?:\/\/[^\s/"'<,|]+/g) ?? [];
  return urls.flatMap(toHostEntry);
}

/** Returns the hosts of the registries that the variables in `env` name. */
export function getVariableRegistryHosts(env: Record<string, string | undefined>): string[] {
  return Object.keys(env).flatMap((name) =>
    REGISTRY_VARIABLE.test(name) ? extractRegistryHosts(env[name] ?? '') : [],
  );
}
