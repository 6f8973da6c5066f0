import { collectSamples, computeMedian, printRow, withBenchmarkContext } from './harness.js';
import { computeLowerBound, createWorkloads } from './workloads.js';

/**
 * Runs each workload three times on one engine (the first is a cold start), then with concurrency 1 if `includeSerial`.
 */
export async function benchCriticalPath(seed: number, includeSerial: boolean): Promise<void> {
  printRow('workload', 'bound', 'median', 'first', '× bound', 'limit', 'target', 'serial');
  for (const { name, plans, maxRatio, targetRatio } of createWorkloads(seed)) {
    await withBenchmarkContext({}, async ({ environment, runTickets }) => {
      const times = await collectSamples(3, () => runTickets(plans));
      environment.configure({ concurrency: 1 });
      const serialSeconds = includeSerial && maxRatio ? await runTickets(plans) : '-';
      printRow(
        name,
        computeLowerBound(plans),
        computeMedian(times),
        times[0] ?? 0,
        computeMedian(times) / computeLowerBound(plans),
        maxRatio ?? '-',
        targetRatio ?? '-',
        serialSeconds,
      );
    });
  }
}
