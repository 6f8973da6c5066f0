import { spawnSync } from 'node:child_process';
import { existsSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readText } from '../../src/adapters/storage/files.js';
import { sendSignal } from '../../src/engine/process/daemon.js';
import { getEngineProcesses, isRunning, signalEngine, waitForProcessExit } from '../support/processes.js';
import type { AgentCall } from '../support/scripted-agent.js';
import { waitUntil } from '../support/wait.js';
import { collectDiagnostics } from './diagnostics.js';
import { createChaosEnvironment, type FaultInjector } from './environment.js';
import type { FaultKind, FaultSchedule } from './fault-schedule.js';
import { findFinalStateMismatches } from './final-state.js';

/** Longer than the heartbeat and workflow task timeouts, so that the server times out the running tasks. */
const FREEZE_MS = 3500;
const FULL_DISK_MS = 2000;
/** A run counts as hung after this long without progress or a fault. */
const IDLE_TIMEOUT_MS = 90_000;
const TARGET_PROCESSES = {
  'kill cli': [],
  'kill worker': ['worker'],
  'kill server': ['server'],
  'kill all': ['worker', 'server'],
  freeze: ['worker', 'server'],
} as const;

type ProcessFaultKind = keyof typeof TARGET_PROCESSES;

const isProcessFault = (faultKind: FaultKind): faultKind is ProcessFaultKind => faultKind in TARGET_PROCESSES;

function readParentPid(pid: number) {
  if (process.platform !== 'linux') return Number(spawnSync('ps', ['-o', 'ppid=', '-p', String(pid)]).stdout);
  return Number(/.*\) . (\d+)/s.exec(readText(`/proc/${pid}/stat`) ?? '')?.[1] ?? 0);
}

export interface ChaosReport {
  /** Only the faults that affected a live process or a write that was sent. */
  faults: { kind: string; injectionPoint: string }[];
  failures: string[];
  /** For each worker kill, the time from the next command to the first activity of the new worker. */
  recoveryTimesMs: number[];
  /** The faults and the commands' output, and after a failure the logs. */
  transcript: string;
}

