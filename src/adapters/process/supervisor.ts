import { type ChildProcess, fork } from 'node:child_process';
import type { ProcessExecutor, ProcessResult } from './execute.js';

/** An activity was interrupted by an external cause. A retry resumes it. */
export class InterruptionError extends Error {
  override readonly name = 'Interruption';
}

/**
 * Starts a small child process with two purposes. When the worker exits, it stops every process with `marker`, so no
 * agent keeps incurring cost. It also spawns git, because fork time grows with the parent's memory: the event loop
 * blocks for about 7 ms in the worker and 2 ms in the supervisor.
 */
export function startProcessSupervisor(scriptPath: string, marker: string): ProcessExecutor & { stop(): void } {
  const pendingRequests = new Map<number, { resolve(result: ProcessResult): void; reject(error: Error): void }>();
  let lastRequestId = 0;

  const forkSupervisor = (): ChildProcess =>
    fork(scriptPath, [marker], {
      detached: true,
      env: { PATH: process.env.PATH },
      execArgv: ['--max-semi-space-size=1'],
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    })
      .on('message', ({ id, result }: { id: number; result: ProcessResult }) => {
        pendingRequests.get(id)?.resolve(result);
        pendingRequests.delete(id);
      })
      .on('exit', (_, signal) => {
        for (const { reject } of pendingRequests.values())
          reject(new InterruptionError('The process supervisor exited.'));
        pendingRequests.clear();
        // An exit without a signal is a startup failure that would recur, and the worker must not run agents
        // unsupervised.
        if (!signal) process.exit(1);
        supervisor = forkSupervisor();
      });
  let supervisor = forkSupervisor();

  const execute: ProcessExecutor = (options) =>
    new Promise((resolve, reject) => {
      pendingRequests.set(++lastRequestId, { resolve, reject });
      supervisor.send({ id: lastRequestId, options }, () => {});
    });
  return Object.assign(execute, { stop: () => void supervisor.removeAllListeners('exit').kill() });
}
