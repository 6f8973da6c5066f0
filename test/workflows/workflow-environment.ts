import { fileURLToPath } from 'node:url';
import { afterAll, afterEach, beforeAll } from '@jest/globals';
import { Context } from '@temporalio/activity';
import { TestWorkflowEnvironment } from '@temporalio/testing';
import { DefaultLogger, type InjectedSinks, Runtime, Worker } from '@temporalio/worker';
import type { Activities } from '../../src/activities/types.js';
import type { RunCommand } from '../../src/domain/run/commands.js';
import { getTaskQueue } from '../../src/domain/run/identifiers.js';
import type { Run, RunPolicy } from '../../src/domain/run/state.js';
import { type RunView, toRunView } from '../../src/domain/run/view.js';
import { ACTIVITY_OPTIONS } from '../../src/workflows/activity-options.js';
import { runCommandUpdate } from '../../src/workflows/messages.js';
import type { Projections } from '../../src/workflows/sinks.js';
import { getRunStartOptions } from '../../src/workflows/start-options.js';
import { createInitialRun } from '../support/initial-run.js';
import {
  createDoneResult,
  createInspectedBranch,
  createPlannedTask,
  createPreparedBranch,
  createPublishedBranch,
  createRefreshedBranch,
  createReview,
  createSessionReport,
} from '../support/step-results.js';
import { getTemporalExecutable } from '../support/temporal.js';
import { waitUntil } from '../support/wait.js';

// One Temporal server and one worker per test file. The workflows are the built bundle, and the activities are scripted.

type ActivityName = keyof Activities;
type ActivityInput<Name extends ActivityName> = Parameters<Activities[Name]>[0];
type ActivityResult<Name extends ActivityName> = Awaited<ReturnType<Activities[Name]>>;
type ActivityScript<Name extends ActivityName> = (
  input: ActivityInput<Name>,
) => ActivityResult<Name> | Promise<ActivityResult<Name>>;
type ActivityScripts = { [Name in ActivityName]?: ActivityScript<Name> };

export const HOST = { repo: 'app', host: 'host' };
const WORKFLOW_BUNDLE_PATH = fileURLToPath(new URL('../../dist/workflows.js', import.meta.url));
/** Without these, the server delays a timer by up to a second and a prompt continue-as-new by a second. */
const SERVER_SETTINGS = ['history.timerProcessorMaxTimeShift="10ms"', 'history.workflowIdReuseMinimalInterval="0s"'];

/** Scripted activities that succeed by default, and a record of their calls and of the published states. */
class WorkflowFixture {
  /** Tasks that are older belong to a previous test's terminated workflow. */
  readonly createdAt = Date.now();
  readonly calls: { name: ActivityName; input: unknown }[] = [];
  /** Every state that a ticket workflow has published, in order. */
  readonly states: Run[] = [];
  private readonly oneTimeScripts: ActivityScripts[] = [];
  private head = 'base';
  private readonly scripts: ActivityScripts = {
    prepareBranch: ({ run }) => createPreparedBranch(run.branch),
    refreshBranch: ({ run }) => createRefreshedBranch(this.getRun(run.ticket).policy, this.head),
    planTasks: () => createSessionReport({ kind: 'planned', tasks: [createPlannedTask('a')] }),
    runTask: ({ task }) => {
      this.head = `commit-${task.id}`;
      return createSessionReport(createDoneResult(this.head));
    },
    inspectBranch: () => createInspectedBranch(this.head),
    reviewBranch: () => createSessionReport({ kind: 'reviewed', review: createReview(this.head) }),
    publishBranch: () => createPublishedBranch(this.head),
    sendTrackerWrites: ({ writes }) => ({ settledCount: writes.length, warnings: [], failure: null }),
    cleanUpRun: () => null,
  };

  get client() {
    return environment.client;
  }

  setScript<Name extends ActivityName>(name: Name, script: ActivityScript<Name>) {
    Object.assign(this.scripts, { [name]: script });
  }

  /** Queues `script` for one call of the activity `name`. */
  setScriptOnce<Name extends ActivityName>(name: Name, script: ActivityScript<Name>) {
    this.oneTimeScripts.push({ [name]: script });
  }

