import { execFileSync } from 'node:child_process';
import { findCriticalPath } from '../src/domain/plan/plan.js';
import { createTestPlan, type PlanTicketSpec, writePlan } from '../test/support/plans.js';
import type { TestEnvironment } from '../test/support/test-environment.js';
import { printRow, withBenchmarkContext } from './harness.js';

const AGENT_SECONDS = 2;

/**
 * Chains of 10, 7, 5, 3, 2 and 1 tickets, plus one ticket that depends on two long chains and one on the short chains.
 */
function createUnevenTickets(): PlanTicketSpec[] {
  const chains = [10, 7, 5, 3, 2, 1].flatMap((length, chain) =>
    Array.from({ length }, (_, index) => ({
      id: `c${chain}_${index}`,
      dependsOn: index > 0 ? [`c${chain}_${index - 1}`] : [],
    })),
  );
  const joins = [
    { id: 'long', dependsOn: ['c1_6', 'c2_4'] },
    { id: 'short', dependsOn: ['c3_2', 'c4_1', 'c5_0'] },
  ];
  // The benchmark agent reads the title as its duration in seconds.
  return [...chains, ...joins].map((ticket) => ({ ...ticket, title: String(AGENT_SECONDS) }));
}

/** Ten milestones of 30 tickets, each with five chains of six. */
function createLargePlanTickets(): PlanTicketSpec[] {
  return Array.from({ length: 300 }, (_, index) => ({
    id: String(index),
    title: '0',
    milestone: `m${Math.floor(index / 30)}`,
    dependsOn: index >= 5 ? [String(index - 5)] : [],
  }));
}

/** Returns the maximum history length and size over all executions, and the execution count of the plan workflow. */
async function measureHistories(
  environment: TestEnvironment,
): Promise<{ events: number; megabytes: number; executions: number }> {
  const { address } = (await environment.runJson('status')).engine;
  const runTemporalCli = (...args: string[]): string =>
    execFileSync(
      String(environment.env.FORMAN_TEMPORAL_BIN),
      ['workflow', ...args, '--address', address, '--output', 'json'],
      {
        env: environment.env,
        encoding: 'utf8',
        maxBuffer: 2 ** 28,
      },
    );
  type ExecutionInfo = {
    execution: { workflowId: string };
    type: { name: string };
    historyLength?: string;
    historySizeBytes?: string;
  };
  // A listing gives sizes only for executions that have closed.
  const executions = (JSON.parse(runTemporalCli('list')) as ExecutionInfo[]).map(
    (info): ExecutionInfo =>
      info.historyLength
        ? info
        : JSON.parse(runTemporalCli('describe', '--workflow-id', info.execution.workflowId)).workflowExecutionInfo,
  );
  return {
    events: Math.max(...executions.map(({ historyLength }) => Number(historyLength))),
    megabytes: Math.max(...executions.map(({ historySizeBytes }) => Number(historySizeBytes ?? 0))) / 2 ** 20,
    executions: executions.filter(({ type }) => type.name === 'plan').length,
  };
}

export async function benchUnevenPlan(): Promise<void> {
  const { milestones, tickets } = createTestPlan(createUnevenTickets());
  const { length } = findCriticalPath(milestones, tickets);
  const command = ['sh', '-c', `cat >/dev/null; sleep ${AGENT_SECONDS}; echo '{"verdict":"approve"}'`];
  // Each ticket on the critical path has a build and a review session, and the milestone has one review. The case with
  // instant reviews exposes the overhead that slow reviews would mask.
  const cases = [
    { name: '30 tickets, 2 s agents', sessions: 2 * length + 1, routing: { review: { kind: 'command', command } } },
    { name: '30 tickets, instant reviews', sessions: length, routing: {} },
  ];
  printRow('plan', 'bound', 'time', '× bound', 'limit');
  for (const { name, sessions, routing } of cases) {
    await withBenchmarkContext({ settings: { routing } }, async ({ environment, timeCommand }) => {
      writePlan(environment, createUnevenTickets());
      const [bound, seconds] = [sessions * AGENT_SECONDS, await timeCommand('plan', 'run', '--yes')];
      printRow(name, bound, seconds, seconds / bound, 1.15);
    });
  }
}

export async function benchPlans(): Promise<void> {
  await benchUnevenPlan();
  printRow('\nplan', 'time', 'executions', 'max events', 'max MB');
  await withBenchmarkContext({}, async ({ environment, timeCommand }) => {
    writePlan(environment, createLargePlanTickets());
    const seconds = await timeCommand('plan', 'run', '--yes');
    const { events, megabytes, executions } = await measureHistories(environment);
    printRow('300 tickets', seconds, String(executions), String(events), megabytes);
    printRow("Temporal's limit", '-', '-', '51200', 50);
  });
}
