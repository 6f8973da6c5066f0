import { type AgentCall, hangForever, writeDeclaredFiles } from './scripted-agent.js';
import type { TestEnvironment } from './test-environment.js';
import { waitUntil } from './wait.js';

/** Starts a process outside the agent's session and process group, like a dev server, and returns its pid. */
export async function startDetachedProcess(call: AgentCall) {
  const script = `const c = require("child_process").spawn("sleep", ["600"], { detached: true, stdio: "ignore" }); c.unref(); console.log(c.pid)`;
  return call.toHostPid(Number((await call.runShell(`'${process.execPath}' -e '${script}'`)).stdout));
}

/**
 * Makes the next build agent for `goal` write `partial.txt`, start a detached process and hang. Other agents finish.
 * Resolves to the pids of the agent and the detached process once both are running.
 */
export function stallNextAgent(testEnv: TestEnvironment, goal = 'a') {
  let pids: number[] | undefined;
  let hasStalled = false;
  testEnv.agent.on('build', async (call) => {
    if (hasStalled || call.subtask.goal !== goal) return writeDeclaredFiles(call);
    hasStalled = true;
    await call.write('partial.txt', 'half\n');
    pids = [call.pid, await startDetachedProcess(call)];
    return hangForever();
  });
  return waitUntil(() => pids);
}
