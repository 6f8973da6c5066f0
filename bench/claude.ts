import { setTimeout as sleep } from 'node:timers/promises';
import { startScriptedModel } from '../test/support/scripted-model/server.js';
import { collectSamples, computeMedian, printRow, withBenchmarkContext } from './harness.js';
import { computeLowerBound, PLANNING_SECONDS, type WorkloadPlan } from './workloads.js';

const PLAN: WorkloadPlan = [[3], [3, 1], [3, 1], [3, 1], [3, 2, 3, 4]];

/**
 * Runs the real Claude Code program against a scripted model with the same delays as `agent.sh`, to measure its startup
 * overhead.
 */
export async function benchClaude(): Promise<void> {
  const model = await startScriptedModel(async ({ role, prompt, turn }) => {
    if (role === 'review') return { answer: { verdict: 'approve' } };
    if (turn > 0) return { answer: { status: 'done' } };
    if (role === 'plan') {
      await sleep(PLANNING_SECONDS * 1000);
      return {
        answer: {
          subtasks: PLAN.map(([seconds, ...dependencies]) => ({ goal: String(seconds), depends_on: dependencies })),
        },
      };
    }
    const [, task, seconds] = /<your_brief>\n(\S+): (\d+)/.exec(prompt) ?? [];
    await sleep(Number(seconds) * 1000);
    return { tool: 'Write', input: { file_path: `${task}.txt`, content: 'done\n' } };
  });
  try {
    await withBenchmarkContext({ settings: { agent: { kind: 'claude' } } }, async ({ environment, runTickets }) => {
      Object.assign(environment.env, model.env, { HOME: environment.env.HOME });
      await environment.expectExit(0, 'up');
      const seconds = computeMedian(await collectSamples(3, () => runTickets([PLAN])));
      printRow('real Claude program', 'bound', 'median', '× bound');
      printRow('A, three in parallel, E', computeLowerBound([PLAN]), seconds, seconds / computeLowerBound([PLAN]));
    });
  } finally {
    await model.close();
  }
}