/** Runs one ticket up to its pull request while injecting the faults in `schedule`. */
export async function runChaos(schedule: FaultSchedule): Promise<ChaosReport> {
  const report: ChaosReport = { faults: [], failures: [], recoveryTimesMs: [], transcript: '' };
  const boundaries = { ...schedule.boundaries };
  const pendingDrops = new Set(schedule.droppedResponses);
  const abortController = new AbortController();
  let lastEventTime = performance.now();
  const appendToTranscript = (text: string) => {
    lastEventTime = performance.now();
    report.transcript += `[${new Date().toISOString().slice(11, -1)}] ${text}\n`;
  };
  /** The pids of each agent's parent shell and of the worker that spawned the shell. */
  const ancestorPids = new Map<AgentCall, { shell: number; worker: number }>();
  const answeredCalls = new Set<AgentCall>();
  /** Calls that were running while the disk was full, and so may have been unable to print their answer. */
  const unrecordedCalls = new Set<AgentCall>();
  const getCallName = (call: AgentCall) => call.subtask?.id ?? call.role;
  let activeInjection: Promise<boolean> | null = null;
  let recoveryStartTime: number | null = null;
  let fullDiskPeriod: Promise<void> | null = null;
  let lastDiskFullTime = -1;

  /** Also checks the pid, because a killed worker can briefly keep its lock. */
  function getLiveWorkerPid() {
    const { worker } = getEngineProcesses(environment);
    return worker && isRunning(worker.pid) ? worker.pid : null;
  }

  function recordFault(kind: string, injectionPoint: string) {
    report.faults.push({ kind, injectionPoint });
    appendToTranscript(`${kind} ${injectionPoint}`);
  }

  /** Returns once the fault is in effect, so that the blocked step runs into it. */
  function injectStorageFault(faultKind: Exclude<FaultKind, ProcessFaultKind>, injectionPoint: string) {
    recordFault(faultKind, injectionPoint);
    recoveryStartTime = null;
    if (faultKind === 'delete .forman') {
      // Either may fail because forman writes a file meanwhile, as it would for a user.
      const deleteCommand = report.faults.length % 2 === 0 ? 'git clean -ffdxq' : 'rm -rf .forman';
      spawnSync('sh', ['-c', deleteCommand], { cwd: environment.root });
    } else if (faultKind === 'rename checkout') {
      const newRoot = join(dirname(environment.root), `app-${report.faults.length}`);
      renameSync(environment.root, newRoot);
      environment.root = newRoot;
    } else {
      disk?.fill();
      for (const call of ancestorPids.keys()) if (!answeredCalls.has(call)) unrecordedCalls.add(call);
      fullDiskPeriod = sleep(FULL_DISK_MS).then(() => {
        disk?.free();
        [fullDiskPeriod, lastDiskFullTime] = [null, performance.now()];
        appendToTranscript('freed the disk');
      });
    }
    return true;
  }

  async function injectFault(faultKind: FaultKind, injectionPoint: string, beforeFault?: () => Promise<void>) {
    await beforeFault?.();
    // An answer is complete once its shell has exited, unless the worker died: then the process supervisor may have
    // killed the shell.
    for (const [call, { shell, worker }] of ancestorPids)
      if (call.answered && !unrecordedCalls.has(call) && !isRunning(shell) && worker === getLiveWorkerPid())
        answeredCalls.add(call);
    const isInjected = isProcessFault(faultKind)
      ? await injectProcessFault(faultKind, injectionPoint)
      : injectStorageFault(faultKind, injectionPoint);
    if (beforeFault) signalEngine(environment, 'SIGCONT', 'worker');
    return isInjected;
  }

  async function injectProcessFault(faultKind: ProcessFaultKind, injectionPoint: string) {
    const signalName = faultKind === 'freeze' ? 'SIGSTOP' : 'SIGKILL';
    const signalledCommand =
      faultKind !== 'kill worker' && faultKind !== 'kill server' && command.child.kill(signalName);
    const enginePids = signalEngine(environment, signalName, ...TARGET_PROCESSES[faultKind]);
    const pids = [...enginePids, ...(signalledCommand ? [Number(command.child.pid)] : [])];
    if (pids.length > 0) recordFault(faultKind, injectionPoint);
    // Do not measure a recovery that another fault interrupts.
    if (enginePids.length > 0) recoveryStartTime = null;
    if (faultKind === 'freeze') {
      await sleep(FREEZE_MS);
      for (const pid of pids) sendSignal(pid, 'SIGCONT');
    } else {
      await waitForProcessExit(...pids);
      if (signalledCommand) command = startCommand(schedule.restartCommand);
      if (enginePids.length > 0 && faultKind !== 'kill server') recoveryStartTime = performance.now();
    }
    return pids.length > 0;
  }

  function runExclusively(action: () => Promise<boolean>) {
    activeInjection = action().finally(() => {
      activeInjection = null;
    });
    return activeInjection;
  }

  const injector: FaultInjector = {
    async injectAtBoundary(boundary, beforeFault) {
      const faultKind = boundaries[boundary];
      const { worker } = getEngineProcesses(environment);
      while (faultKind && (activeInjection ?? fullDiskPeriod)) await (activeInjection ?? fullDiskPeriod);
      // If the worker died while waiting, this step is no longer at the boundary.
      if (!faultKind || !boundaries[boundary] || !worker || !isRunning(worker.pid) || abortController.signal.aborted)
        return false;
      const injected = await runExclusively(() => injectFault(faultKind, boundary, beforeFault));
      if (injected) delete boundaries[boundary];
      return injected;
    },
    shouldDropResponse(write) {
      if (!pendingDrops.delete(write)) return false;
      recordFault('lost response', `after the ${write}`);
      return true;
    },
    recordProgress() {
      if (recoveryStartTime === null || !getLiveWorkerPid()) return;
      report.recoveryTimesMs.push(performance.now() - recoveryStartTime);
      appendToTranscript('work resumed');
      recoveryStartTime = null;
    },
    async recordAgentStart(call) {
      injector.recordProgress();
      const name = getCallName(call);
      if ([...answeredCalls].some((other) => getCallName(other) === name))
        report.failures.push(`${name} ran again after returning its answer`);
      const concurrentCall = environment.agent
        .getCalls()
        .find((other) => other !== call && getCallName(other) === name && isRunning(other.pid));
      if (concurrentCall) report.failures.push(`${name} had two agents at once`);
      appendToTranscript(`agent ${name} started, attempt ${call.attempt}`);
      if (fullDiskPeriod) unrecordedCalls.add(call);
      const shell = readParentPid(call.pid);
      const workerPid = getLiveWorkerPid();
      let ancestor = shell;
      while (ancestor > 1 && ancestor !== workerPid) ancestor = readParentPid(ancestor);
      ancestorPids.set(call, { shell, worker: ancestor });
    },
    async answerWhileWorkerStopped(call, answer) {
      // A confined agent's connection passes through the worker, so it gets all instructions before the worker stops.
      const flagPath = join(environment.outputDirectory, `answer-${call.pid}`);
      void call.runShell(`: > '${flagPath}'; while [ -e '${flagPath}' ]; do sleep 0.02; done`);
      void call.printLine(JSON.stringify(answer));
      void call.exit(0);
      await waitUntil(() => existsSync(flagPath) || !isRunning(call.pid));
      await sleep(50);
      call.answered = isRunning(call.pid);
      signalEngine(environment, 'SIGSTOP', 'worker');
      rmSync(flagPath, { force: true });
      await waitForProcessExit(Number(ancestorPids.get(call)?.shell));
    },
  };

  const { environment, disk, stopPolling } = await createChaosEnvironment(schedule, injector);
  function startCommand(args: string[]) {
    const started = environment.startCli(args, { cwd: environment.root });
    void started.done.then(({ code, output }) =>
      appendToTranscript(`forman ${args.join(' ')} exited with ${code}:\n${output}`),
    );
    return { ...started, startTime: performance.now() };
  }
  let command = startCommand(['pull']);

  async function injectRandomFaults() {
    for (const { afterMs, faultKind } of schedule.randomFaults) {
      await sleep(afterMs, null, { signal: abortController.signal });
      while (activeInjection ?? fullDiskPeriod) await (activeInjection ?? fullDiskPeriod);
      if (!abortController.signal.aborted) await runExclusively(() => injectFault(faultKind, 'at random'));
    }
  }

  /** Returns the exit code of the first command that is not killed. */
  async function waitForFinalExitCode() {
    for (;;) {
      const awaitedCommand = command;
      const { code, output } = await awaitedCommand.done;
      while (activeInjection ?? fullDiskPeriod) await (activeInjection ?? fullDiskPeriod);
      if (awaitedCommand !== command) continue;
      // A command may refuse to start on a full disk if it says so. Like a user, repeat it once there is space.
      const isDiskError =
        code === 2 && awaitedCommand.startTime < lastDiskFullTime && /is full|No space left/i.test(output);
      if (!isDiskError) return code;
      command = startCommand(schedule.restartCommand);
    }
  }

  async function waitForHang() {
    while (performance.now() - lastEventTime < IDLE_TIMEOUT_MS) await sleep(1000, null, { ref: false });
    return 'hung';
  }

  try {
    injectRandomFaults().catch((error) => abortController.signal.aborted || report.failures.push(String(error)));
    const code = await Promise.race([waitForFinalExitCode(), waitForHang()]);
    abortController.abort();
    injector.recordProgress();
    if (code === 0) report.failures.push(...(await findFinalStateMismatches(environment)));
    else report.failures.push(`Exit code of the last command: ${code}.`);
  } catch (error) {
    report.failures.push(String(error));
  } finally {
    stopPolling();
    await activeInjection?.catch(() => {});
    await fullDiskPeriod;
    if (command.child.exitCode === null) appendToTranscript(command.output());
    if (report.failures.length > 0) appendToTranscript(await collectDiagnostics(environment));
    command.child.kill('SIGKILL');
    await environment.startCli(['down'], { cwd: environment.dir }).done;
    disk?.unmount();
    await environment.close();
  }
  return report;
}
