import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { waitUntil } from '../test/support/wait.js';
import { getEnginePids, measureMemoryMegabytes, printRow, withBenchmarkContext } from './harness.js';
import { createRandomGenerator } from './workloads.js';

const TICKET_COUNT = 200;
const BATCH_SIZE = 20;

/**
 * Runs a large backlog. In the first half, kills engine processes at a random point in each batch of `BATCH_SIZE`
 * tickets.
 */
export async function benchSoak(seed: number): Promise<void> {
  const random = createRandomGenerator(seed);
  await withBenchmarkContext({}, async ({ environment, createTickets }) => {
    createTickets(Array(TICKET_COUNT).fill([[0.2], [0.2], [0, 1, 2]]));
    const home = String(environment.env.FORMAN_HOME);
    const waitForPullCount = (count: number): Promise<boolean> =>
      waitUntil(() => environment.github.listPulls().length >= count, 300_000);
    let pull = environment.startCli(['pull', '--all']);
    printRow('soak: pull requests', 'killed', 'engine MB', 'disk MB', 'worktrees');
    for (let completedCount = BATCH_SIZE; completedCount <= TICKET_COUNT; completedCount += BATCH_SIZE) {
      // No kills in the second half, because restarts would hide a memory leak.
      const killTargets =
        completedCount > TICKET_COUNT / 2
          ? []
          : ([['worker'], ['server'], ['worker', 'server']][Math.floor(random() * 3)] ?? []);
      await waitForPullCount(completedCount - 5 - random() * (BATCH_SIZE - 6));
      if (killTargets.length > 0) {
        const { engine } = await environment.runJson('status');
        for (const pid of [pull.child.pid, ...killTargets.map((name) => engine[`${name}_pid`])])
          process.kill(pid, 'SIGKILL');
        pull = environment.startCli(['pull', '--all']);
      }
      await waitForPullCount(completedCount);
      const diskMegabytes =
        Number.parseInt(execFileSync('sh', ['-c', 'du -sk "$0" 2>/dev/null; true', home], { encoding: 'utf8' }), 10) /
        1024;
      const worktreeDirectory = join(home, 'repos', readdirSync(join(home, 'repos'))[0] ?? '', 'worktrees');
      const worktreeCount = readdirSync(worktreeDirectory).filter((name) => /^\d+$/.test(name)).length;
      printRow(
        String(completedCount),
        killTargets.length > 1 ? 'both' : (killTargets[0] ?? '-'),
        measureMemoryMegabytes(await getEnginePids(environment)).toFixed(0),
        diskMegabytes.toFixed(0),
        String(worktreeCount),
      );
    }
    const { code, output } = await pull.done;
    const completePulls = environment.github
      .listPulls()
      .filter(({ head }) => environment.remoteGit('rev-list', '--count', `main..${head}`) === '3');
    const commentCount = environment.readStub().comments.length;
    console.log(
      `${environment.github.listPulls().length} pull requests, ${completePulls.length} with one commit per sub-task, ${commentCount} comments.`,
    );
    if (
      code !== 0 ||
      [environment.github.listPulls().length, completePulls.length, commentCount].some(
        (count) => count !== TICKET_COUNT,
      )
    ) {
      throw new Error(`The soak failed.\n${output.slice(-2000)}`);
    }
  });
}
