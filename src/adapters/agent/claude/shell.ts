import { delimiter, isAbsolute, join } from 'node:path';
import { quote } from 'shell-quote';
import which from 'which';
import { isReadOnly } from '../../../domain/task/role.js';
import { executeProcess } from '../../process/execute.js';
import { isWithinDirectory } from '../../sandbox/paths.js';
import { writeText } from '../../storage/files.js';
import type { AgentRequest } from '../agent.js';
import { CLAUDE_CREDENTIAL_VARIABLES } from './sign-in.js';

const DEFAULT_PATH = '/usr/bin:/bin';
const PROBE_TIMEOUT_MS = 60_000;
/** Claude adds the address and token of its own control socket to the environment of commands. */
const HIDDEN_VARIABLES = [
  ...CLAUDE_CREDENTIAL_VARIABLES,
  'CLAUDE_CODE_MESSAGING_SOCKET',
  'CLAUDE_CODE_MESSAGING_TOKEN',
];
const SHELL_VARIABLE_NAME = /^[A-Za-z_]\w*$/;

/**
 * The launch commands are in a variable, because they contain `passEnv` values, which must not be saved. The login flag
 * is dropped, because /etc/profile would replace PATH.
 */
const SHELL_SCRIPT = `#!/bin/sh
if [ "$2" = -l ]; then shift 2; set -- -c "$@"; fi
eval "\${FORMAN_SHELL_LAUNCH:?}"
`;
/** If Claude rejects the script, it falls back to the system's shell, in which every command must fail. */
const GUARD_SCRIPT = `[ -z "\${FORMAN_SHELL_LAUNCH+set}" ] || { echo 'This shell is outside the sandbox.' >&2; exit 126; }\n`;

/** Claude's own git would run outside the sandbox, with a git directory whose configuration its commands can write. */
const GIT_STUB = '#!/bin/sh\nexit 128\n';

export interface ClaudeShell {
  /** The variables that make Claude run its commands in this shell, and no other program from the worktree. */
  variables: Record<string, string>;
  release(): void;
}

/**
 * Creates the shell through which Claude, which runs outside the sandbox with its credential, starts every command.
 * `claudeEnv` is Claude's own environment. Throws if the shell does not start.
 */
export async function createClaudeShell(
  request: Pick<AgentRequest, 'role' | 'cwd' | 'env' | 'sandbox' | 'scratchDirectory'>,
  claudeEnv: Record<string, string>,
): Promise<ClaudeShell> {
  const { sandbox, scratchDirectory, cwd } = request;
  // Claude must not find a program in the worktree.
  const searchPath = (claudeEnv.PATH ?? DEFAULT_PATH)
    .split(delimiter)
    .filter((entry) => isAbsolute(entry) && !isWithinDirectory(cwd, entry));
  const bash = which.sync('bash', { path: searchPath.join(delimiter), nothrow: true }) ?? '/bin/bash';
  const env = Object.fromEntries(Object.entries(request.env).filter(([name]) => !HIDDEN_VARIABLES.includes(name)));
  const command = await sandbox.wrap(
    { argv: [bash], env: { ...env, SHELL: bash } },
    { isWorktreeReadOnly: isReadOnly(request.role) },
  );

  // Claude accepts only a shell whose name contains "bash" or "zsh", and sources CLAUDE_ENV_FILE before each command.
  const [script, envFile] = [join(scratchDirectory, 'sandboxed-bash'), join(scratchDirectory, 'before-command.sh')];
  writeText(script, SHELL_SCRIPT, { mode: 0o700 });
  // Claude's shell snapshot, if it could be written, sets PATH to Claude's own.
  writeText(envFile, `${GUARD_SCRIPT}export PATH=${quoteWord(command.env.PATH ?? DEFAULT_PATH)}\n`);
  const stubDirectory = join(scratchDirectory, 'bin');
  writeText(join(stubDirectory, 'git'), GIT_STUB, { mode: 0o700 });
  const shellVariables = {
    PATH: [stubDirectory, ...searchPath].join(delimiter),
    SHELL: script,
    CLAUDE_CODE_SHELL: script,
    CLAUDE_ENV_FILE: envFile,
  };
  const launchEnv: Record<string, string> = { ...claudeEnv, ...shellVariables };
  const removedNames = [...Object.keys(launchEnv), ...HIDDEN_VARIABLES, 'FORMAN_SHELL_LAUNCH'].filter(
    (name) => SHELL_VARIABLE_NAME.test(name) && !(name in command.env),
  );
  const assignments = Object.entries(command.env)
    .filter(([name, value]) => SHELL_VARIABLE_NAME.test(name) && launchEnv[name] !== value)
    .map(([name, value]) => `export ${name}=${quoteWord(value)}`);
  const launch = [
    `unset ${removedNames.join(' ')}`,
    ...assignments,
    `exec ${command.argv.map(quoteWord).join(' ')} "$@"`,
  ];
  const variables = { ...shellVariables, FORMAN_SHELL_LAUNCH: launch.join('\n') };

  const probe = { program: script, args: ['-c', 'true'], cwd, timeoutMs: PROBE_TIMEOUT_MS };
  const { code, stderr } = await executeProcess({ ...probe, env: { ...claudeEnv, ...variables } });
  if (code === 0) return { variables, release: command.release };
  command.release();
  throw new Error(`bash does not start in the sandbox (${stderr.trim() || `exit status ${code}`})`);
}

const quoteWord = (word: string): string => quote([word]);
