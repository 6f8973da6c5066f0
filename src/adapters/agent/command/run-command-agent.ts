import { ftruncateSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { createSecretRedactor } from '../../../domain/secrets.js';
import { isReadOnly } from '../../../domain/task/role.js';
import type { Command } from '../../sandbox/sandbox.js';
import { readRecord, writeRecord } from '../../storage/files.js';
import { retryWhileDiskFull } from '../../storage/storage-fault.js';
import type { AgentOutcome, AgentRequest } from '../agent.js';
import { listCommonModelHosts } from '../model-hosts.js';
import { signalProcessGroup, stopProcessGroup } from '../process-group.js';
import { startCrashHandler } from './crash-handler.js';
import { closeOutputFiles, createOutputFiles, readOutput, saveOutput } from './output-files.js';
import { createProgressReporter } from './progress.js';
import { readSavedResult } from './read-result.js';
import { buildWrapperArgv, spawnWrappedProcess } from './wrapper.js';

const sessionCostSchema = z.lazy(() => z.object({ sessionId: z.string(), usd: z.number() }));

const POLL_INTERVAL_MS = 100;
const MAX_OUTPUT_MIB = 256;
const MAX_OUTPUT_BYTES = MAX_OUTPUT_MIB * 1024 * 1024;
const STOPPED_OUTCOME: AgentOutcome = { kind: 'failed', reason: 'The agent was stopped.' };

export async function runCommandAgent(
  { argv, programPaths }: { argv: string[]; programPaths: string[] },
  request: AgentRequest,
  crashHandlerArgv: string[],
): Promise<AgentOutcome> {
  const { env, role, sandbox, signal } = request;
  const command = await sandbox.wrap(
    { argv: buildWrapperArgv(argv), env },
    { isWorktreeReadOnly: isReadOnly(role), programPaths, hosts: listCommonModelHosts(env) },
  );
  try {
    return signal.aborted ? STOPPED_OUTCOME : await runProcess(command, request, crashHandlerArgv);
  } finally {
    command.release();
  }
}

async function runProcess(command: Command, request: AgentRequest, crashHandlerArgv: string[]): Promise<AgentOutcome> {
  const { signal, scratchDirectory, schema, getSecrets } = request;
  const redact = createSecretRedactor(getSecrets);
  const output = createOutputFiles(scratchDirectory, schema);
  request.onMessageSent?.('prompt', request.prompt);
  const { pid, exited } = spawnWrappedProcess(command, request, output);
  const crashHandler =
    pid === undefined ? null : startCrashHandler(crashHandlerArgv, { output, scratchDirectory, pid });
  crashHandler?.setSecrets(getSecrets());
  const reportProgress = createProgressReporter(output, redact, (text) => request.onActivity(text));

  let timer: NodeJS.Timeout | undefined;
  let onAbort = (): void => {};
  const interrupted = new Promise<'aborted' | 'outputLimit'>((resolve, reject) => {
    onAbort = () => resolve('aborted');
    timer = setInterval(() => {
      try {
        crashHandler?.setSecrets(getSecrets());
        if (reportProgress() > MAX_OUTPUT_BYTES) resolve('outputLimit');
      } catch (error) {
        reject(error);
      }
    }, POLL_INTERVAL_MS);
  });
  signal.addEventListener('abort', onAbort);

  try {
    const result = await Promise.race([exited, interrupted]);
    if (result instanceof Error || pid === undefined) {
      return { kind: 'failed', reason: `The agent could not be started in ${request.cwd}: ${result}` };
    }
    if (result === 'aborted') await stopProcessGroup(pid);
    if (result === 'outputLimit' || reportProgress() > MAX_OUTPUT_BYTES) {
      signalProcessGroup(pid, 'SIGKILL');
      ftruncateSync(output.stdout);
      ftruncateSync(output.stderr);
      return { kind: 'failed', reason: `The agent printed more than ${MAX_OUTPUT_MIB} MiB and was stopped.` };
    }
    await retryWhileDiskFull(
      [scratchDirectory],
      () => saveOutput(readOutput(output), scratchDirectory, redact),
      signal,
    );
    const { outcome = STOPPED_OUTCOME, costUsd = 0, tokens } = readSavedResult(scratchDirectory, schema) ?? {};
    if (tokens) request.onTokens?.(tokens);
    if (costUsd > 0) request.onCost(addSessionCost(request, costUsd));
    if (costUsd > 0 && outcome.kind === 'outage') request.onModelResponse?.();
    return result === 'aborted' && outcome.kind !== 'answered' ? STOPPED_OUTCOME : outcome;
  } finally {
    clearInterval(timer);
    signal.removeEventListener('abort', onAbort);
    crashHandler?.stop();
    closeOutputFiles(output);
  }
}

/**
 * Adds the `costUsd` of one run to the session total and returns it. A session has several runs after a usage limit.
 */
function addSessionCost({ scratchDirectory, sessionId }: AgentRequest, costUsd: number): number {
  const path = join(scratchDirectory, 'cost.json');
  const saved = readRecord(path, sessionCostSchema);
  const usd = costUsd + (saved?.sessionId === sessionId ? saved.usd : 0);
  writeRecord(path, { sessionId, usd });
  return usd;
}
