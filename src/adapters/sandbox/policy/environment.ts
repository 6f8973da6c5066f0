import { join } from 'node:path';
import { CACHE_VARIABLES } from './caches.js';
import type { PolicyContext } from './context.js';

/** Variables that lead to the user's credential agents, desktop session or terminal. */
const SESSION_VARIABLE =
  /^(SSH_(AUTH_SOCK|AGENT_PID)|\w*ASKPASS\w*|GIT_SSH(_COMMAND)?|GIT_CONFIG_(PARAMETERS|SYSTEM)|GCM_\w+|GPG_(AGENT_INFO|TTY)|GNOME_KEYRING_\w+|KRB5CCNAME|DBUS_\w+|VSCODE_(GIT|IPC)_\w+|TMUX(_PANE)?|STY|(WAYLAND_)?DISPLAY|XAUTHORITY|OP_SESSION\w*|UV_CONFIG_FILE)$/;

/** Variables that name an output directory. A tool falls back to its default if one is removed. */
const OUTPUT_VARIABLE =
  /^(CARGO_TARGET_DIR|GOBIN|GOTMPDIR|YARN_CACHE_FOLDER|PYTHONPYCACHEPREFIX|SCCACHE_DIR|npm_config_(store|logs)_dir)$/i;

const CREDENTIAL_GIT_KEY = /^credential\.|\.extraheader$|^core\.(askpass|sshcommand)$/i;

export interface RedirectedDirectories {
  cache: string;
  config: string;
  temporary: string;
}

/** Returns the environment of a confined process, without the XDG variables. */
export function redirectEnvironment(
  { env: originalEnv, rules }: PolicyContext,
  { cache, config, temporary }: RedirectedDirectories,
  passEnv: string[],
): Record<string, string> {
  const env: Record<string, string> = {};
  for (const [name, value] of Object.entries(originalEnv)) {
    if (SESSION_VARIABLE.test(name) && !passEnv.includes(name)) continue;
    if (OUTPUT_VARIABLE.test(name) && value.startsWith('/') && !rules.isWritable(value)) continue;
    const gitKey = name.startsWith('GIT_CONFIG_VALUE_') && originalEnv[name.replace('VALUE', 'KEY')];
    // npm reads its variables in either case, so the redirected ones must be the only ones.
    env[/^NPM_CONFIG_(CACHE|USERCONFIG|GLOBALCONFIG)$/.test(name) ? name.toLowerCase() : name] =
      gitKey && CREDENTIAL_GIT_KEY.test(gitKey) ? '' : value;
  }
  // A variable that names a directory in `sandbox.writable` is kept.
  const redirect = (name: string, path: string): void => {
    if (!rules.isWritable(env[name] ?? '')) env[name] = path;
  };
  for (const [name, subdirectory] of Object.entries(CACHE_VARIABLES)) redirect(name, `${cache}/${subdirectory}`);
  redirect('CARGO_HOME', join(config, 'cargo'));
  // The programs that `go install` and `cargo install` add come last, so that they replace no other program.
  const searchPath = [env.PATH ?? '/usr/bin:/bin', `${cache}/go/bin`, `${cache}/cargo-install/bin`];
  return {
    ...env,
    PATH: searchPath.join(':'),
    TMPDIR: temporary,
    ...Object.fromEntries(['TMP', 'TEMP'].filter((name) => name in env).map((name) => [name, temporary])),
    GIT_CONFIG_GLOBAL: join(config, 'gitconfig'),
    GIT_CONFIG_NOSYSTEM: '1',
    npm_config_userconfig: join(config, 'npmrc'),
    npm_config_globalconfig: join(config, 'npmrc-global'),
    npm_config_update_notifier: 'false',
    PIP_CONFIG_FILE: join(config, 'pip.conf'),
    GOENV: join(config, 'go.env'),
    CONDARC: join(config, 'condarc'),
    MAVEN_OPTS: `-Duser.home=${config} -Dmaven.repo.local=${cache}/maven/repository ${env.MAVEN_OPTS ?? ''}`.trim(),
  };
}
