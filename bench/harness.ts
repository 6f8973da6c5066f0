import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import {
  createTestEnvironment,
  type TestEnvironment,
  type TestEnvironmentOptions,
} from '../test/support/test-environment.js';
import type { WorkloadPlan } from './workloads.js';

export interface BenchmarkContext {
  environment: TestEnvironment;
  /** Creates one ticket per plan and returns the ticket ids. */
  createTickets(plans: WorkloadPlan[]): string[];
  /** Runs the CLI with `args` and returns the elapsed seconds. */
  timeCommand(...args: string[]): Promise<number>;
  /** Creates one ticket per plan, runs `pull`, and returns the elapsed seconds. */
  runTickets(plans: WorkloadPlan[]): Promise<number>;
}

/** Calls `callback` with a test environment that has the benchmark agent, a fake GitHub and a running engine. */
export async function withBenchmarkContext<T>(
  options: TestEnvironmentOptions,
  callback: (benchmark: BenchmarkContext) => Promise<T>,
): Promise<T> {
  const environment = await createTestEnvironment({ github: true, tickets: [], ...options });
  const plansDir = join(environment.outputDirectory, 'plans');
  environment.write(join(plansDir, '.keep'), '');
  const agent = { kind: 'command', command: [fileURLToPath(new URL('agent.sh', import.meta.url)), plansDir] };
  environment.configure({ agent, concurrency: 16, limits: { openPullRequests: 1000 }, ...options.settings });

  const createTickets: BenchmarkContext['createTickets'] = (plans) => {
    const stub = environment.readStub();
    const ids = plans.map((plan) => {
      const identifier = `T-${stub.tickets.length + 1}`;
      stub.tickets.push({ identifier, title: identifier, labels: ['forman'] });
      const subtasks = plan.map(([seconds, ...dependencies]) => ({ goal: String(seconds), depends_on: dependencies }));
      environment.write(join(plansDir, `${identifier}.json`), JSON.stringify({ subtasks }));
      return identifier;
    });
    environment.write('.forman/linear-stub.json', JSON.stringify(stub));
    return ids;
  };
  const timeCommand: BenchmarkContext['timeCommand'] = async (...args) => {
    const startTime = performance.now();
    await environment.expectExit(0, ...args);
    return (performance.now() - startTime) / 1000;
  };
  const runTickets: BenchmarkContext['runTickets'] = async (plans) => {
    const expectedPullCount = environment.github.listPulls().length + createTickets(plans).length;
    const seconds = await timeCommand('pull', ...(plans.length > 1 ? ['--all'] : []));
    if (environment.github.listPulls().length !== expectedPullCount)
      throw new Error('A ticket ended without a pull request.');
    return seconds;
  };
  try {
    await environment.expectExit(0, 'up');
    return await callback({
      environment,
      createTickets,
      timeCommand,
      runTickets,
    });
  } finally {
    await environment.close();
  }
}

export function computeMedian(values: number[]): number {
  return [...values].sort((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}

export async function collectSamples(sampleCount: number, measure: () => Promise<number>): Promise<number[]> {
  const values: number[] = [];
  while (values.length < sampleCount) values.push(await measure());
  return values;
}

/** Returns the pids of the Temporal server, the worker and its process supervisor. */
export async function getEnginePids(environment: TestEnvironment): Promise<number[]> {
  const { server_pid, worker_pid } = (await environment.runJson('status')).engine;
  const table = execFileSync('ps', ['-axo', 'pid=,ppid='], { encoding: 'utf8' }).trim().split('\n');
  const children = table
    .map((line) => line.trim().split(/\s+/).map(Number))
    .filter(([, parent]) => parent === worker_pid);
  return [server_pid, worker_pid, ...children.map(([pid]) => pid)];
}

export function measureMemoryMegabytes(pids: number[]): number {
  const sizes = execFileSync('ps', ['-o', 'rss=', '-p', pids.join(',')], { encoding: 'utf8' })
    .trim()
    .split(/\s+/);
  return sizes.reduce((sum, kilobytes) => sum + Number(kilobytes), 0) / 1024;
}

export function printRow(...cells: (string | number)[]): void {
  const [name = '', ...rest] = cells.map((cell) => (typeof cell === 'number' ? cell.toFixed(2) : cell));
  console.log(
    name.padEnd(name.startsWith('\n') ? 45 : 44) +
      rest
        .map((cell) => cell.padEnd(12))
        .join('')
        .trimEnd(),
  );
}
