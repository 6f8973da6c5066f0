import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import type { SpawnedProcess, SpawnOptions } from '@anthropic-ai/claude-agent-sdk';
import { signalProcessGroup } from '../process-group.js';

const GRACE_PERIOD_MS = 700;
const MAX_STDERR_CHARS = 2000;

export interface ClaudeProcess {
  spawn(options: SpawnOptions): SpawnedProcess;
  /** Gives Claude `GRACE_PERIOD_MS` to stop its commands and save its conversation, then kills its process group. */
  stop(): Promise<void>;
  getStderr(): string;
  getExitSignal(): NodeJS.Signals | null;
}

/** Spawns Claude in its own process group so that it can be stopped quickly. The SDK's abort takes two seconds. */
export function createClaudeProcess(): ClaudeProcess {
  let child: ChildProcessWithoutNullStreams | undefined;
  let closed: Promise<unknown> = Promise.resolve();
  let stderr = '';
  return {
    spawn({ command, args, cwd, env }) {
      const spawned = spawn(command, args, { cwd, env, detached: true });
      closed = new Promise((resolve) => spawned.once('close', resolve).once('error', resolve));
      spawned.stderr.setEncoding('utf8').on('data', (text: string) => {
        stderr = (stderr + text).slice(-MAX_STDERR_CHARS);
      });
      child = spawned;
      return spawned;
    },
    async stop() {
      if (child?.pid === undefined) return;
      signalProcessGroup(child.pid, 'SIGTERM');
      await Promise.race([closed, sleep(GRACE_PERIOD_MS, undefined, { ref: false })]);
      signalProcessGroup(child.pid, 'SIGKILL');
    },
    getStderr: () => stderr.trim(),
    getExitSignal: () => child?.signalCode ?? null,
  };
}
