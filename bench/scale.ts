import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { getHistoryLengths } from '../test/support/awaiting-review.js';
import { waitUntil } from '../test/support/wait.js';
import {
  type BenchmarkContext,
  collectSamples,
  computeMedian,
  getEnginePids,
  measureMemoryMegabytes,
  printRow,
  withBenchmarkContext,
} from './harness.js';
import { WIDE_PLAN, type WorkloadPlan } from './workloads.js';

const createInstantPlans = (count: number): WorkloadPlan[] => Array(count).fill([[0], [0]]);

export async function benchLargeRepository(): Promise<void> {
  const files = Object.fromEntries(
    Array.from({ length: 20_000 }, (_, index) => [`src/${index % 200}/${index}.js`, `export default ${index};\n`]),
  );
  const smallRepositorySeconds = await withBenchmarkContext(
    {},
    async ({ runTickets }) => (await collectSamples(2, () => runTickets([WIDE_PLAN])))[1] ?? 0,
  );
  await withBenchmarkContext({ files }, async ({ environment, runTickets }) => {
    const setupLogPath = join(environment.outputDirectory, 'setups');
    environment.configure({ hooks: { setup: `sleep 2; echo >> ${setupLogPath}` } });
    const firstRunSeconds = await runTickets([WIDE_PLAN]);
    const setupCount = readFileSync(setupLogPath).length;
    const secondRunSeconds = await runTickets([WIDE_PLAN]);
    printRow('20,000 files, 2 s setup, wide', 'first', 'second', '× small', 'limit', 'new setups');
    printRow(
      '',
      firstRunSeconds,
      secondRunSeconds,
      secondRunSeconds / smallRepositorySeconds,
      1.25,
      String(readFileSync(setupLogPath).length - setupCount),
    );
  });
}

/** Fixed costs make the per-ticket time lower for the larger size, so totals are printed too. */
export async function benchManyTickets(): Promise<void> {
  printRow('tickets', 'seconds', 'ms each', 'engine MB', 'requests');
  for (const count of [20, 200]) {
    await withBenchmarkContext({}, async ({ environment, runTickets }) => {
      const seconds = await runTickets(createInstantPlans(count));
      printRow(
        `${count} completed`,
        seconds,
        (seconds * 1000) / count,
        measureMemoryMegabytes(await getEnginePids(environment)).toFixed(0),
      );
    });
  }
  for (const tracker of ['local', 'linear'] as const) {
    for (const count of [500, 5000]) {
      await withBenchmarkContext({ tracker }, async ({ environment, timeCommand }) => {
        for (let index = 1; index <= count; index++) {
          if (tracker === 'linear') environment.linear.addIssue({ title: `Ticket ${index}`, labels: ['forman'] });
          else
            environment.write(
              `.forman/tickets/T-${index}.md`,
              `---\ntitle: Ticket ${index}\nblocked_by: [${index % 3 ? '' : `T-${index - 1}`}]\n---\nText.\n`,
            );
        }
        const seconds = computeMedian(await collectSamples(3, () => timeCommand('next')));
        const requests = environment.linear ? String(environment.linear.requests.length / 3) : '-';
        printRow(
          `${count} listed, ${tracker}`,
          seconds,
          (seconds * 1000) / count,
          measureMemoryMegabytes(await getEnginePids(environment)).toFixed(0),
          requests,
        );
      });
    }
  }
}

/** On Linux, reads /proc (10 ms resolution), because `ps` reports only whole seconds there. */
function readCpuSeconds(pid: number): number {
  if (process.platform === 'linux') {
    const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').replace(/.*\) /, '').split(' ').slice(11, 13);
    return (Number(user) + Number(system)) / 100;
  }
  const [minutes, seconds] = execFileSync('ps', ['-o', 'time=', '-p', String(pid)], { encoding: 'utf8' }).split(':');
  return Number(minutes) * 60 + Number(seconds);
}

async function waitForPollCycle({ environment }: BenchmarkContext): Promise<void> {
  const countPullRequestReads = (): number =>
    environment.github.requests.filter(({ method, path }) => method === 'GET' && /pulls\/\d+$/.test(path)).length;
  const initialCount = countPullRequestReads();
  await waitUntil(() => countPullRequestReads() >= initialCount + 50, 90_000);
  await sleep(1500);
}

/** Measures idle resource use over one default poll interval. */
export async function benchIdle(): Promise<void> {
  await withBenchmarkContext({}, async (benchmark) => {
    const { environment } = benchmark;
    await benchmark.runTickets(createInstantPlans(50));
    await waitForPollCycle(benchmark);
    const [pids, lengths] = [await getEnginePids(environment), await getHistoryLengths(environment)];
    const sumCpuSeconds = (): number => pids.reduce((sum, pid) => sum + readCpuSeconds(pid), 0);
    const [initialCpuSeconds, initialQuota, startTime] = [
      sumCpuSeconds(),
      environment.github.getQuotaUsed(),
      performance.now(),
    ];
    await sleep(60_000);
    const cpuPercent = ((sumCpuSeconds() - initialCpuSeconds) / ((performance.now() - startTime) / 1000)) * 100;
    const memory = measureMemoryMegabytes(pids);
    const changedHistoryCount = (await getHistoryLengths(environment)).filter(
      (length, index) => length !== lengths[index],
    ).length;
    printRow('idle, 50 pull requests waiting', '% of core', 'limit', 'engine MB', 'limit', 'quota', 'grown');
    printRow(
      '',
      cpuPercent,
      2,
      memory.toFixed(0),
      '550',
      String(environment.github.getQuotaUsed() - initialQuota),
      String(changedHistoryCount),
    );
  });
}
