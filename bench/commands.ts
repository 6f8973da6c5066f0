import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { waitUntil } from '../test/support/wait.js';
import { type BenchmarkContext, collectSamples, computeMedian, printRow, withBenchmarkContext } from './harness.js';

async function measureNodeStartup({ environment }: BenchmarkContext): Promise<number> {
  const startTime = performance.now();
  await once(spawn(process.execPath, ['-e', '0'], { env: environment.env }), 'close');
  return (performance.now() - startTime) / 1000;
}

/** Returns the seconds from spawning `pull` until an agent starts. */
async function measureTimeToAgentStart({ environment }: BenchmarkContext): Promise<number> {
  const marker = join(environment.outputDirectory, 'plans', 'started');
  rmSync(marker, { force: true });
  const startTime = performance.now();
  const pull = environment.startCli(['pull']);
  await waitUntil(() => existsSync(marker));
  pull.child.kill('SIGINT');
  return (performance.now() - startTime) / 1000;
}

export async function benchCommands(): Promise<void> {
  await withBenchmarkContext({}, async (benchmark) => {
    const { environment, timeCommand } = benchmark;
    await benchmark.runTickets([[[0]], [[0]], [[0]]]);
    printRow('command', 'ms', '× node', 'limit');
    for (const args of [['--help'], ['status'], ['inbox'], ['next'], ['logs', 'T-1']]) {
      // Interleave the two measurements, so that drift in machine speed does not skew the ratio.
      const nodeStartupTimes: number[] = [];
      const measureInterleaved = async (): Promise<number> => {
        nodeStartupTimes.push(await measureNodeStartup(benchmark));
        return timeCommand(...args);
      };
      const seconds = computeMedian(await collectSamples(15, measureInterleaved));
      printRow(
        args.join(' '),
        (seconds * 1000).toFixed(0),
        seconds / computeMedian(nodeStartupTimes),
        args[0] === 'next' || args[0] === 'logs' ? '-' : 2.5,
      );
    }

    printRow('\nwait', 'seconds', 'limit');
    let pushCount = 0;
    printRow(
      'push, with an instant agent',
      computeMedian(await collectSamples(5, () => timeCommand('push', '--yes', `Request ${++pushCount}`))),
      1,
    );
    environment.write(
      '.forman/linear-stub.json',
      JSON.stringify({ tickets: environment.readStub().tickets.slice(0, 3) }),
    );
    benchmark.createTickets([[[30]]]);
    await environment.expectExit(0, 'down');
    printRow('engine down to first agent', await measureTimeToAgentStart(benchmark), 3);
    for (const pidFields of [['worker_pid'], ['worker_pid', 'server_pid']]) {
      const { engine } = await environment.runJson('status');
      // Wait for the current agent to start, so that it is not mistaken for one started by the next worker.
      await waitUntil(() => environment.readState('T-4').subtasks[0]?.status === 'in_progress');
      await sleep(1000);
      for (const pidField of pidFields) process.kill(engine[pidField], 'SIGKILL');
      printRow(
        `${pidFields.length > 1 ? 'all' : 'worker'} killed to agent running`,
        await measureTimeToAgentStart(benchmark),
        5,
      );
    }
  });
}
