import { UserError } from '../../domain/errors.js';
import { toSingleLine } from '../../domain/text.js';
import { executeProcess } from '../process/execute.js';

/** A program that runs once at each login, and again after `RETRY_DELAY_SECONDS` if it fails. */
export interface ServiceDefinition {
  argv: string[];
  /** Stored in a file, so it must not contain secrets. */
  env: Record<string, string>;
  logPath: string;
}

/** The operating system's manager of per-user services, for one service. */
export interface ServiceManager {
  kind: 'systemd' | 'launchd';
  /** The file that defines the service. */
  path: string;
  /** Returns the content of the file at `path`. */
  formatDefinition(definition: ServiceDefinition): string;
  /** Returns true if the file content `text` starts the script `scriptPath`. */
  startsScript(text: string, scriptPath: string): boolean;
  enable(): Promise<void>;
  /** Succeeds if the service is already disabled. Leaves running processes alone. */
  disable(): Promise<void>;
  /** Returns why the service would not start at login, with the remedy, or null. */
  findProblem(): Promise<string | null>;
}

export const RETRY_DELAY_SECONDS = 60;
const COMMAND_TIMEOUT_MS = 30_000;

export interface ManagerCommandResult {
  succeeded: boolean;
  output: string;
}

export async function runManagerCommand(
  [program, ...args]: [string, ...string[]],
  env: Record<string, string | undefined>,
): Promise<ManagerCommandResult> {
  const { code, stdout, stderr } = await executeProcess({
    program,
    args,
    cwd: '/',
    env,
    timeoutMs: COMMAND_TIMEOUT_MS,
  });
  return { succeeded: code === 0, output: `${stdout}${stderr}`.trim() };
}

export function createEnableError(kind: ServiceManager['kind'], output: string): UserError {
  return new UserError(
    'no_service_manager',
    `${kind} could not enable the service (${toSingleLine(output, 300) || 'no error output'}). Run this command in a login session that ${kind} manages, or add \`forman service start\` to your own start-up script.`,
  );
}
