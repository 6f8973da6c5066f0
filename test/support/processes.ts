import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { resolveOwnership } from '../../src/adapters/storage/checkout-ownership.js';
import { computeDigest } from '../../src/adapters/storage/workspace.js';
import { sendSignal } from '../../src/engine/process/daemon.js';
import {
  getServerFiles,
  getWorkerFiles,
  readLiveRecord,
  serverRecordSchema,
  workerRecordSchema,
} from '../../src/engine/process/process-files.js';
import type { TestEnvironment } from './test-environment.js';
import { waitUntil } from './wait.js';

const readOrEmpty = (read: () => string) => {
  try {
    return read();
  } catch {
    return '';
  }
};

/** Returns false for a zombie, because PID 1 in a container may never reap it. */
export function isRunning(pid: number) {
  const state =
    process.platform === 'linux'
      ? readOrEmpty(() => readFileSync(`/proc/${pid}/stat`, 'latin1')).replace(/^.*\) /s, '')
      : readOrEmpty(() => execFileSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' })).trim();
  return state !== '' && !state.startsWith('Z');
}

export const waitForProcessExit = (...pids: number[]) => waitUntil(() => !pids.some(isRunning));

const findRepositoryDirectory = ({ env, root }: TestEnvironment) =>
  resolveOwnership({ root, gitDir: join(root, '.git') }, String(env.FORMAN_HOME)).dir;

/** Lists the processes of `testEnv` by environment and working directory, independently of forman's process markers. */
export function listTestProcesses(testEnv: TestEnvironment) {
  const { dir } = testEnv;
  if (process.platform !== 'linux') {
    // The process supervisor has an empty environment and ps omits the working directory, so match its arguments.
    const markerPrefix = computeDigest(findRepositoryDirectory(testEnv), 12);
    const table = execFileSync('ps', ['-axEww', '-o', 'pid=,command='], { encoding: 'utf8', maxBuffer: 2 ** 28 });
    return table
      .split('\n')
      .filter((line) => line.includes(dir) || line.includes(`supervisor.js ${markerPrefix}`))
      .map((command) => ({ pid: Number.parseInt(command, 10), command }));
  }
  const readProcFile = (pid: string, file: string) => readOrEmpty(() => readFileSync(`/proc/${pid}/${file}`, 'latin1'));
  // The process supervisor has an empty environment, and runs in a directory of the shared FORMAN_HOME.
  const directories = [dir, findRepositoryDirectory(testEnv)];
  const isTestProcess = (pid: string) => {
    const details = readProcFile(pid, 'environ') + readOrEmpty(() => readlinkSync(`/proc/${pid}/cwd`));
    return directories.some((directory) => details.includes(directory));
  };
  return readdirSync('/proc')
    .filter((pid) => /^\d+$/.test(pid))
    .filter(isTestProcess)
    .map((pid) => ({ pid: Number(pid), command: readProcFile(pid, 'cmdline').replaceAll('\0', ' ') }));
}

type ProcessRecord = { pid: number; ready: boolean };

/** Returns the process records of the server and the worker. Each is null if that process is not running. */
export function getEngineProcesses(testEnv: TestEnvironment) {
  const home = String(testEnv.env.FORMAN_HOME);
  const dir = findRepositoryDirectory(testEnv);
  return {
    server: readLiveRecord<ProcessRecord>(getServerFiles(home), serverRecordSchema),
    worker: readLiveRecord<ProcessRecord>(getWorkerFiles(dir), workerRecordSchema),
  };
}

/** Sends `signalName` to each of `components` that is running, and returns the signalled pids. */
export function signalEngine(
  testEnv: TestEnvironment,
  signalName: NodeJS.Signals,
  ...components: ('server' | 'worker')[]
) {
  const engine = getEngineProcesses(testEnv);
  const pids = components.flatMap((component) => engine[component]?.pid || []);
  for (const pid of pids) sendSignal(pid, signalName);
  return pids;
}

export const killEngine = (testEnv: TestEnvironment, ...components: ('server' | 'worker')[]) =>
  waitForProcessExit(...signalEngine(testEnv, 'SIGKILL', ...components));
