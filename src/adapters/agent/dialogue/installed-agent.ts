import { join } from 'node:path';
import { readText } from '../../storage/files.js';
import type {
  Agent,
  AgentOptions,
  AgentOutcome,
  AgentRequest,
  InteractiveCommand,
  InteractiveRequest,
} from '../agent.js';
import { type ResolvedCommand, resolveCommand } from '../command/resolve-command.js';
import { type CredentialSources, diagnoseCredentials } from '../launcher/diagnose-credentials.js';
import {
  type LaunchRequest,
  openProgramLauncher,
  type ProgramDefinition,
  type ProgramLauncher,
} from '../launcher/program-launcher.js';
import { recoverDialogueOutcome } from './dialogue.js';

type Env = Record<string, string>;

/** Returns the arguments that open `request.conversation` in the program's terminal interface. */
export type InteractiveArgumentsBuilder = (
  launcher: ProgramLauncher,
  request: InteractiveRequest,
  model: string | undefined,
) => Promise<string[]>;

/** Describes an agent program that the user installs and signs in to. */
export interface AgentDescriptor extends CredentialSources {
  name: string;
  command: string[];
  /** A program that `command` spawns, and that must also be installed. */
  requiredProgram?: string;
  /** The npm packages that provide the program. Null for a custom command. */
  packages: string | null;
  /** Returns true if the program has saved credentials. */
  isLoggedIn(env: Env): boolean;
  /** Returns true if the program would read the variable `key`. Default: true. */
  usesCredential?(key: string, env: Env): boolean;
  /** Sign-in instructions for the user. */
  signInRemedy: string;
  createSandboxProfile: ProgramDefinition['createSandboxProfile'];
  continuationScope?: Agent['continuationScope'];
  transcriptPaths?: ProgramDefinition['transcriptPaths'];
  buildInteractiveArguments?: InteractiveArgumentsBuilder;
}

export function resolveHomePath(env: Env, ...path: string[]): string {
  return join(env.HOME ?? '/', ...path);
}

/**
 * Returns true if the file at `path` matches `pattern`. Existence is not enough: programs create their credential file
 * on first start and keep it after sign-out.
 */
export function hasMatchingContent(path: string, pattern = /"/): boolean {
  try {
    return pattern.test(readText(path) ?? '');
  } catch {
    return false;
  }
}

/**
 * Describes the available credential, or returns null. Does not start the program, which can take seconds, and does not
 * validate the credential.
 */
export function findSignIn(descriptor: AgentDescriptor, env: Env): string | null {
  const key = descriptor.credentialVariables.find(
    (name) => env[name] && (descriptor.usesCredential?.(name, env) ?? true),
  );
  return key ?? (descriptor.isLoggedIn(env) ? 'its own sign-in' : null);
}

export function createInstalledAgent(
  descriptor: AgentDescriptor,
  { executable, root, model }: AgentOptions,
  run: (launcher: ProgramLauncher, request: AgentRequest) => Promise<AgentOutcome>,
): Agent {
  const { title, command, requiredProgram, packages, credentialVariables } = descriptor;
  const resolveProgram = (env: Env): ResolvedCommand => {
    const program = resolveCommand(executable ? [executable, ...command.slice(1)] : command, root, env);
    const missingDependency =
      requiredProgram && resolveCommand([requiredProgram], root, env).kind === 'missing' ? requiredProgram : null;
    if (!packages || (program.kind === 'found' && !missingDependency)) return program;
    const reason = `${title} is not installed: "${missingDependency ?? executable ?? command[0]}" cannot be run. Install it with \`npm install -g ${packages}\`${executable ? `, or correct "executable" in the agent's settings` : ''}.`;
    return { kind: 'missing', reason };
  };
  const openLauncher = (argv: ProgramDefinition['argv'], request: LaunchRequest): Promise<ProgramLauncher> => {
    const dependency = requiredProgram ? resolveCommand([requiredProgram], root, request.env) : undefined;
    const dependencies = dependency?.kind === 'found' ? dependency.argv : [];
    return openProgramLauncher(
      {
        argv,
        root,
        dependencies,
        createSandboxProfile: descriptor.createSandboxProfile,
        transcriptPaths: descriptor.transcriptPaths,
      },
      request,
    );
  };
  const openInteractive = async (
    buildArguments: InteractiveArgumentsBuilder,
    request: InteractiveRequest,
  ): Promise<InteractiveCommand> => {
    const program = resolveProgram(request.env);
    if (program.kind === 'missing') throw new Error(program.reason);
    // The conversation is in the state directory of its session.
    const { scratchDirectory } = request.conversation;
    const launcher = await openLauncher([program.argv[0]], { ...request, scratchDirectory });
    try {
      const wrapped = await launcher.wrapProgram(await buildArguments(launcher, request, model));
      const release = (): void => {
        wrapped.release();
        launcher.close();
      };
      return { ...wrapped, release };
    } catch (error) {
      launcher.close();
      throw error;
    }
  };
  const { buildInteractiveArguments } = descriptor;
  return {
    name: descriptor.name,
    continuationScope: descriptor.continuationScope,
    credentialPattern: credentialVariables.length > 0 ? new RegExp(`^(${credentialVariables.join('|')})$`) : null,
    // A missing credential is not an error: it may be in a keychain, and a local model needs none.
    async findStartupError(env) {
      const program = resolveProgram(env);
      return program.kind === 'missing' ? program.reason : null;
    },
    async run(request) {
      const program = resolveProgram(request.env);
      if (program.kind === 'missing') return { kind: 'unavailable', reason: program.reason };
      const launcher = await openLauncher(program.argv, request);
      return run(launcher, request).finally(launcher.close);
    },
    openInteractive: buildInteractiveArguments && ((request) => openInteractive(buildInteractiveArguments, request)),
    recoverOutcome: recoverDialogueOutcome,
    async diagnose(env, sandbox) {
      const [topic, program, signIn] = ['agent', resolveProgram(env), findSignIn(descriptor, env)];
      if (program.kind === 'missing')
        return [{ topic, level: 'fail', detail: `${title} cannot start.`, remedy: program.reason }];
      const locationText = `${title} is at ${program.argv[0]}`;
      const credentialDiagnoses =
        signIn && sandbox.isConfined
          ? await diagnoseCredentials(descriptor, env, (scratchDirectory) =>
              openLauncher(program.argv, { role: 'review', cwd: root, env, sandbox, scratchDirectory }),
            )
          : [];
      return [
        signIn || !packages
          ? { topic, level: 'ok', detail: signIn ? `${locationText}, and uses ${signIn}.` : `${locationText}.` }
          : {
              topic,
              level: 'warn',
              detail: `${locationText}, but no sign-in was found.`,
              remedy: descriptor.signInRemedy,
            },
        ...credentialDiagnoses,
      ];
    },
  };
}
