import { execFileSync } from 'node:child_process';
import { closeSync, openSync, readdirSync, readSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/**
 * Every process started for a run has this environment variable, and its descendants inherit it. It identifies them
 * after they detach or the worker exits. A marker also matches all markers that it is a prefix of.
 */
export const PROCESS_MARKER_VARIABLE = 'FORMAN_MARK';

interface ProcessInfo {
  pid: number;
  parent: number;
  group: number;
  marked: boolean;
}

/** Shared, because `readFileSync` allocates 64 KiB for each read of a file without a size. */
const readBuffer = Buffer.allocUnsafe(64 * 1024);

function readProcFile(pid: string, file: string): string {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(`/proc/${pid}/${file}`, 'r');
    let text = '';
    for (let length = readSync(descriptor, readBuffer); length > 0; length = readSync(descriptor, readBuffer))
      text += readBuffer.toString('latin1', 0, length);
    return text;
  } catch {
    return '';
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

function listProcessesFromProc(envEntry: string): ProcessInfo[] {
  const pids = readdirSync('/proc').filter((name) => /^\d+$/.test(name));
  const marked = new Set(pids.filter((pid) => readProcFile(pid, 'environ').includes(envEntry)));
  if (marked.size === 0) return [];
  return pids.flatMap((pid) => {
    const stat = readProcFile(pid, 'stat');
    const [state, parent, group] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    if (!stat || state === 'Z') return [];
    return [{ pid: Number(pid), parent: Number(parent), group: Number(group), marked: marked.has(pid) }];
  });
}

function listProcessesFromPs(envEntry: string): ProcessInfo[] {
  const table = execFileSync('ps', ['-axEww', '-o', 'pid=,ppid=,pgid=,command='], { maxBuffer: 2 ** 28 });
  return String(table)
    .split('\n')
    .map((line) => {
      const [pid = 0, parent = 0, group = 0] = line.trim().split(/\s+/, 3).map(Number);
      return { pid, parent, group, marked: line.includes(envEntry) };
    });
}

/**
 * Returns the pids of processes with `envEntry`, and of unmarked processes that have a marked parent or process group.
 */
function findMarkedProcesses(envEntry: string): number[] {
  const processes = (process.platform === 'linux' ? listProcessesFromProc : listProcessesFromPs)(envEntry);
  const ownGroup = processes.find(({ pid }) => pid === process.pid)?.group;
  const others = processes.filter(({ pid }) => pid > 1 && pid !== process.pid);
  const matches = new Set(others.filter(({ marked }) => marked));
  for (const { pid, group } of matches) {
    for (const other of others) {
      if (other.parent === pid || (other.group === group && group !== ownGroup)) matches.add(other);
    }
  }
  // Sort group leaders first, so that a wrapper is killed before it can record its child's termination as a failure.
  return [...matches].sort((a, b) => Number(b.pid === b.group) - Number(a.pid === a.group)).map(({ pid }) => pid);
}

/**
 * Stops all processes with `marker` and waits for them to exit. Sends SIGTERM so they can release locks, then SIGKILL
 * after 250 ms.
 */
export const stopMarkedProcesses = (marker: string): Promise<void> =>
  stopProcessesWithVariable(PROCESS_MARKER_VARIABLE, marker);

/** Like `stopMarkedProcesses`, for the processes whose variable `name` starts with `valuePrefix`. */
export async function stopProcessesWithVariable(name: string, valuePrefix: string): Promise<void> {
  const envEntry = `${name}=${valuePrefix}`;
  for (
    let attempt = 0, pids = findMarkedProcesses(envEntry);
    pids.length > 0 && attempt < 100;
    pids = findMarkedProcesses(envEntry), attempt++
  ) {
    if (attempt === 0 || attempt >= 10) {
      for (const pid of pids) {
        try {
          process.kill(pid, attempt === 0 ? 'SIGTERM' : 'SIGKILL');
        } catch {
          // The process has already exited.
        }
      }
    }
    await sleep(25);
  }
}
