import { join } from 'node:path';
import * as z from 'zod/mini';
import type { Diagnosis } from '../../../domain/diagnosis.js';
import type { Schema } from '../../../domain/schemas/common.js';
import { findVariableDataFiles } from '../../sandbox/policy/program-paths.js';
import { readRecord } from '../../storage/files.js';
import type { Agent, AgentOutcome, AgentRequest } from '../agent.js';
import { getRequestPath } from './output-files.js';
import { readSavedResult } from './read-result.js';
import { type ResolvedCommand, resolveCommand } from './resolve-command.js';
import { runCommandAgent } from './run-command-agent.js';

const savedRequestSchema: Schema<Pick<AgentRequest, 'schema'>> = z.lazy(() =>
  z.object({ schema: z.record(z.string(), z.unknown()) }),
);

export interface CommandAgentOptions {
  command: string[];
  /** The user's checkout. */
  root: string;
  /** The command that runs crash-handler-main.ts. Defaults to its built form. */
  crashHandlerArgv?: string[];
}

/** Runs any program as an agent: one JSON request on stdin, and the answer on the last line of stdout. */
export function createCommandAgent(options: CommandAgentOptions): Agent {
  const { crashHandlerArgv = [process.execPath, join(import.meta.dirname, 'agent-crash-handler.js')] } = options;
  const resolveProgram = (env: Record<string, string>): ResolvedCommand =>
    resolveCommand(options.command, options.root, env);
  return {
    name: 'command',
    credentialPattern: null,
    async findStartupError(env) {
      const program = resolveProgram(env);
      return program.kind === 'missing' ? program.reason : null;
    },
    async run(request) {
      const program = resolveProgram(request.env);
      if (program.kind === 'missing') return { kind: 'unavailable', reason: program.reason };
      const dataFiles = findVariableDataFiles(program.programPaths, { env: request.env, root: options.root });
      const programPaths = [...program.programPaths, ...dataFiles];
      return runCommandAgent({ argv: program.argv, programPaths }, request, crashHandlerArgv);
    },
    recoverOutcome: async (scratchDirectory) => recoverCommandOutcome(scratchDirectory),
    diagnose: async (env) => diagnoseProgram(resolveProgram(env)),
  };
}

function recoverCommandOutcome(scratchDirectory: string): AgentOutcome | null {
  const savedRequest = readRecord(getRequestPath(scratchDirectory), savedRequestSchema);
  const result = savedRequest && readSavedResult(scratchDirectory, savedRequest.schema);
  if (!result) return null;
  const { outcome, killed } = result;
  // Run again if the usage limit has expired, or if the program was unavailable and may have been fixed.
  const isStale = outcome.kind === 'unavailable' || (outcome.kind === 'limited' && outcome.retryAt <= Date.now());
  return killed || isStale ? null : outcome;
}

function diagnoseProgram(program: ResolvedCommand): Diagnosis[] {
  if (program.kind === 'missing') {
    return [{ topic: 'agent', level: 'fail', detail: 'The command agent cannot start.', remedy: program.reason }];
  }
  return [{ topic: 'agent', level: 'ok', detail: `The command agent runs ${program.argv[0]}.` }];
}
