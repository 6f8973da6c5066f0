import { createInterface } from 'node:readline';
import { getUserHome } from '../../../config/paths.js';
import { PROCESS_MARKER_VARIABLE } from '../../process/process-marker.js';
import type { AgentRequest } from '../agent.js';
import { spawnAgentProcess } from '../launcher/agent-process.js';

const REQUEST_TIMEOUT_MS = 5000;
/** Reads one URL per line, and prints each JSON response as one line, in order. */
const RELAY_SCRIPT = `(async () => {
  for await (const url of require('node:readline').createInterface({ input: process.stdin })) {
    const options = { headers: { authorization: process.env.AUTHORIZATION }, signal: AbortSignal.timeout(${REQUEST_TIMEOUT_MS}) };
    console.log(JSON.stringify(await fetch(url, options).then((response) => response.json()).catch(() => null)));
  }
})()`;

export interface LoopbackClient {
  /** Returns the response body, or '' if the relay has exited. */
  fetchText(url: string): Promise<string>;
  close(): Promise<void>;
}

/** Sends GET requests from a relay process in the sandbox, whose loopback network this process cannot reach. */
export async function openLoopbackClient(
  { sandbox, env, cwd }: AgentRequest,
  authorization: string,
): Promise<LoopbackClient> {
  const marker = { [PROCESS_MARKER_VARIABLE]: env[PROCESS_MARKER_VARIABLE] ?? '' };
  const command = await sandbox.wrap(
    {
      argv: [process.execPath, '-e', RELAY_SCRIPT],
      env: { ...marker, HOME: getUserHome(env), AUTHORIZATION: authorization },
    },
    { isWorktreeReadOnly: true, programPaths: [process.execPath] },
  );
  const relay = spawnAgentProcess(command, cwd);
  const responses = createInterface({ input: relay.process.stdout })[Symbol.asyncIterator]();
  return {
    async fetchText(url) {
      relay.process.stdin.write(`${url}\n`);
      return (await responses.next()).value ?? '';
    },
    close: relay.stop,
  };
}
