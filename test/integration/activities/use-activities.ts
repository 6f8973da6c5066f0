import { createActivities } from '../../../src/activities/index.js';
import { type ActivityContext, createActivityContext } from '../../../src/activities/runtime/activity-context.js';
import type { ActivityWrapper } from '../../../src/activities/runtime/activity-wrapper.js';
import { createWorkerContext } from '../../../src/activities/runtime/worker-context.js';
import type { WorkflowGateway } from '../../../src/activities/runtime/workflow-gateway.js';
import type { Activities } from '../../../src/activities/types.js';
import { executeProcess } from '../../../src/adapters/process/execute.js';
import { findWorkspace, initializeWorkspace } from '../../../src/adapters/storage/workspace.js';
import { buildRunPolicy } from '../../../src/config/config.js';
import type { PlanState } from '../../../src/domain/plan/state.js';
import type { SessionInput } from '../../../src/domain/run/activity-inputs.js';
import { createInspectInput } from '../../../src/domain/run/activity-inputs.js';
import { createRun } from '../../../src/domain/run/create.js';
import { reduceRun } from '../../../src/domain/run/reducer.js';
import { getRunStatus } from '../../../src/domain/run/selectors.js';
import type { Run } from '../../../src/domain/run/state.js';
import type { PreparedBranch } from '../../../src/domain/run/step-results.js';
import type { FailedAttempt } from '../../../src/domain/task/session-outcome.js';
import { createTask } from '../../../src/domain/task/task.js';
import { useTestEnvironment } from '../../support/use-test-environment.js';

/** Runs real activities without Temporal. Each call gets a new `WorkerContext`, which simulates a worker restart. */
export async function useActivities(settings: object = {}) {
  const environment = await useTestEnvironment({
    tracker: 'linear',
    github: true,
    settings: { concurrency: 1, ...settings },
  });
  const issue = environment.linear.addIssue({ title: 'Work', labels: ['forman'] });
  const { env } = environment;
  const workspace = await findWorkspace(environment.root, env);
  const identity = await initializeWorkspace(workspace, env);
  const warn = (error: unknown) => void environment.agent.errors.push(error);
  const createWorker = () =>
    createWorkerContext({ workspace, identity, env, searchable: false, createExecutor: () => executeProcess, warn });

  /** Replaces the workflows: one run per ticket, with events applied synchronously. */
  const startedRuns = new Map<string, Run>();
  const plans = new Map<string, PlanState>();
  const failedAttempts: { sessionName: string; attempt: FailedAttempt }[] = [];
  const workflows: WorkflowGateway = {
    startRun: async (run) => !startedRuns.has(run.ticket.id) && Boolean(startedRuns.set(run.ticket.id, run)),
    startPlan: async (plan) => void plans.set(plan.slug, plans.get(plan.slug) ?? plan),
    async sendEvents({ ticket }, events) {
      const run = startedRuns.get(ticket.id);
      if (!run) return;
      const now = new Date().toISOString();
      startedRuns.set(
        run.ticket.id,
        events.reduce((state, event) => reduceRun(state, { kind: 'external', event }, now), run),
      );
    },
    reportFailedAttempt: async (_run, sessionName, attempt) => void failedAttempts.push({ sessionName, attempt }),
    listKnownRuns: async () =>
      new Map([...startedRuns].map(([id, run]) => [id, { ...run, status: getRunStatus(run) }])),
    reconcileRecords: async () => {},
  };
  const wrapActivity =
    <I, O>(body: (context: ActivityContext, input: I) => Promise<O>) =>
    async (input: I) => {
      const worker = await createWorker();
      for (const [id, run] of startedRuns) worker.openRuns.set(id, run);
      return body(createActivityContext(worker, new AbortController().signal), input);
    };
  const activities: Activities = createActivities(
    Object.assign(wrapActivity, { stopAll: async () => {} }) satisfies ActivityWrapper,
    workflows,
  );

  const run = createRun({
    ...identity,
    key: 'k1',
    tracker: 'linear',
    ticket: {
      id: 'ENG-1',
      key: issue.id,
      title: 'Work',
      description: '',
      url: null,
      priority: 'medium',
      type: 'standard',
      labels: [],
    },
    policy: buildRunPolicy((await createWorker()).getConfig().settings, false),
    pulledAt: new Date().toISOString(),
  });
  const runIdentity = { ticket: 'ENG-1', key: run.key, branch: run.branch };
  const createSessionInput = (id: string): SessionInput => ({
    run: runIdentity,
    ticket: run.ticket,
    session: id,
    attempt: 1,
    canRetry: true,
    ranOutOfTurns: false,
    budget: { limit: 10, spent: 0 },
    guidance: [],
    priority: [],
    expectedWorktrees: 1,
  });
  let base: PreparedBranch['base'] | null = null;
  const prepareBranch = async () => {
    const prepared = (await activities.prepareBranch({ run: runIdentity, parents: [] })) as PreparedBranch;
    base = prepared.base;
    return prepared;
  };
  const task = createTask('ENG-1.01', 'build', { goal: 'a', files: ['a.txt'] });
  const runTask = () => activities.runTask({ ...createSessionInput('work'), task, siblings: [] });
  const inspectBranch = async () => {
    const result = await activities.inspectBranch(createInspectInput({ ...run, base }));
    if (result.kind !== 'inspected') throw new Error('The branch has moved.');
    return result.inspection;
  };
  const listRefs = () => environment.git('for-each-ref', 'refs/forman', 'refs/heads');
  const createContext = async () => createActivityContext(await createWorker(), new AbortController().signal);
  return {
    environment,
    workspace,
    createWorker,
    createContext,
    failedAttempts,
    activities,
    startedRuns,
    plans,
    run,
    runIdentity,
    createSessionInput,
    prepareBranch,
    runTask,
    inspectBranch,
    listRefs,
  };
}