  async executeActivity(name: ActivityName, input: unknown) {
    if (Context.current().info.scheduledTimestampMs < this.createdAt) return null;
    this.calls.push({ name, input });
    const index = this.oneTimeScripts.findIndex((scripts) => name in scripts);
    const script = (index < 0 ? this.scripts : this.oneTimeScripts.splice(index, 1)[0])[name];
    if (!script) throw new Error(`The test has no script for the activity "${name}".`);
    return script(input as never);
  }

  getCalls<Name extends ActivityName>(name: Name) {
    return this.calls.filter((call) => call.name === name) as { input: ActivityInput<Name> }[];
  }

  getRun(ticketId = 'T-1') {
    return this.states.findLast(({ ticket }) => ticket.id === ticketId) as Run;
  }

  /** Waits until the latest view of T-1 satisfies `predicate`, and returns that view. */
  waitForView(predicate: (view: RunView) => unknown) {
    return waitUntil(() => {
      const view = this.getRun() && toRunView(this.getRun());
      return view && predicate(view) ? view : null;
    });
  }

  waitForStatus(expectedStatus: RunView['status']) {
    return this.waitForView(({ status }) => status === expectedStatus);
  }

  createRun(ticketId: string, policy: Partial<RunPolicy> = {}): Run {
    const run = createInitialRun(ticketId);
    return { ...run, ...HOST, policy: { ...run.policy, notes: 'off', ...policy } };
  }

  /** Starts the workflow of T-1. */
  async startTicket(policy: Partial<RunPolicy> = {}) {
    const options = getRunStartOptions(this.createRun('T-1', policy));
    const handle = await this.client.workflow.start('ticket', options);
    const sendCommand = (command: RunCommand) => handle.executeUpdate(runCommandUpdate, { args: [command] });
    const getTimerDurationsMs = async () => {
      const { events } = await handle.fetchHistory();
      const timeouts = (events ?? []).flatMap((event) => event.timerStartedEventAttributes?.startToFireTimeout ?? []);
      return timeouts.map(({ seconds, nanos }) => Number(seconds) * 1000 + Number(nanos) / 1e6);
    };
    return { handle, sendCommand, getTimerDurationsMs };
  }
}

let environment: TestWorkflowEnvironment;
let worker: Worker;
let workerRun: Promise<void>;
let fixture: WorkflowFixture;

beforeAll(async () => {
  Runtime.install({
    logger: new DefaultLogger('ERROR'),
    shutdownSignals: [],
    telemetryOptions: { logging: { filter: 'ERROR' } },
  });
  environment = await TestWorkflowEnvironment.createLocal({
    server: {
      executable: { type: 'existing-path', path: await getTemporalExecutable() },
      extraArgs: SERVER_SETTINGS.flatMap((setting) => ['--dynamic-config-value', setting]),
    },
  });
  const activityNames = Object.keys(ACTIVITY_OPTIONS) as ActivityName[];
  const ignoreState = { fn: () => {} };
  const sinks: InjectedSinks<Projections> = {
    projection: {
      updateRun: {
        fn: ({ runStartTime }, run) => {
          if (runStartTime.getTime() >= fixture.createdAt) fixture.states.push(run);
        },
      },
      updatePlan: ignoreState,
      updateDispatcher: ignoreState,
      updateFiling: ignoreState,
    },
  };
  worker = await Worker.create({
    connection: environment.nativeConnection,
    taskQueue: getTaskQueue(HOST.repo, HOST.host),
    workflowBundle: { codePath: WORKFLOW_BUNDLE_PATH },
    activities: Object.fromEntries(
      activityNames.map((name) => [name, (input: unknown) => fixture.executeActivity(name, input)]),
    ),
    sinks,
    maxHeartbeatThrottleInterval: '20ms',
  });
  workerRun = worker.run();
});

afterEach(async () => {
  // A terminate call fails only if the workflow has already ended.
  const workflowIds = new Set(fixture.states.map((run) => toRunView(run).workflow_id));
  await Promise.allSettled([...workflowIds].map((id) => environment.client.workflow.getHandle(id).terminate()));
});

afterAll(async () => {
  worker?.shutdown();
  await workerRun;
  await environment?.teardown();
});

/** Returns the fixture for the current test. Its ticket workflows are terminated after the test. */
export function useWorkflowFixture() {
  fixture = new WorkflowFixture();
  return fixture;
}
