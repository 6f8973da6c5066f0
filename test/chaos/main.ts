import { parseArgs } from 'node:util';
import { HAS_SANDBOX } from '../support/sandbox.js';
import { createFaultSchedule, FAULT_KINDS } from './fault-schedule.js';
import { type ChaosReport, runChaos } from './harness.js';
import { enterMountNamespace, HAS_MOUNT_NAMESPACE } from './small-disk.js';

// npm run chaos -- [SEED] [--faults 200] [--parallel 3] [--run N] [--verbose]

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    faults: { type: 'string', default: '200' },
    parallel: { type: 'string', default: '3' },
    run: { type: 'string' },
    verbose: { type: 'boolean' },
  },
});
const [seed, targetFaultCount, parallelRunCount, firstRunIndex] = [
  positionals[0] ?? 1,
  values.faults,
  values.parallel,
  values.run ?? 0,
].map(Number);
if (
  ![seed, targetFaultCount - 1, parallelRunCount - 1, firstRunIndex].every(
    (value) => Number.isInteger(value) && value >= 0,
  )
) {
  console.error('Usage: npm run chaos -- [SEED] [--faults 200] [--parallel 3] [--run N] [--verbose]');
  process.exit(2);
}

enterMountNamespace();
const faultKinds = FAULT_KINDS.filter((kind) => HAS_MOUNT_NAMESPACE || kind !== 'full disk');
if (!HAS_MOUNT_NAMESPACE) console.log('No mount namespace is available, so the disk is never filled.');
if (!HAS_SANDBOX) console.log('No sandbox is available, so the runs are unconfined.');

const startTime = performance.now();
const formatSeconds = (ms: number) => `${(ms / 1000).toFixed(1)} s`;
const reports: ChaosReport[] = [];
const listFaults = () => reports.flatMap((report) => report.faults);
let nextRunIndex = firstRunIndex;
let activeRunCount = 0;

async function executeRun(runIndex: number) {
  activeRunCount++;
  const report = await runChaos(createFaultSchedule(seed, runIndex, faultKinds));
  activeRunCount--;
  reports.push(report);
  const failed = report.failures.length > 0;
  console.log(
    `run ${runIndex}: ${report.faults.length} faults, ${failed ? `FAILED\n${report.failures.join('\n')}` : 'ok'}`,
  );
  if (failed) console.log(`Repeat it with: npm run chaos -- ${seed} --run ${runIndex}`);
  if (failed || values.verbose) console.log(report.transcript);
}

/** Assumes ten faults per active run. If they inject fewer, the last loop to finish starts more runs. */
async function runUntilFaultTarget() {
  while (listFaults().length + activeRunCount * 10 < targetFaultCount) await executeRun(nextRunIndex++);
}

await (values.run
  ? executeRun(firstRunIndex)
  : Promise.all(Array.from({ length: parallelRunCount }, runUntilFaultTarget)));

const table: Record<string, Record<string, number>> = {};
for (const { kind, injectionPoint } of listFaults()) {
  for (const row of [injectionPoint, 'total']) table[row] = { ...table[row], [kind]: (table[row]?.[kind] ?? 0) + 1 };
}
const { total, ...injectionPoints } = table;
console.table({ ...injectionPoints, total });

const failed = reports.filter(({ failures }) => failures.length > 0).length;
const recoveryTimesMs = reports.flatMap(({ recoveryTimesMs }) => recoveryTimesMs).sort((a, b) => a - b);
console.log(
  `Seed ${seed}: ${listFaults().length} faults in ${reports.length} runs, ${failed} runs failed, in ${formatSeconds(performance.now() - startTime)}.`,
);
if (recoveryTimesMs.length > 0) {
  const [median, worst] = [
    recoveryTimesMs[Math.floor(recoveryTimesMs.length / 2)],
    recoveryTimesMs[recoveryTimesMs.length - 1],
  ].map(formatSeconds);
  console.log(
    `From the next command to work running again: median ${median}, worst ${worst} (${recoveryTimesMs.length} kills).`,
  );
}
process.exitCode = failed > 0 ? 1 : 0;
