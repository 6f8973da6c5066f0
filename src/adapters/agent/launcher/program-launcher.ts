import { addNodeCertificateVariable } from '../../../config/network-variables.js';
import { isReadOnly } from '../../../domain/task/role.js';
import { findProgramPaths } from '../../sandbox/policy/program-paths.js';
import type { SandboxAccess, SandboxedCommand } from '../../sandbox/sandbox.js';
import type { AgentRequest } from '../agent.js';
import { toHostEntries } from '../model-hosts.js';
import { type AgentProcess, spawnAgentProcess } from './agent-process.js';
import { copyTranscripts, removeTranscripts } from './copy-transcripts.js';
import { type GatewayOptions, type ModelGateway, startModelGateway } from './model-gateway.js';
import { getStateDirectoryPath, openStateDirectory, type StateDirectory } from './state-directory.js';

type Env = Record<string, string>;

export interface ProfileContext {
  env: Env;
  /** Opens the session's state directory in the first call. */
  getState(): StateDirectory;
  /** Starts a gateway that the program may connect to. */
  startGateway(options: GatewayOptions): Promise<ModelGateway>;
}

/** How one agent program runs in the sandbox. */
export interface SandboxProfile extends Pick<SandboxAccess, 'hosts' | 'readable'> {
  /** The complete environment. */
  env: Env;
  /** Appended to the program's arguments by its adapter. */
  args?: string[];
  /** Shell commands that run in the sandbox before the program, and see the variables that the sandbox sets. */
  prelude?: string;
}

export interface ProgramDefinition {
  argv: [string, ...string[]];
  /** The user's checkout. */
  root: string;
  /** The absolute paths of other programs that `argv` starts. */
  dependencies: string[];
  /** The entries of the state directory that hold the program's conversations. */
  transcriptPaths?: string[] | undefined;
  createSandboxProfile(context: ProfileContext): SandboxProfile | Promise<SandboxProfile>;
}

/** Starts the processes of one session: in the sandbox, with a private state directory, unless that is disabled. */
export interface ProgramLauncher {
  readonly env: Env;
  readonly profileArgs: string[];
  getState(): StateDirectory;
  /**
   * Copies the conversations of the session that owns `scratchDirectory`. Returns false without a sandbox: the program
   * then has them in the user's own directory, where concurrent sessions would append to the same one.
   */
  copyTranscripts(scratchDirectory: string): boolean;
  /** Deletes the copies, because a corrupt one can keep the program from starting. */
  removeTranscripts(): void;
  /** Returns the user's sign-in files of which the program has a copy. */
  listSignInFiles(): string[];
  /** Returns the paths that the program can write, other than its state directory. */
  listWritablePaths(): Promise<string[]>;
  /** Appends `args` to the program's command, and `variables` to its environment. */
  wrapProgram(args: string[], variables?: Env): Promise<SandboxedCommand>;
  spawnProgram(args: string[], variables?: Env): Promise<AgentProcess>;
  close(): void;
}

export type LaunchRequest = Pick<AgentRequest, 'role' | 'cwd' | 'env' | 'hostEnv' | 'sandbox' | 'scratchDirectory'>;

export async function openProgramLauncher(
  definition: ProgramDefinition,
  request: LaunchRequest,
): Promise<ProgramLauncher> {
  const { argv, root, dependencies } = definition;
  const { role, cwd, sandbox, scratchDirectory } = request;
  const env = addNodeCertificateVariable(request.env);
  const gateways: ModelGateway[] = [];
  let state: StateDirectory | undefined;
  const getState = (): StateDirectory => {
    state ??= openStateDirectory(env, scratchDirectory);
    return state;
  };
  const startGateway = async (options: GatewayOptions): Promise<ModelGateway> => {
    const gateway = await startModelGateway(options, request.hostEnv ?? env);
    gateways.push(gateway);
    return gateway;
  };
  const close = (): void => {
    for (const gateway of gateways) gateway.close();
    state?.close();
  };

  let profile: SandboxProfile = { env };
  try {
    if (sandbox.isConfined) profile = await definition.createSandboxProfile({ env, getState, startGateway });
  } catch (error) {
    close();
    throw error;
  }
  const prefix = profile.prelude ? ['/bin/sh', '-c', `${profile.prelude}\nexec "$@"`, 'sh'] : [];
  const wrapProgram = (args: string[], variables?: Env): Promise<SandboxedCommand> =>
    sandbox.wrap(
      { argv: [...prefix, ...argv, ...args], env: { ...profile.env, ...variables } },
      {
        isWorktreeReadOnly: isReadOnly(role),
        programPaths: [...findProgramPaths(argv, { env, root }), ...dependencies],
        readable: [...(profile.readable ?? []), ...(state?.linkedDirectories ?? [])],
        writable: state ? [state.path] : [],
        hosts: [...(profile.hosts ?? []), ...toHostEntries(gateways.map(({ url }) => url))],
      },
    );
  return {
    env: profile.env,
    profileArgs: profile.args ?? [],
    getState,
    copyTranscripts(sourceScratchDirectory) {
      if (!sandbox.isConfined || !definition.transcriptPaths) return false;
      copyTranscripts(getStateDirectoryPath(env, sourceScratchDirectory), getState().path, definition.transcriptPaths);
      return true;
    },
    removeTranscripts: () => state && removeTranscripts(state.path, definition.transcriptPaths ?? []),
    listSignInFiles: () => state?.signInFiles ?? [],
    async listWritablePaths() {
      const { writablePaths = [], release } = await wrapProgram([]);
      release();
      return writablePaths.filter((path) => path !== state?.path);
    },
    wrapProgram,
    spawnProgram: async (args, variables) => spawnAgentProcess(await wrapProgram(args, variables), cwd),
    close,
  };
}
