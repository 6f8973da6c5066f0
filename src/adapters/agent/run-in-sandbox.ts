import { getErrorMessage } from '../../domain/errors.js';
import { isReadOnly, type Role } from '../../domain/task/role.js';
import { formatSection, joinParagraphs } from '../../domain/text.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import type { Agent, AgentOutcome, AgentRequest } from './agent.js';

/** Returns the prompt section that tells an agent in `role` what the sandbox allows. */
export function formatSandboxNote(role: Role): string {
  const writable = isReadOnly(role) ? 'temporary files' : 'the working directory, temporary files and package caches';
  return formatSection(
    'Sandbox',
    `You work in a sandbox. You can write only ${writable}; you cannot push or change the repository's branches; credentials are hidden; and the network reaches only package registries, servers that you start and hosts that the developer allowed. If it denies something that you need, quote the error in your answer. Do not work around it, or change the project to suit it.`,
  );
}

/** Runs `agent` and reports what the sandbox denied. The outcome is `unavailable` if the sandbox does not start. */
export async function runInSandbox(agent: Agent, request: AgentRequest): Promise<AgentOutcome> {
  let startError: string | undefined;
  const sandbox: Sandbox = {
    ...request.sandbox,
    wrap: (command, access) =>
      request.sandbox.wrap(command, access).catch((error: unknown) => {
        startError = getErrorMessage(error);
        throw error;
      }),
  };
  const outcome = await agent.run({ ...request, sandbox }).catch((error: unknown): AgentOutcome => {
    if (startError === undefined) throw error;
    return { kind: 'unavailable', reason: startError };
  });
  if (startError !== undefined) return { kind: 'unavailable', reason: startError };
  if (outcome.kind === 'limited') return outcome;

  const output =
    'reason' in outcome
      ? outcome.reason
      : Object.values(Object(outcome.answer))
          .filter((value) => typeof value === 'string')
          .join('\n');
  const denials = request.sandbox.describeDenials(output);
  if (!denials) return outcome;
  request.onActivity(denials);
  return outcome.kind === 'answered'
    ? { ...outcome, denials }
    : { ...outcome, reason: joinParagraphs(outcome.reason, denials) };
}
