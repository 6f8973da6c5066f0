import { existsSync } from 'node:fs';
import type { Config } from '../../config/config.js';
import { UserError } from '../../domain/errors.js';
import type { Redactor } from '../../domain/secrets.js';
import { joinParagraphs } from '../../domain/text.js';
import { PROCESS_MARKER_VARIABLE, stopMarkedProcesses } from '../process/process-marker.js';
import { runShell, type ShellResult } from '../process/shell.js';
import { findProgramPaths } from '../sandbox/policy/program-paths.js';
import type { SandboxAccess } from '../sandbox/sandbox.js';
import type { Workspace } from '../storage/workspace.js';
import type { WorktreeSandbox } from './worktree-sandbox.js';

export interface CommandRunnerOptions {
  workspace: Workspace;
  config: Config;
  /** The environment of every command: no secrets, and a process marker. */
  env: Record<string, string>;
  signal: AbortSignal;
  redact: Redactor;
}

export interface CommandOptions {
  variables?: Record<string, string>;
  /** Defaults to the setting `limits.commandSeconds`. */
  timeoutSeconds?: number;
  /** Defaults to true. `CI` disables the watch mode of test runners. */
  setsCiVariable?: boolean;
  onOutput?(text: string): void;
  /**
   * The user's own scripts that the command runs, and their text, whose programs stay readable. Defaults to the command
   * itself. Null if an agent wrote the command, which then has only a loopback network.
   */
  trustedSource?: { paths: string[]; text: string } | null;
}

/** Runs shell commands in one directory, in its sandbox. */
export interface CommandRunner {
  sandbox: WorktreeSandbox;
  /** The process marker of all commands. It extends the marker in the shell's environment. */
  commandMarker: string;
  /** True once a process other than an agent, such as a hook, has run here and may have left child processes. */
  hasRunProcesses: boolean;
  /** Rejects if the sandbox cannot start, so that this is never taken for a failure of `command`. */
  runCommand(command: string, options?: CommandOptions): Promise<ShellResult>;
  /**
   * Stops the background processes of earlier commands. Call it before reading or writing files from outside the
   * sandbox, because such a process could replace a path with a symlink in the meantime.
   */
  stopCommands(): Promise<void>;
  /** Stops the commands and closes the sandbox. */
  close(): Promise<void>;
}

/** The whole output of a sandbox program that exits before it starts the command. */
const SANDBOX_FAILURE_PATTERN = /^(bwrap|nsenter|sandbox-exec): [^\n]*$/;

/** The commands can write `writablePaths` in addition to what the policy of `sandbox` allows. */
export function createCommandRunner(
  sandbox: WorktreeSandbox,
  cwd: string,
  { workspace: { root }, config, env, signal, redact }: CommandRunnerOptions,
  writablePaths: string[] = [],
): CommandRunner {
  const { limits } = config.settings;
  const commandMarker = `${env[PROCESS_MARKER_VARIABLE]}command.`;

  function getAccess(
    command: string,
    source: CommandOptions['trustedSource'] = { paths: [], text: command },
  ): SandboxAccess {
    if (!source) return { isOffline: true };
    return {
      programPaths: [
        ...source.paths.filter((path) => existsSync(path)),
        ...findProgramPaths(source.text, { env, root }),
      ],
    };
  }

  async function runCommand(command: string, options: CommandOptions = {}): Promise<ShellResult> {
    const { variables, timeoutSeconds = limits.commandSeconds, setsCiVariable = true } = options;
    signal.throwIfAborted();
    const commandEnv = {
      ...(setsCiVariable && { CI: 'true' }),
      ...env,
      ...variables,
      [PROCESS_MARKER_VARIABLE]: commandMarker,
    };
    const wrapped = await sandbox.wrap(
      { argv: ['sh', '-c', command], env: commandEnv },
      { ...getAccess(command, options.trustedSource), writable: writablePaths },
    );
    runner.hasRunProcesses = true;
    const result = await runShell(wrapped.argv, {
      cwd,
      env: wrapped.env,
      limits: { seconds: timeoutSeconds, idleSeconds: limits.commandIdleSeconds },
      signal,
      redact,
      onOutput: options.onOutput,
    }).finally(() => wrapped.release());
    if (sandbox.isConfined && !result.passed && SANDBOX_FAILURE_PATTERN.test(result.output))
      throw new UserError('sandbox', `The sandbox cannot start a command: ${result.output}. Run \`forman doctor\`.`);
    // Also called after a success, so that a later failure does not report this command's denials.
    const denials = sandbox.describeDenials(result.passed ? '' : result.output);
    return result.passed || !denials ? result : { ...result, output: joinParagraphs(result.output, redact(denials)) };
  }

  async function stopCommands(): Promise<void> {
    if (runner.hasRunProcesses) await stopMarkedProcesses(commandMarker);
    runner.hasRunProcesses = false;
  }

  const runner: CommandRunner = {
    sandbox,
    commandMarker,
    hasRunProcesses: false,
    runCommand,
    stopCommands,
    close: () => stopCommands().finally(() => sandbox.close()),
  };
  return runner;
}
