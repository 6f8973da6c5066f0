import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { createSecretRedactor } from '../../../domain/secrets.js';
import { signalProcessGroup } from '../process-group.js';
import { type AgentOutput, readOutput, saveOutput } from './output-files.js';

// Saves a command agent's redacted output after its worker has died. See crash-handler.ts.

const POLL_INTERVAL_MS = 50;
/** The process supervisor stops the agent much sooner. This covers a process that nothing reaps. */
const TIMEOUT_MS = 30_000;

const [scratchDirectory = '', pid] = process.argv.slice(2);
const secrets: string[] = JSON.parse(await text(process.stdin));
const redact = createSecretRedactor(() => secrets);
const output = { stdout: 3, stderr: 4 };

// Saves only on a change, so that an idle handler cannot overwrite the result of the session's next run.
let savedOutput: AgentOutput | undefined;
for (let isRunning = true; isRunning && performance.now() < TIMEOUT_MS; ) {
  isRunning = signalProcessGroup(Number(pid), 0);
  const currentOutput = readOutput(output);
  // The agent loses its network with the worker, so a failure now counts as a kill: it uses up no retry.
  const status = currentOutput.status === 0 ? 0 : Number.NaN;
  if (!isDeepStrictEqual(currentOutput, savedOutput))
    saveOutput({ ...currentOutput, status }, scratchDirectory, redact);
  if (!Number.isNaN(currentOutput.status)) break;
  savedOutput = currentOutput;
  await sleep(POLL_INTERVAL_MS);
}
